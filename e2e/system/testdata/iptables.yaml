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
  - {name: a policy, state: {iptables.set_policy: {chain: FORWARD, policy: DROP}}}
  - {name: flushed, state: {iptables.flush: {chain: web}}}
  - {name: no chain, state: {iptables.chain_absent: {name: web}}}
