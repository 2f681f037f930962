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
  - {name: enabled is a mistake, state: {service.running: {name: cron, enabled: true}}, fails: 'Perhaps "enable" option was intended?'}
  - name: a unit is enabled though systemd is not running
    before: printf '[Service]\nExecStart=/bin/true\n[Install]\nWantedBy=multi-user.target\n' >/etc/systemd/system/later.service
    state: {service.enabled: {name: later}}
    check: test -L /etc/systemd/system/multi-user.target.wants/later.service
  - {name: but it cannot start, state: {service.running: {name: later}}, fails: systemd is not running}
  - {name: and is disabled, state: {service.dead: {name: later, enable: false}}, check: test ! -L /etc/systemd/system/multi-user.target.wants/later.service}
  - name: enabled in another root
    before: install -D -m 644 -t /opt/image/etc/systemd/system /etc/systemd/system/later.service
    state: {service.enabled: {name: later, root: /opt/image}}
    check: test -L /opt/image/etc/systemd/system/multi-user.target.wants/later.service; test ! -L /etc/systemd/system/multi-user.target.wants/later.service
  - {name: listed there, call: [service.get_enabled, root=/opt/image], returns: [later]}
  - {name: masked there, call: [service.mask, cron, root=/opt/image], check: test -L /opt/image/etc/systemd/system/cron.service; test ! -L /etc/systemd/system/cron.service}
