# Modules belong to the whole machine, so the three programs are stand-ins with the real ones' output.
setup: |
  cd /usr/local/sbin
  touch /srv/loaded
  cat >lsmod <<'END'
  #!/bin/sh
  echo 'Module                  Size  Used by'
  sed 's/$/ 16384 0/' /srv/loaded
  END
  cat >modprobe <<'END'
  #!/bin/sh
  case "$*" in
  *nope) echo 'modprobe: FATAL: Module nope not found in directory /lib/modules/6.1.0' >&2; exit 1 ;;
  *ext4) ;;
  --dry-run*) echo 'insmod /lib/modules/6.1.0/br_netfilter.ko' ;;
  *) printf 'bridge\nbr_netfilter\n' >/srv/loaded ;;
  esac
  END
  printf '#!/bin/sh\nsed -i "/^$1$/d" /srv/loaded\n' >rmmod
  chmod +x lsmod modprobe rmmod
observe: cat /srv/loaded
cases:
  - name: a module and what it needs
    state: {kmod.present: {name: br-netfilter, persist: true}}
    changes: {bridge: loaded, br_netfilter: loaded}
    check: grep -rqx br-netfilter /etc/modules*
  - {name: one that is built in, state: {kmod.present: {name: ext4}}, unchanged: true}
  - {name: none such, state: {kmod.present: {name: nope}}, fails: Module nope not found}
  - {name: not a name, state: {kmod.present: {name: --all}}, fails: not the name of a kernel module}
  - {name: removed, state: {kmod.absent: {name: br_netfilter, persist: true}}, check: "grep -rqx '#br-netfilter' /etc/modules*"}
  - {name: what is loaded, call: [kmod.lsmod], returns: [{module: bridge, size: '16384', depcount: '0', deps: []}]}
  - name: what could be
    before: mkdir -p /lib/modules/$(uname -r)/kernel; cd /lib/modules/*; echo kernel/fs/ext4.ko >modules.builtin; touch kernel/dm-crypt.ko.xz
    call: [kmod.available]
    returns: [dm_crypt, ext4]
  - {name: one of those, call: [kmod.check_available, dm-crypt], returns: true}
