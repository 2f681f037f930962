base:
  '*':
    - motd
  roles:web:
    - match: grain
    - web
