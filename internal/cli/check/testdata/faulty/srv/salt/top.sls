{{ saltenv }}:
  '*':
    - plain
    - plian # want missing-file: no SLS 'plian'; did you mean 'plain'
    - orch.*
    - roles.* # want missing-file: no SLS 'roles.*'
  {% if grains.id %}
  '*':
    - gone # want missing-file: no SLS 'gone'
  {% endif %}
  'web* and': # want syntax: invalid target
    - site
