message of the day:
  file.managed:
    - name: {{ grains['scratch'] }}/motd
    - contents: {{ grains['id'] }} is managed by brine.
