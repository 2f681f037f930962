{% set root = grains.scratch %}
release folder:
  file.directory:
    - name: {{ root }}

proxy settings:
  file.managed:
    - name: {{ root }}/nginx.conf
    - contents: |
        server {
          listen 443 ssl;
          root /srv/shop/releases/{{ pillar.get('version', '1.0.0') }};
          keepalive_timeout 65;
        }

health check:
  cmd.run:
    - name: "test ! -e broken || { echo 'connect to 127.0.0.1 port 8080 failed: Connection refused' >&2; exit 7; }"
    - cwd: {{ root }}

log rotation:
  test.nop
