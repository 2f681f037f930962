# This stands for checking out the revision and restarting the service.
{{ grains.scratch }}/revision:
  file.managed:
    - contents_pillar: revision
