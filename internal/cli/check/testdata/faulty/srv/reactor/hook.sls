{%- set post = data.get('post', {}) -%}
{% set line = 'git checkout ' ~ post['ref'] %}
checkout:
  cmd.cmd.run:
    - tgt: 'web-{{ post.tier }}' # want event-text: reaches a target
    - arg:
      - {{ line }} # want event-text: reaches a shell
quoted twice:
  local.cmd.run:
    - tgt: web1
    - kwarg:
        cmd: echo "{{ post.note | quote }}" # want event-text: has no effect
{% set out = salt['cmd.run']('ls ' + tag) %} # want event-text: reaches a shell
aimless:
  local.test.ping: [] # want arguments: 'tgt' is required
typo:
  locl.test.ping: # want arguments: not a kind of reaction
    - tgt: web1
cloud:
  runner.cloud.profile: # want unsupported: no runner cloud.profile
    - prof: small
{% if data.headers.get('X-Gitlab-Token') == 'open' %} # want secret-header: verify: gitlab
misspelt:
  local.state.apply:
    - tgt: web1
    - argz: # want arguments: will fail: 'argz' is not a key of a reaction; did you mean
      - mods: plain
{% endif %}
stray:
  local.test.ping:
    - tgt: web1
    - queue: true # want arguments: 'queue' is not passed
