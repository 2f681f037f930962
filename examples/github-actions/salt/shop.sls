{{ grains['scratch'] }}/revision:
  file.managed:
    - contents: {{ pillar['revision'] | string | json }}
