setup: |
  useradd fred
  crontab - <<'END'
  1 2 * * * by hand
  # Lines below here are managed by Salt, do not edit
  PATH=/bin
  # Nightly
  # backup SALT_CRON_IDENTIFIER:backup
  0 3 * * * backup  --all >/dev/null 2>&1
  5 * * * * old job
  END
cases:
  - name: Salt's entry is taken over as it is
    state: {cron.present: {name: 'backup  --all >/dev/null 2>&1', identifier: backup, minute: 0, hour: 3, comment: "Nightly\nbackup"}}
    unchanged: true
  - name: a new command under the same identifier
    state: {cron.present: {name: backup2, identifier: backup, special: '@daily', commented: true}}
    changes: {root: backup2}
  - name: a job with no identifier gets one
    state: {cron.present: {name: old job, minute: 5}}
  - {name: a variable, state: {cron.env_present: {name: MAILTO, value: ''}}}
  - name: remove a variable
    state: {cron.env_absent: {name: PATH}}
    check: |
      diff <(crontab -l) - <<'END'
      1 2 * * * by hand
      # Lines below here are managed by Salt, do not edit
      MAILTO=""
      # Nightly
      # backup SALT_CRON_IDENTIFIER:backup
      #DISABLED#@daily backup2
      # SALT_CRON_IDENTIFIER:old job
      5 * * * * old job
      END
  - name: random times are chosen once
    state: {cron.present: {name: tick, user: fred, minute: random, hour: '1:3'}}
    check: crontab -u fred -l | grep -E '^[0-9]+ [1-3] \* \* \* tick$'
  - {name: remove a job, state: {cron.absent: {name: anything, identifier: backup}}, check: crontab -l | grep 'by hand'}
  - {name: a bad time, state: {cron.present: {name: tock, minute: 99}}, fails: bad minute}
  - {name: two lines, state: {cron.present: {name: "a\n* * * * * b"}}, fails: one line}
  - {name: a missing user, state: {cron.present: {name: a, user: -r}}, fails: user '-r' is not available}
  - name: a whole file
    before: printf '@reboot {{ what }}' >/srv/salt/tab
    state: {cron.file: {name: 'salt://tab', user: fred, template: jinja, context: {what: start}}}
    check: test "$(crontab -u fred -l)" = '@reboot start'
  - name: a backup of the old table
    before: echo '@reboot other' >/srv/salt/tab
    state: {cron.file: {name: 'salt://tab', user: fred, backup: minion}}
    check: |
      salt-call file.restore_backup /var/spool/cron/crontabs/fred 0
      test "$(crontab -u fred -l)" = '@reboot start'
  - name: a table from a local file
    before: printf '# Lines below here are managed by Salt, do not edit\r\n1 2 * * * twice\r\n3 4 * * * twice' >/srv/tab
    call: [cron.write_cron_file, fred, /srv/tab]
    returns: true
  - {name: no job at that time, call: [cron.rm_job, fred, twice, minute=1, hour=4], returns: absent}
  - {name: the job at that time, call: [cron.rm_job, fred, twice, '3'], returns: removed}
  - name: one job
    call: [cron.get_entry, fred, cmd=twice]
    returns: {minute: '1', hour: '2', daymonth: '*', month: '*', dayweek: '*', cmd: twice, identifier: null, comment: null, commented: false}
  - {name: no such job, call: [cron.get_entry, fred, nothing], returns: false}
  - name: a job with an identifier and no comment
    before: salt-call cron.set_special fred @daily rotate identifier=logs
    call: [cron.get_entry, fred, logs]
    returns: {spec: '@daily', cmd: rotate, identifier: logs, comment: '', commented: false}
