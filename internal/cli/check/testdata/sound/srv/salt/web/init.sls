#jinja2: {"variable_start_string": "<<", "variable_end_string": ">>"}
{% import_yaml './defaults.sls' as defaults %}
{% include 'web/local.jinja' ignore missing %}
{% if defaults.disks > 1 %}
Several disks are not supported!
{% endif %}
include:
  - ..app
  - web/init
  - other: in.another.environment
  - roles.<< grains.role >>

/etc/web/reactor.sls:
  file.managed:
    - source: [salt://web/files/own.sls, salt://web/files/reactor.sls]
    - template: jinja
/etc/web/pillar.sls:
  file.managed:
    - source: salt://web/files/copied.sls?saltenv=base
    - failhard: False
/etc/web/host.conf:
  file.managed:
    - source: [salt://web/<< grains.id >>.conf, salt://web/absent.conf]
    - onfail: [/etc/web/pillar.sls]
/etc/web/all:
  file.recurse:
    - source: salt://web/files/
    - exclude_pat: copied*
    - template: jinja
docker ps --format '{{ .Names }}': cmd.run
