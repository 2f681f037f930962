{#- `brine dev` gives each agent a folder of its own, so that this tree changes nothing else on your machine. #}
{%- set site = grains['scratch'] ~ '/site' %}

home page:
  file.managed:
    - name: {{ site }}/index.html
    - source: salt://web/files/index.html
    - template: jinja
    - makedirs: True

reload the site:
  cmd.run:
    - name: echo "{{ grains['id'] }} serves version {{ pillar['version'] }}"
    - onchanges:
        - file: home page
