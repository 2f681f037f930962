os: {{ grains.os }}
extra: {{ extra | default(0) }}
