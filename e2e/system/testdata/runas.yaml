setup: |
  groupadd deploy
  useradd -m -s /bin/bash -G deploy,adm fred
  echo 'export FROM_PROFILE=yes' >>/home/fred/.profile
  useradd -r -s /usr/sbin/nologin -d /nonexistent daemonic
cases:
  - name: a command gets the user's groups and login environment
    state:
      cmd.run: {name: 'echo "$(id -un) $(id -Gn) $HOME $USER $FROM_PROFILE $PWD" >seen', runas: fred, creates: /home/fred/seen}
    check: |
      test "$(cat /home/fred/seen)" = "fred fred adm deploy /home/fred fred yes /home/fred"
      test "$(stat -c %U:%G /home/fred/seen)" = fred:fred
  - name: root's groups are dropped, for an account that cannot log in too
    call: [cmd.run, id -Gn, runas=daemonic, cwd=/]
    returns: daemonic
  - name: a user who does not exist
    state: {cmd.run: {name: touch /opt/ran, runas: nobody-here}}
    fails: nobody-here
    check: test ! -e /opt/ran
  - name: a user who shares a number has only its own groups
    before: useradd -o -u "$(id -u fred)" -g users -G games alias
    call: [cmd.run, 'grep -E "^(Gid|Groups)" /proc/self/status | xargs', runas=alias, cwd=/, python_shell=True]
    returns: 'Gid: 100 100 100 100 Groups: 60 100'
  - name: another primary group leaves it a member of its own
    call: [cmd.run, 'grep -E "^(Gid|Groups)" /proc/self/status | xargs', runas=alias, group=adm, cwd=/, python_shell=True]
    returns: 'Gid: 4 4 4 4 Groups: 60 100'
  - name: a getent without initgroups, as beside musl
    before: printf '#!/bin/sh\ntest $1 != initgroups && exec /usr/bin/getent "$@"\n' >/usr/local/bin/getent; chmod +x /usr/local/bin/getent
    call: [user.list_groups, fred]
    returns: [adm, deploy, fred]
