base:
  '*':
    - roster
