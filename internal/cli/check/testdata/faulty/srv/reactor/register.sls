{% set forwarded = data.data %}
register:
  local.state.sls:
    - tgt: master
    - args:
      - mods: register
      - pillar:
          sent: {{ forwarded | json() }}
          own: fixed

{% if forwarded.fleet %}
deploy_hosts:
  local.state.sls: # want arguments: 'mods' is required
    - tgt: '*'
    - name: hosts # want arguments: will fail: 'name' is not passed
{% elif forwarded.run %}
deploy_hosts:
  runner.state.orch:
    - args:
      - mods: orch.deploy
      - pillar: {{ {'host': forwarded.host, 'tier': 'web'} | json }}
{% else %}
deploy_hosts:
  local.state.apply: # want missing-file: no SLS 'hots'
    - tgt: '*'
    - arg: [hots]
{% endif %}
