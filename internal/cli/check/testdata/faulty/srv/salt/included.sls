{% macro greet(who) %}
greet:
  cmd.run:
    - name: echo {{ who }} # want event-text: reaches a shell
{% endmacro %}
{% for name in salt['pillar.get']('sent:names', []) %}
{{ greet(name) }}
{% endfor %}
