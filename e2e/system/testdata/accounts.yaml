cases:
  - name: a group
    state: {group.present: {name: deploy, gid: 4000}}
    changes: {name: deploy, passwd: x, gid: 4000, members: []}
  - name: a number that is taken
    state: {group.present: {name: other, gid: 4000}}
    fails: GID '4000' already exists
  - name: a user
    state:
      user.present: {name: fred, uid: 4001, shell: /bin/bash, groups: [deploy], optional_groups: [adm, nothing], fullname: 'Fred $(J)', password: $6$salt$hunter2, maxdays: 90}
    changes:
      {gid: 4001, groups: [adm, deploy, fred], home: /home/fred, name: fred, passwd: x, shell: /bin/bash, uid: 4001, fullname: 'Fred $(J)',
       roomnumber: '', workphone: '', homephone: '', other: '', maxdays: 90, password: XXX-REDACTED-XXX}
    secret: hunter2
    check: grep -F 'fred:$6$salt$hunter2:' /etc/shadow; test -d /home/fred
  - name: groups are left alone unless named
    state: {user.present: {name: fred}}
    unchanged: true
  - name: add a group
    state: {user.present: {name: fred, groups: [users], remove_groups: false, roomnumber: 12, home: /srv/fred}}
    changes: {groups: [adm, deploy, fred, users], roomnumber: '12', home: /srv/fred}
    check: test "$(stat -c %U /srv/fred)" = fred; getent passwd fred | grep -F 'Fred $(J),12:'
  - name: leave all groups
    state: {user.present: {name: fred, groups: []}}
    changes: {groups: [fred]}
  - name: a clear password, locked
    state: {user.present: {name: fred, password: hunter2, hash_password: true, password_lock: true, date: 100, expire: 30000}}
    changes: {passwd: XXX-REDACTED-XXX, lstchg: 100, expire: 30000}
    secret: hunter2
    check: |
      hash=$(getent shadow fred | cut -d: -f2)
      test "!$(openssl passwd -6 -salt "$(echo "$hash" | cut -d'$' -f3)" hunter2)" = "$hash"
  - {name: unlock, state: {user.present: {name: fred, password_lock: false}}, check: passwd -S fred | grep ' P '}
  - {name: a password that is not enforced, state: {user.present: {name: fred, password: x, enforce_password: false}}, unchanged: true}
  - {name: no password, state: {user.present: {name: fred, empty_password: true}}, check: 'grep ^fred:: /etc/shadow'}
  - name: a hash cannot set another user's
    state: {user.present: {name: fred, password: "x\nroot:hunter2"}}
    fails: line break
    secret: hunter2
  - {name: a new number needs leave, state: {user.present: {name: fred, uid: 5000}}, fails: set allow_uid_change}
  - name: a new number and primary group
    state: {user.present: {name: fred, uid: 5000, gid: deploy, allow_uid_change: true, allow_gid_change: true}}
    changes: {uid: 5000, gid: 4000, groups: [deploy]}
  - name: the old primary group stays as a further one
    state: {user.present: {name: fred, gid: users, groups: [deploy], allow_gid_change: true}}
    check: test "$(id -Gn fred)" = "users deploy"
  - name: optional groups that name only the primary one
    state: {user.present: {name: fred, gid: deploy, optional_groups: [deploy], allow_gid_change: true}}
    check: test "$(id -Gn fred)" = deploy
  - {name: a missing group, state: {user.present: {name: wilma, groups: [nothing]}}, fails: group 'nothing' does not exist}
  - {name: a name like an option, state: {user.present: {name: --help}}, fails: invalid user name '--help'}
  - name: a system user whose group comes first
    sls: |
      svc:
        group.present: [{system: true}]
        user.present: [{system: true}, {createhome: false}, {groups: [svc]}]
    check: test "$(id -u svc)" -lt 1000; test "$(id -gn svc)" = svc; test ! -e /home/svc
  - name: members
    state: {group.present: {name: users, members: [fred, svc]}}
    changes: {Final: All changes applied successfully}
  - name: add and delete members
    state: {group.present: {name: users, addusers: [root], delusers: [svc, nobody]}}
    check: getent group users | grep ':fred,root$'
  - {name: a member who does not exist, state: {group.present: {name: users, addusers: [ghost]}}, fails: user 'ghost' does not exist}
  - {name: a primary group stays, state: {group.absent: {name: deploy}}, fails: cannot remove the primary group}
  - {name: shadow.set_maxdays, call: [shadow.set_maxdays, fred, maxdays=7], returns: true, check: "chage -l fred | grep 'Maximum.*: 7'"}
  - name: remove a user
    state: {user.absent: {name: svc, purge: true}}
    changes: {svc group: removed, svc: removed}
  - {name: remove a group, state: {group.absent: {name: fred}}, changes: {fred: ''}}
  - name: a primary group does not list its user
    state: {user.present: {name: barney, gid: 4000, groups: [deploy]}}
    check: test -z "$(getent group deploy | grep barney)"
  - name: a second name for root has its own groups
    state: {user.present: {name: toor, uid: 0, unique: false, gid: users, groups: [adm]}}
    check: salt-call --out=json user.list_groups toor | tr -d ' \n' | grep -F '["adm","users"]'
  - {name: one field of a description, call: [user.chworkphone, barney, workphone=555], check: 'getent passwd barney | grep :,,555:'}
  - {name: a shared number, call: [group.chgid, games, '4000', non_unique=True], check: 'getent group games | grep :4000:'}
  - name: another system's accounts
    before: mkdir -p /srv/image/etc; cp -a /etc/{passwd,group,shadow,gshadow,login.defs} /srv/image/etc; cksum /etc/{passwd,group,shadow} >/srv/sums
    call: [group.add, guests, gid=6000, root=/srv/image]
    check: |
      image() { salt-call --retcode-passthrough --out=json "$@" root=/srv/image; }
      image user.add guest uid=6001 shell=/bin/sh groups=guests
      image group.adduser adm guest
      image user.chfullname guest Guest
      image shadow.set_password guest '$6$salt$hash'
      image shadow.set_maxdays guest 30
      image shadow.lock_password guest
      grep '^guest:!$6$salt$hash:[0-9]*:0:30:' /srv/image/etc/shadow
      image shadow.list_users | grep guest
      test -d /srv/image/home/guest
      cksum /etc/{passwd,group,shadow} | cmp - /srv/sums
  - name: a user of another system
    call: [user.info, guest, /srv/image]
    returns:
      {gid: 6001, groups: [adm, guest, guests], home: /home/guest, name: guest, passwd: x, shell: /bin/sh, uid: 6001, fullname: Guest,
       roomnumber: '', workphone: '', homephone: '', other: ''}
  - {name: who is not one of this system, call: [user.info, guest], returns: {}}
  - {name: no such system, call: [user.list_users, /srv/nowhere], fails: /srv/nowhere/etc/passwd}
  # A stand-in for getent plays LDAP.
  - name: a group that is in a directory
    before: |
      printf '#!/bin/sh\ncase "$*" in\n"passwd -- ldap") echo ldap:x:0:0::/:/bin/sh ;;\n"group -- ldap") echo ldap:x:7000: ;;\n*) exec /usr/bin/getent "$@" ;;\nesac\n' >/usr/local/bin/getent
      chmod +x /usr/local/bin/getent
    state: {group.present: {name: ldap}}
    unchanged: true
  - {name: a local group of that name, state: {group.present: {name: ldap, gid: 7000, local: true}}, check: 'grep ^ldap:x:7000: /etc/group'}
  - name: a local user of that name
    state: {user.present: {name: ldap, uid: 7000, groups: [adm], local: true}}
    check: grep '^ldap:x:7000:7000::/home/ldap:' /etc/passwd; test "$(stat -c %u /home/ldap)" = 7000
  - {name: remove the local user, state: {user.absent: {name: ldap, local: true}}, check: rm /usr/local/bin/getent}
  - name: an alias among others
    before: |
      printf '# people: us\nroot: a,\n  b\nwww: root' >/etc/aliases
    state: {alias.present: {name: root, target: [ops@example.com, fred]}}
    changes: {alias: root}
    check: |
      test "$(cat /etc/aliases)" = "$(printf '# people: us\nroot: ops@example.com, fred\nwww: root')"
  - {name: remove an alias, state: {alias.absent: {name: www}}}
  - name: an alternative
    before: update-alternatives --install /usr/local/bin/say say /bin/true 10
    state: {alternatives.install: {name: say, link: /usr/local/bin/say, path: /bin/echo, priority: 20}}
    comment: set to path /bin/echo
  - {name: choose one, state: {alternatives.set: {name: say, path: /bin/true}}, changes: {path: /bin/true}}
  - {name: its link, call: [alternatives.show_link, say], returns: /usr/local/bin/say}
  - {name: choose one that is not there, state: {alternatives.set: {name: say, path: /bin/ls}}, fails: not registered}
  - {name: back to auto, state: {alternatives.auto: {name: say}}, check: test "$(say hi)" = hi}
  - {name: remove one, state: {alternatives.remove: {name: say, path: /bin/echo}}, changes: {path: /bin/true}}
