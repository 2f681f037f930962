deploy to the web servers:
  local.state.apply:
    - tgt: roles:web
    - tgt_type: grain
    - args:
        - mods: web
        - pillar:
            version: {{ data.post.version | default('1.0.0') }}
