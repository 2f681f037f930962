deploy:
  local.state.apply:
    - tgt: web*
    - args:
        - mods: web
        - pillar:
            version: {{ data.post.version }}
