{% set a = 1 %}

a:
  test.nop:
    - name: b: {{ a }} # want syntax: mapping values
