a: 1
{% if true %}
b: [
{% endif %}
c: }
