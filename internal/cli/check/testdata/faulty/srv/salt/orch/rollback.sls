release-{{ pillar.version }}:
  salt.function:
    - name: test.ping
    - tgt: web*
    - failhard: True
    - onfail_in: [salt: tell] # want onfail: onfail_in never fires
back:
  salt.function:
    - name: test.ping
    - tgt: web*
    - onfail: # want onfail: never fires for 'release-…'
      - salt: release-{{ pillar.version }}
