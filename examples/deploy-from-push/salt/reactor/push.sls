{% set push = data.post %}
{% if push.get('ref') == 'refs/heads/main' and push.get('after') and not push.get('deleted') %}
deploy the shop:
  runner.state.orchestrate:
    - mods: orch.deploy
    - pillar: {revision: {{ push.after | json }}}
    - lock: shop
{% endif %}
