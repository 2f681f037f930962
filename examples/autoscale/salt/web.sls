nginx:
  pkg.installed: []
  service.running:
    - enable: True
    - require:
      - pkg: nginx

/etc/motd:
  file.managed:
    - contents: {{ (pillar['banner'] ~ ' in ' ~ grains['aws']['zone']) | json }}
