setup: |
  useradd -m fred; useradd -m mallory
  for name in a b; do ssh-keygen -q -t ed25519 -N '' -C "key $name" -f /srv/salt/$name; done
  cat /srv/salt/?.pub | sed 's/$/\r/' >/srv/salt/both
  mkdir /run/sshd; /usr/sbin/sshd -p 2222 -o ListenAddress=127.0.0.1 -o PidFile=/run/sshd.pid
  until test -e /run/sshd.pid; do sleep .05; done
cases:
  - name: a host's key by its fingerprint
    sls: |
      localhost:
        ssh_known_hosts.present:
          - port: 2222
          - fingerprint: {{ salt['cmd.run']('ssh-keygen -lf /etc/ssh/ssh_host_ed25519_key.pub').split()[1] }}
    check: ssh-keygen -F '[localhost]:2222' -f /etc/ssh/ssh_known_hosts | grep '^|1|.* ssh-ed25519'
  - name: the wrong fingerprint
    state: {ssh_known_hosts.present: {name: localhost, port: 2222, user: fred, fingerprint: 'aa:bb'}}
    fails: none of its keys
  - name: keys from a file let the user log in
    state: {ssh_auth.present: {name: team, user: fred, source: 'salt://both', options: ['command="echo a, b"', no-pty]}}
    changes: {team: New}
    check: |
      test "$(stat -c '%U %a' /home/fred/.ssh /home/fred/.ssh/authorized_keys | xargs)" = 'fred 700 fred 600'
      test "$(ssh -q -o BatchMode=yes -i /srv/salt/b -p 2222 fred@localhost true)" = 'a, b'
  - name: remove one
    state: {ssh_auth.absent: {user: fred, source: 'salt://a.pub'}}
    check: test "$(grep -c ssh-ed /home/fred/.ssh/authorized_keys)" = 1
  - name: a whole line
    state: {ssh_auth.present: {name: 'from="a b" ssh-rsa AAAA my laptop', user: fred}}
    changes: {AAAA: New}
  - name: new options
    state: {ssh_auth.present: {name: AAAA, user: fred, comment: desk}}
    changes: {AAAA: Updated}
  - name: only these
    state: {ssh_auth.manage: {user: fred, ssh_keys: [ssh-rsa AAAA desk, BBBB]}}
    check: test "$(xargs </home/fred/.ssh/authorized_keys)" = 'ssh-rsa AAAA desk ssh-rsa BBBB'
  - name: a file outside the home
    state: {ssh_auth.present: {name: AAAA, user: fred, config: /etc/ssh/keys/%u}}
    check: test "$(stat -c '%U %a' /etc/ssh/keys)" = 'root 755'; test -s /etc/ssh/keys/fred
  - {name: two lines, state: {ssh_auth.present: {name: AAAA, user: fred, comment: "a\nssh-rsa CCCC"}}, fails: Invalid public ssh key}
  - {name: a missing user, state: {ssh_auth.present: {name: AAAA, user: ghost}}, fails: user 'ghost' is not available}
  - name: a link to another user's keys
    before: su mallory -c 'ln -s /home/fred/.ssh ~/.ssh'
    state: {ssh_auth.present: {name: CCCC, user: mallory}}
    fails: not that user's
  - name: a key that is given replaces the old one
    before: echo 'git,other ssh-rsa AAAA' >/home/fred/.ssh/known_hosts
    state: {ssh_known_hosts.present: {name: git, user: fred, enc: rsa, key: BBBB, fingerprint: 'aa:bb', hash_known_hosts: false}}
    check: test "$(xargs </home/fred/.ssh/known_hosts)" = 'other ssh-rsa AAAA git ssh-rsa BBBB'
  - {name: forget a host, state: {ssh_known_hosts.absent: {name: localhost, port: 2222}}, check: test ! -s /etc/ssh/ssh_known_hosts}
  - name: a key that is given is reported under its host's name
    state: {ssh_known_hosts.present: {name: given.example.com, enc: rsa, key: AAAA}}
    changes: {old: null, new: [{hostname: given.example.com, enc: ssh-rsa, key: AAAA}]}
  - {name: another key than that, call: [ssh.check_known_host, hostname=given.example.com, key=BBBB], returns: update}
  - {name: that key again, call: [ssh.set_known_host, hostname=given.example.com, key=AAAA, enc=rsa], returns: {status: exists, keys: [AAAA]}}
  - {name: forget it, call: [ssh.rm_known_host, hostname=given.example.com]}
  - {name: it is forgotten, call: [ssh.check_known_host, hostname=given.example.com], returns: add}
  - name: a host's keys by function
    before: useradd -m wilma; useradd -M -d /dev/null homeless
    call: [ssh.set_known_host, wilma, localhost, port=2222, enc=ed25519]
    check: |
      key=$(cut -d' ' -f2 /etc/ssh/ssh_host_ed25519_key.pub)
      ssh-keygen -F '[localhost]:2222' -f /home/wilma/.ssh/known_hosts | grep -F $key
      salt-call --out=json ssh.recv_known_host_entries localhost ed25519 2222 | grep -F $key
      salt-call --out=json ssh.host_keys private=False >/srv/keys
      grep '"ed25519.pub"' /srv/keys | grep -F $key; test -z "$(grep PRIVATE /srv/keys)"
      salt-call ssh.host_keys | grep PRIVATE
  - {name: a key to add, call: [ssh.check_key, wilma, AAAA, rsa], returns: add}
  - {name: a file of keys by function, call: [ssh.set_auth_key_from_file, wilma, 'salt://both'], returns: new}
  - name: everyone's keys
    before: rm /home/mallory/.ssh
    call: [ssh.auth_keys]
    check: |
      salt-call --out=json ssh.auth_keys | grep '"wilma"'
      test "$(salt-call --out=json ssh.check_key_file wilma salt://both | grep -c exists)" = 2
  - {name: take them away, call: [ssh.rm_auth_key_from_file, wilma, 'salt://both'], returns: Key removed, check: test ! -s /home/wilma/.ssh/authorized_keys}
  - name: a user's own keys
    before: echo public >/home/wilma/.ssh/id_rsa.pub; echo private >/home/wilma/.ssh/id_rsa
    call: [ssh.user_keys, '[wilma, homeless]', prvfile=False]
    returns: {wilma: {id_rsa.pub: public}}
  - name: a link to another's file is not a user's key
    before: su wilma -c 'ln -s /etc/shadow ~/.ssh/id_dsa'
    call: [ssh.user_keys, wilma]
    fails: is not that user's
  - name: hash the names that can be
    before: key=$(cat /srv/salt/a.pub); printf '%s\n' "one,Two $key" "*.example.com $key" "@revoked three $key" >/srv/known
    call: [ssh.hash_known_hosts, config=/srv/known]
    check: |
      for name in one two; do ssh-keygen -F $name -f /srv/known | grep '^|1|'; done
      test $(grep -c -e '^\*.example.com' -e '^@revoked three' /srv/known) = 2
  - {name: a key with no passphrase, call: [ssh.key_is_encrypted, /srv/salt/a], returns: false}
  - {name: a key with one, before: ssh-keygen -q -t ed25519 -N secret -f /srv/locked, call: [ssh.key_is_encrypted, /srv/locked], returns: true}
