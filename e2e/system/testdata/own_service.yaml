init: systemd
setup: |
  mkdir /etc/server /etc/agent
  printf 'root_dir: /srv/server\ninterface: 127.0.0.1\nauto_accept: true\n' >/etc/server/master
  printf 'root_dir: /srv/agent\nid: web\nmaster: 127.0.0.1\n' >/etc/agent/minion
  for role in server agent; do
    printf '[Service]\nExecStart=/usr/bin/brine %s -c /etc/%s\n' $role $role >/etc/systemd/system/$role.service
  done
  systemctl start server agent
  timeout 120 sh -c 'until salt -c /etc/server web test.ping; do sleep .2; done'
  cat >/srv/salt/own.sls <<'END'
  /etc/agent/minion: {file.append: [{text: 'grains: {fresh: true}'}]}
  agent: {service.running: [{watch: [{file: /etc/agent/minion}]}]}
  sleep 3; touch /tmp/finished: cmd.run
  END
  cat >/srv/restart-until <<'END'
  salt-run -c /etc/server state.event salt/minion/web/service_failed >/tmp/events &
  until grep "$1" /tmp/events; do salt -c /etc/server web service.restart agent; done
  kill $!
  END
cases:
  - name: the run outlasts the agent's time to stop, reports, and is followed by the restart
    before: |
      systemctl show agent -p MainPID --value >/tmp/pid
      salt -c /etc/server -t 60 web state.apply own >/tmp/report
    call: [file.file_exists, /tmp/finished]
    returns: true
    check: |
      grep 'once the job has ended' /tmp/report
      timeout 60 sh -c 'until salt -c /etc/server -G fresh:True test.ping; do sleep .2; done'
      test "$(systemctl show agent -p MainPID --value)" != "$(cat /tmp/pid)"
  - name: a unit that cannot start fails the job
    before: |
      mkdir /etc/systemd/system/agent.service.d
      printf '[Service]\nExecStart=\n' >/etc/systemd/system/agent.service.d/own.conf
      systemctl daemon-reload
    call: [cmd.run, salt -c /etc/server -t 60 web service.restart agent]
    fails: its unit is bad-setting
  - name: a restart that fails after the job fires an event
    before: |
      printf '[Unit]\nRefuseManualStop=yes\n' >/etc/systemd/system/agent.service.d/own.conf
      systemctl daemon-reload
    call: [test.ping]
    check: timeout 60 sh /srv/restart-until 'cannot restart agent.*Operation refused'
  - name: so does an init script's
    before: |
      printf '#!/bin/sh\ntest "$1" = status\n' >/etc/init.d/agent
      chmod +x /etc/init.d/agent
      systemctl show agent -p MainPID --value >/run/agent.pid
      mv /run/systemd/system /run/systemd/hidden
    call: [test.ping]
    check: timeout 60 sh /srv/restart-until 'its script exited with 1'
