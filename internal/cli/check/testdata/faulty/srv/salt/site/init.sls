{% set root = tpldir.split('/')[0] %}
{% from root ~ '/mpa.jinja' import site %} # want missing-file: no template 'site/mpa.jinja'
{% include './part.jinja' %}
include:
  - .absent # want missing-file: no SLS 'site.absent'
  - {{ root }}.lost # want missing-file: no SLS 'site.lost'
  - base: nowhere # want missing-file: no SLS 'nowhere'

/etc/site.conf:
  file.managed:
    - source: salt://{{ slspath }}/site.conf
    - template: jinja
/etc/site.d:
  file.recurse:
    - source: salt://site/conf.d
    - template: jinja
/etc/lost.conf:
  file.managed:
    - source: salt://site/lost.conf # want missing-file: no salt://site/lost.conf
/etc/either.conf:
  file.managed:
    - source: [salt://site/a, salt://site/b] # want missing-file: no salt://site/a, nor salt://site/b
salt://site/setup.sh: cmd.script # want missing-file: no salt://site/setup.sh
several:
  file.managed:
    - names:
      - /etc/one:
        - source: salt://site/one # want missing-file: no salt://site/one
ca:
  x509.pem_managed: [] # want unsupported: install the Python package salt
