tell_syslog:
  runner.salt.cmd:
    - args:
      - fun: cmd.run
      - cmd: logger -t brine -- {{ (data['id'] ~ ': ' ~ data['reason']) | quote }}
