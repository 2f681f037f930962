setup: |
  printf '127.0.0.1 localhost # loopback\r\n192.0.2.9 db old' >/etc/hosts
observe: cat /proc/sys/net/ipv4/ip_forward /proc/sys/net/ipv4/tcp_rmem; locale -a
cases:
  - name: a host moves
    state: {host.present: {name: db, ip: 192.0.2.5, clean: true, comment: primary}}
    changes: {added: {192.0.2.5: [db]}, comment_added: {192.0.2.5: [primary]}, removed: {192.0.2.9: [db]}}
    check: getent hosts db | grep -q 192.0.2.5; grep -qx '127.0.0.1 localhost . loopback' /etc/hosts
  - name: only these names, in a file that is a mount point
    before: cp /etc/hosts /srv/hosts; mount --bind /srv/hosts /etc/hosts
    state: {host.only: {name: 192.0.2.9, hostnames: [a, b]}}
    changes: {192.0.2.9: {old: old, new: a b}}
  - {name: a host goes, state: {host.absent: {name: db, ip: 192.0.2.5}}, check: 'test -z "$(grep 192.0.2.5 /etc/hosts)"'}
  - {name: the hosts that are left, call: [hosts.get_alias, 192.0.2.9], returns: [a, b]}
  - {name: not an address, state: {host.present: {name: db, ip: nowhere}}, fails: invalid IP address}

  - name: a parameter of several numbers
    state: {sysctl.present: {name: net.ipv4.tcp_rmem, value: 4096  65536 1048576}}
    check: grep -qx 'net.ipv4.tcp_rmem = 4096 65536 1048576' /etc/sysctl.conf; grep -q 65536 /proc/sys/net/ipv4/tcp_rmem
  - name: a parameter that is saved but not in effect
    before: echo 0 >/proc/sys/net/ipv4/ip_forward; echo net.ipv4.ip_forward=1 >>/etc/sysctl.conf
    state: {sysctl.present: {name: net.ipv4.ip_forward, value: 1}}
    changes: {net.ipv4.ip_forward: 1}
  - name: a refused value is not saved
    state: {sysctl.present: {name: net.ipv4.ip_forward, value: maybe}}
    fails: invalid argument
    check: test -z "$(grep maybe /etc/sysctl.conf)"
  - {name: no such parameter, state: {sysctl.present: {name: net.nope, value: 1}}, fails: does not exist}

  - {name: a zone, state: {timezone.system: {name: Asia/Tokyo}}, changes: {timezone: Asia/Tokyo}, check: 'test "$(env -u TZ date +%Z)" = JST'}
  - {name: its offset, call: [timezone.get_offset], returns: '+0900'}
  - {name: no such zone, state: {timezone.system: {name: Mars/Olympus}}, fails: no time zone}

  - {name: a locale must be there first, state: {locale.system: {name: de_DE}}, fails: is not available}
  - {name: a locale, state: {locale.present: {name: de_DE}}, check: grep -qx 'de_DE ISO-8859-1' /etc/locale.gen}
  - {name: the system's locale, state: {locale.system: {name: de_DE}}, check: grep -qx LANG=de_DE /etc/default/locale}
  - {name: another spelling, state: {locale.present: {name: C.UTF-8}}, unchanged: true}
  - {name: names with a comment, call: [hosts.set_host, 192.0.2.20, x y, "comment=two  lines"], check: "grep -P '^192.0.2.20\\t+x y\\t+# two lines$' /etc/hosts"}
  - {name: another comment, call: [hosts.set_comment, 192.0.2.20, other], returns: true, check: "grep '# other$' /etc/hosts"}
  - {name: no line to comment on, call: [hosts.set_comment, 192.0.2.21, other], returns: false}
  - {name: all of several names, call: [hosts.has_pair, 192.0.2.20, '[x, y]'], returns: true}
  - {name: not all of them, call: [hosts.has_pair, 192.0.2.20, '[x, z]'], returns: false}
  - name: the parameters of a file and of the kernel
    before: printf '# a = 1\n; b = 2\nvm.swappiness = 10\r\n' >/srv/parameters
    call: [sysctl.show, /srv/parameters]
    returns: {vm.swappiness: '10'}
    check: |
      salt-call --out=json sysctl.show | grep '"kernel.hostname": "testroot"'
  - {name: what localedef says, call: [locale.gen_locale, C.UTF-8, verbose=True], returns: {retcode: 0, stdout: '', stderr: ''}}
  # The clock belongs to the whole machine, so hwclock is a stand-in.
  - name: the hardware clock keeps local time
    before: |
      printf '#!/bin/sh\ncase "$*" in "--systohc --utc") m=UTC ;; "--systohc --localtime") m=LOCAL ;; esac\nprintf "0\\\\n0\\\\n$m\\\\n" >/etc/adjtime\n' >/usr/local/sbin/hwclock
      chmod +x /usr/local/sbin/hwclock
    call: [timezone.set_hwclock, localtime]
    check: grep -x LOCAL /etc/adjtime
  - {name: and UTC again, state: {timezone.system: {name: Asia/Tokyo}}, changes: {utc: true}}
