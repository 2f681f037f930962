{% set post = data.post %}
own:
  local.cmd.run:
    - tgt: {{ data['id'] }}
    - arg:
      - deploy {{ post.ref | quote }} {{ post.build | int }} {{ post.flags | safe }}
listed:
  local.state.apply:
    - tgt: {{ post.host }}
    - tgt_type: list
    - args:
      - mods: app
      - pillar: {release: {ref: {{ post.ref }}, path: /srv/app}}
whole:
  runner.jobs.lookup_jid:
    - kwarg: {{ post | json }}
waived:
  local.inventory.add:
    # brine-check: ignore
    - tgt: {{ post.host }}
