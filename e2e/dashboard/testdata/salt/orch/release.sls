migrate database:
  salt.function:
    - name: test.sleep
    - tgt: db1
    - arg: [{{ pillar.get('pause', 0) }}]

{% for id in ['web1', 'web2'] %}
drain {{ id }}:
  salt.function:
    - name: test.sleep
    - tgt: {{ id }}
    - arg: [{{ pillar.get('pause', 0) * loop.index / 2 }}]

deploy {{ id }}:
  salt.state:
    - tgt: {{ id }}
    - sls: web
    - require:
        - salt: drain {{ id }}
{% endfor %}

go live:
  salt.approval:
    - approvers: [admin]
    - require:
        - salt: deploy web1
        - salt: deploy web2

announce:
  salt.runner:
    - name: event.send
    - arg: [shop/released]
    - require:
        - salt: go live
