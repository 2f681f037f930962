{{ grains['scratch'] }}/hosts:
  file.managed:
    - contents_pillar: roster
