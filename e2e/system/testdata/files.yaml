setup: |
  useradd -m fred; useradd -m mary
  mkdir -p /srv/image/{dev,proc,usr,data} /data /srv/small /srv/app
  cp -a /bin /lib* /srv/image/; echo shared >/data/f
  mount -t tmpfs -o size=64k tmpfs /srv/small
  echo old >/srv/small/f; head -c 200000 /dev/urandom >/srv/app/f; tar -C /srv/app -cf /srv/large.tar f
  hostname old; printf '127.0.0.1 localhost\n192.0.2.1 old older # ours\n' >/etc/hosts
cases:
  - name: a full disk leaves the old file
    state: {file.managed: {name: /srv/small/f, source: /srv/app/f}}
    fails: no space left
    check: test "$(ls -A /srv/small; cat /srv/small/f)" = "$(printf 'f\nold')"
  - name: and so it does under an archive
    state: {archive.extracted: {name: /srv/small, source: /srv/large.tar, overwrite: true, enforce_toplevel: false}}
    fails: no space left
    check: test "$(ls -A /srv/small; cat /srv/small/f)" = "$(printf 'f\nold')"

  - name: a zip is made as its user
    call: [archive.zip, /home/fred/a.zip, f, cwd=/data, runas=fred]
    check: test "$(stat -c %U:%G /home/fred/a.zip)" = fred:fred
  - name: and extracted so
    call: [archive.unzip, /home/fred/a.zip, /home/fred/out, runas=fred]
    check: test "$(stat -c %U /home/fred/out/f)" = fred
  - {name: with no more than that user's rights, call: [archive.unzip, /home/fred/a.zip, /home/mary/out, runas=fred], fails: permission denied}

  - name: a chroot has the kernel's folders and its binds, and leaves no mount
    call: [cmd.run_chroot, /srv/image, 'test -c /dev/null && test -d /proc/1 && grep -q shared /data/f', 'binds=[/usr, /data]']
    check: test -z "$(grep /srv/image /proc/mounts)"
  - {name: a bind needs its folder, call: [cmd.run_chroot, /srv/image, 'true', binds=/home], fails: cannot mount /home}

  - name: a new host name
    call: [network.mod_hostname, new.example.com]
    check: |
      test "$(hostname; cat /etc/hostname)" = "$(printf 'new.example.com\nnew.example.com')"
      grep -qP '^192.0.2.1\tnew.example.com\tolder # ours$' /etc/hosts
  - {name: not a host name, call: [system.set_computer_name, 'a; b'], fails: is not a host name}
  - name: a description stays text
    call: [system.set_computer_desc, 'Fred''s "$(id)" box']
    check: . /etc/machine-info; test "$PRETTY_HOSTNAME" = "Fred's \"\$(id)\" box"
  - {name: and is read back, call: [system.get_computer_desc], returns: 'Fred''s "$(id)" box'}
