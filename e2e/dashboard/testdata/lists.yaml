reactor:
  - salt/netapi/hook/deploy/*: [salt://reactor/deploy.sls]
  - salt/netapi/hook/nobody: [salt://reactor/nobody.sls]
  - salt/netapi/hook/partly: [salt://reactor/partly.sls]
  - salt/netapi/hook/quiet: [salt://reactor/quiet.sls]
  - salt/netapi/hook/noisy: [salt://reactor/notify.sls]
  - salt/netapi/hook/relay: [salt://reactor/relay.sls]
  - relayed: [salt://reactor/relayed.sls]
external_auth:
  file:
    ^filename: $ROOT/etc/users
    admin: ['.*', '@runner', '@wheel']
    pinger: [web*: [test.ping]]
    poster: ['@hook': ['deploy/.*']]
    deployer:
      - web*: [state.apply: {args: [web]}, shop.restock]
      - '@runner': [jobs.retry, jobs.cancel, reactor.replay, event.send]
    webmaster: [web1: ['.*'], '@runner': [jobs.retry]]
    releaser: ['@runner': [state.orchestrate, jobs.retry, jobs.approve]]
    keeper: ['@key']
