setup: |
  useradd fred
  useradd ann
  mkdir -p /opt/shop/sub
  touch /opt/shop/page '/opt/shop/sub/odd name' /opt/shop/run /opt/outside
  chmod +x /opt/shop/run
  ln -s /opt/outside /opt/shop/link
observe: getfacl --absolute-names --recursive /opt
cases:
  - name: a new entry
    state: {acl.present: {name: /opt/shop/page, acl_type: user, acl_name: fred, perms: rw}}
    changes: {new: {acl_name: fred, acl_type: user, perms: rw}}
  - name: the same entry by number and digit
    before: usermod -u 4242 ann && setfacl -m u:ann:r /opt/shop/page
    state: {acl.present: {name: /opt/shop/page, acl_type: u, acl_name: 4242, perms: 4}}
    unchanged: true
  - name: a mask that took rights away
    before: chmod 640 /opt/shop/page
    state: {acl.present: {name: /opt/shop/page, acl_type: user, acl_name: fred, perms: rw}}
    changes: {new: {acl_name: fred, acl_type: user, perms: rw}, old: {acl_name: fred, acl_type: user, perms: r--}}
  - name: X through a tree, and not through its links
    state: {acl.list_present: {name: /opt/shop/, acl_type: group, acl_names: [fred, ann], perms: rX, recurse: true}}
    check: |
      getfacl /opt/shop/run | grep -x group:ann:r-x
      getfacl '/opt/shop/sub/odd name' | grep -x group:fred:r--
      test -z "$(getfacl --skip-base /opt/outside)"
  - name: defaults, which only directories have
    state: {acl.present: {name: /opt/shop, acl_type: 'd:user', acl_name: fred, perms: rwx, recurse: true}}
    check: getfacl /opt/shop/sub | grep -x default:user:fred:rwx
  - name: force drops the other entries
    state: {acl.present: {name: /opt/shop/page, acl_type: user, acl_name: ann, perms: '', force: true}}
    check: test "$(getfacl --omit-header /opt/shop/page | grep -e fred -e ann)" = user:ann:---
  - name: the file's own group, and others
    sls: |
      own: {acl.present: [name: /opt/outside, acl_type: group, perms: rw]}
      others: {acl.present: [name: /opt/outside, acl_type: other, perms: '-']}
    check: test $(stat -c %a /opt/outside) = 660
  - name: read as Salt shows it
    call: [acl.getfacl, /opt/outside]
    returns:
      /opt/outside:
        comment: {file: /opt/outside, owner: root, group: root}
        user: [root: &both {permissions: {read: true, write: true, execute: false}, octal: 6}]
        group: [root: *both]
        other: ['': {permissions: {read: false, write: false, execute: false}, octal: 0}]
  - name: remove a default
    state: {acl.absent: {name: /opt/shop, acl_type: 'default:user', acl_name: fred, recurse: true}}
  - name: remove several, of whom one is nobody
    state: {acl.list_absent: {name: /opt/shop, acl_type: group, acl_names: [fred, gone, ann], recurse: true}}
    check: '! getfacl --recursive /opt/shop | grep -e group:ann -e fred'
  - name: a mistyped name wipes nothing
    state: {acl.present: {name: /opt/shop/page, acl_type: user, acl_name: frde, perms: r, force: true}}
    fails: user frde is not available
    check: getfacl /opt/shop/page | grep user:ann
  - name: a name is not more entries
    state: {acl.present: {name: /opt/shop/page, acl_type: user, acl_name: 'ann:rwx,u:fred', perms: r}}
    fails: cannot be the name
  - name: a missing file
    state: {acl.present: {name: /opt/none, acl_type: user, acl_name: fred, perms: r}}
    fails: No such file
