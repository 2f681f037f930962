init: systemd
cases:
  - name: systemd runs
    call: [grains.get, init]
    returns: systemd
    check: systemctl start cron; systemctl status cron; systemctl --failed
