base:
  '*':
    - shared
    - private # want missing-file: the pillar has no SLS 'private'
