base:
  '*': [sites]
  'os:Debian': [match: grain, ignore_missing: True, private]
