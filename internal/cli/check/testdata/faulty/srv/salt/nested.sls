touch /tmp/{{ pillar['passed'] }}: # want event-text: reaches a shell
  cmd.run
