observe: iptables -S
cases:
  - {name: a chain, state: {iptables.chain_present: {name: web}}}
  - name: a rule, saved
    state: {iptables.append: {chain: web, jump: ACCEPT, proto: tcp, dport: 443, source: '! 192.0.2.0/24', save: true}}
    check: grep -q -- '-A web ! -s 192.0.2.0/24 -p tcp -m tcp --dport 443 -j ACCEPT' /etc/iptables/rules.v4
  - name: a rule at the top
    state: {iptables.insert: {chain: web, position: 1, jump: DROP, source: 192.0.2.7}}
    check: iptables -S web 1 | grep -q DROP
  - name: every copy of a rule goes
    before: iptables -A web -s 192.0.2.7 -j DROP
    state: {iptables.delete: {chain: web, jump: DROP, source: 192.0.2.7}}
  - {name: a jump to a chain that is not there, state: {iptables.delete: {chain: web, jump: later}}, unchanged: true}
  - {name: a bad rule, state: {iptables.append: {chain: web, jump: DROP, proto: tcp, dport: $(id)}}, fails: invalid port}
  - name: several rules, one of them twice, saved after the last
    state:
      iptables.append:
        rules:
          - {name: ssh, chain: web, jump: ACCEPT, proto: tcp, dport: 22, save: true}
          - {name: again, chain: web, jump: ACCEPT, proto: tcp, dport: 22}
          - {name: there, chain: web, jump: ACCEPT, proto: tcp, dport: 443, source: '! 192.0.2.0/24'}
          - {chain: web, jump: ACCEPT, proto: udp, dport: 53}
    changes: {locale: [ssh, case]}
    check: test $(iptables -S web | grep -c 'dport 22') = 1; grep -q 'dport 53' /etc/iptables/rules.v4
  - name: several rules at positions
    state: {iptables.insert: {rules: [{chain: web, position: 1, jump: DROP, source: 192.0.2.8}, {chain: web, position: 2, jump: DROP, source: 192.0.2.9}]}}
    check: iptables -S web 1 | grep -q 192.0.2.8; iptables -S web 2 | grep -q 192.0.2.9
  - name: several rules go
    state: {iptables.delete: {save: true, rules: [{chain: web, jump: DROP, source: 192.0.2.8}, {chain: web, jump: ACCEPT, proto: udp, dport: 53}]}}
    check: test -z "$(iptables -S web | cat - /etc/iptables/rules.v4 | grep -e 192.0.2.8 -e 'dport 53')"
  - name: a rule that fails stops the ones after it
    state: {iptables.append: {rules: [{name: first, chain: web, jump: ACCEPT, source: 192.0.2.10}, {chain: nowhere, jump: ACCEPT}, {chain: web, jump: DROP, source: 192.0.2.11}]}}
    fails: 'rule 2: '
    changes: {locale: [first]}
    check: test -z "$(iptables -S web | grep 192.0.2.11)"
  - {name: a rule with no chain, state: {iptables.append: {rules: [{jump: DROP}]}}, fails: "rule 1: 'chain' is required"}
  - {name: a policy, state: {iptables.set_policy: {chain: FORWARD, policy: DROP}}}
  - {name: flushed, state: {iptables.flush: {chain: web}}}
  - {name: no chain, state: {iptables.chain_absent: {name: web}}}
  - name: filtered lines are not saved
    before: |
      iptables -N DOCKER; iptables -A FORWARD -j DOCKER
      echo "iptables.save_filters: ['^:DOCKER', '-j DOCKER$']" >>/etc/salt/minion
    state: {iptables.append: {chain: OUTPUT, jump: ACCEPT, comment: all out, save: true}}
    check: grep -q 'all out' /etc/iptables/rules.v4; test -z "$(grep DOCKER /etc/iptables/rules.v4)"
  - name: and their coming and going saves nothing
    before: iptables -A OUTPUT -j DOCKER
    state: {iptables.append: {chain: OUTPUT, jump: ACCEPT, comment: all out, save: true}}
    unchanged: true
  - {name: a policy by function, call: [iptables.set_policy, filter, OUTPUT, DROP], returns: '', check: iptables -S | grep -x -- '-P OUTPUT DROP'}
  - {name: the saved policy, call: [iptables.get_saved_policy, filter, OUTPUT], returns: ACCEPT}
  - name: a rule that is built is one that iptables takes
    call: [iptables.build_rule, filter, OUTPUT, I, '1', full=True, proto=tcp, dport=25, jump=REJECT, comment=no mail]
    returns: iptables --wait -t filter -I OUTPUT 1 -p tcp --dport 25 -m comment --comment 'no mail' --jump REJECT
    check: |
      eval "$(salt-call --out=newline_values_only iptables.build_rule filter OUTPUT I 1 full=True proto=tcp dport=25 jump=REJECT comment='no mail')"
      salt-call --out=json iptables.get_rules | grep '"no mail": {'
      salt-call iptables.version | grep 'v1\.'
  - {name: flush a table, call: [iptables.flush], check: test -z "$(iptables -S | grep -e -A)"}
  - name: an IPv6 rule
    state: {iptables.append: {family: ipv6, chain: INPUT, source: '2001:db8::/32', jump: DROP, save: true}}
    check: ip6tables -C INPUT -s 2001:db8::/32 -j DROP; grep -q 2001:db8 /etc/iptables/rules.v6
