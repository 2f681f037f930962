name: {{ grains.os }}
ports:
  - 80
  - 0644
