first: 1
{% for i in [1, 2] -%}
item{{ i }}: x
{% endfor %}
