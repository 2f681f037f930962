first:
  salt.state:
    - tgt: {{ pillar.tier }}
    - sls: nested
    - pillar:
        passed: {{ pillar.host }}
second:
  salt.function:
    - name: cmd.run
    - tgt: {{ pillar.host }} # want event-text: reaches a target
    - arg: [uptime]
    - watch: # want watch-on-step: use onchanges
      - salt: first
third:
  salt.function: # want arguments: 'tgt' is required
    - name: test.ping
ask:
  salt.approval:
    - approvers: [ana, 'ldap:bob', {{ pillar.who }}] # want approvers: 'ana' may be a different user in each of ldap and pam
