include:
  - absent: {key: a} # want missing-file: the pillar has no SLS 'absent'
