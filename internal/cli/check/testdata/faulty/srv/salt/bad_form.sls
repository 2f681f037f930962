a: # want syntax: not formed as a list
  test.nop:
    name: b
