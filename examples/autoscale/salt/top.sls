base:
  'G@aws:tags:class:production':
    - web
