shop:
  salt.rollout:
    - tgt: 'web*'
    - sls: shop.release
    - pillar: {revision: {{ pillar.revision | json }}}
    - waves: [1, 50%]
    - soak: 1
    - check: shop.health
    - rollback: previous
