{% set instance = pillar['autoscale'] %}

{% if instance['alive'] %}
finish_requests:
  salt.function:
    - name: service.stop
    - tgt: {{ instance['id'] }}
    - arg: [nginx]
{% else %}
nothing_to_stop:
  test.nop
{% endif %}
