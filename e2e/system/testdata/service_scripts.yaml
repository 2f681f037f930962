setup: |
  printf '#!/bin/sh\n[ $1 = status ] || echo "no such port" >&2; exit 3\n' >/etc/init.d/bad; chmod +x /etc/init.d/bad
observe: pgrep -x cron || true
cases:
  - {name: running, state: {service.running: {name: cron, enable: true}}, changes: {cron: true}, check: pgrep -x cron}
  - name: restart on watch
    before: pgrep -x cron >/tmp/pid
    sls: |
      /etc/default/cron: {file.append: [{text: '# changed'}]}
      cron: {service.running: [{watch: [{file: /etc/default/cron}]}]}
    check: test "$(pgrep -x cron)" != "$(cat /tmp/pid)"
  - {name: dead and disabled, state: {service.dead: {name: cron, enable: false}}, check: ls /etc/rc2.d/K*cron}
  - {name: enabled, state: {service.enabled: {name: cron}}, check: ls /etc/rc2.d/S*cron}
  - {name: the script's own words, state: {service.running: {name: bad}}, fails: no such port}
  - {name: found by its process, before: 'sleep 777 &', state: {service.running: {name: bad, sig: ^sleep 777}}, unchanged: true}
