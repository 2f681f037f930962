a: {{ 1 | nofilter }} # want syntax: nofilter
