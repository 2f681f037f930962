base:
  'G@aws:tags:class:production':
    - production
