{#- Pillar is rendered on the server, where the file is. #}
{%- set roster = opts['root_dir'] ~ '/roster' %}
roster: {{ (salt.file.read(roster) if salt.file.file_exists(roster) else '') | json }}
