init: systemd
setup: |
  printf '[Service]\nExecStart=/bin/sleep {{ time }}\nExecReload=/bin/touch /tmp/reloaded\n[Install]\nWantedBy=multi-user.target\nAlias=dozy.service\n' >/srv/salt/unit
  printf '[Service]\nExecStartPre=/bin/sh -c "echo no such port; sleep .2; exit 1"\nExecStart=/bin/true\n' >/etc/systemd/system/bad.service
  printf '[Service]\nExecStart=/bin/true\n' >/etc/systemd/system/brief.service
observe: systemctl show nap cron -p ActiveState,MainPID,NeedDaemonReload
cases:
  - name: a new unit
    sls: |
      /etc/systemd/system/nap.service: {file.managed: [{source: 'salt://unit'}, {template: jinja}, {context: {time: 1000}}]}
      nap: {service.running: [{enable: true}]}
    changes: {nap: true}
    check: systemctl is-active nap; systemctl is-enabled nap
  - name: a changed unit is read again before the restart
    sls: |
      /etc/systemd/system/nap.service: {file.managed: [{source: 'salt://unit'}, {template: jinja}, {context: {time: 2000}}]}
      nap: {service.running: [{watch: [{file: /etc/systemd/system/nap.service}]}]}
    comment: Service restarted
    check: pgrep -fx '/bin/sleep 2000'
  - name: reload on watch
    before: systemctl show nap -p MainPID >/tmp/pid
    sls: |
      /etc/nap.conf: {file.managed: [{contents: a}]}
      nap: {service.running: [{reload: true}, {watch: [{file: /etc/nap.conf}]}]}
    comment: Service reloaded
    check: test -e /tmp/reloaded; systemctl show nap -p MainPID | diff - /tmp/pid
  - {name: disabled by its alias, state: {service.disabled: {name: dozy}}, check: test "$(systemctl is-enabled nap)" = disabled}
  - {name: enabled, state: {service.enabled: {name: nap}}, changes: {nap: true}}
  - {name: dead, state: {service.dead: {name: nap}}, changes: {nap: false}}
  - {name: masked, state: {service.masked: {name: cron}}, changes: {masked: {old: false, new: true}}}
  - {name: a masked service does not start, state: {service.running: {name: cron}}, fails: is masked}
  - {name: unmasked, state: {service.unmasked: {name: cron}}}
  - {name: unmask to start, before: systemctl mask cron, state: {service.running: {name: cron, unmask: true}}}
  - name: unmask one that runs
    before: systemctl mask cron
    state: {service.running: {name: cron, unmask: true}}
    changes: {masked: {old: true, new: false}}
  - name: a command's properties
    sls: |
      {% set unit = salt.service.show('cron') %}
      show: {test.succeed_without_changes: [{comment: '{{ unit.ExecStart.path }} {{ "basic.target" in unit.After | list }}'}]}
    comment: /usr/sbin/cron True
    unchanged: true
  - name: each service's program
    sls: |
      {% set all = salt.service.execs() %}
      execs: {test.succeed_without_changes: [{comment: '{{ all.cron }} {{ all.brief }} {{ "basic.target" in all }}'}]}
    comment: /usr/sbin/cron /bin/true False
    unchanged: true
  - {name: the service's own words, state: {service.running: {name: bad}}, fails: no such port}
  - {name: a service that ends at once, state: {service.running: {name: brief, init_delay: 1}}, fails: failed to start}
  - {name: a missing service cannot run, state: {service.running: {name: ghost}}, fails: The named service ghost is not available}
  - {name: a missing service is dead, state: {service.dead: {name: ghost, enable: false}}, unchanged: true}
  - {name: a name like an option, state: {service.dead: {name: --all}}, fails: not the name of a service}
  - {name: a glob, call: [service.status, 'cro*'], returns: {cron: true}}
