a:
  test.nop
{% if %} # want syntax: 
