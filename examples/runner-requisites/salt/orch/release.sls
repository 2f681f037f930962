sync:
  salt.runner:
    - name: saltutil.sync_runners

canary:
  salt.runner:
    - name: canary.check
    - errors: {{ pillar['errors'] }}

promote:
  salt.function:
    - name: test.echo
    - tgt: 'web*'
    - arg: [promoted]
    - require:
        - canary

roll back:
  salt.function:
    - name: test.echo
    - tgt: 'web*'
    - arg: [rolled back]
    - onfail:
        - canary
