deploy the shop:
  local.state.apply:
    - tgt: 'web*'
    - batch: 50%
    - failhard: True
    - args:
        - mods: shop
        - pillar:
            revision: {{ data.post.revision }}
