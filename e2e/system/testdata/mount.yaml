# Swap belongs to the whole machine, so swapon is a stand-in that writes a copy of /proc/swaps.
setup: |
  echo 'Filename Type Size Used Priority' >/srv/swaps
  mount --bind /srv/swaps /proc/swaps
  printf '#!/bin/sh\necho "$2 file 1020 0 -2" >>/srv/swaps\n' >/usr/local/sbin/swapon
  chmod +x /usr/local/sbin/swapon
  mkdir -p /srv/source /mnt/listed
observe: cat /proc/self/mounts /srv/swaps
cases:
  - name: a mount
    state: {mount.mounted: {name: /mnt/my data/, device: tmpfs, fstype: tmpfs, mkmnt: true, opts: 'size=2M,mode=0750,nofail'}}
    changes: {mount: true, persist: new}
    check: touch '/mnt/my data/kept'; findmnt --fstab '/mnt/my data'
  - name: other options keep the contents
    state: {mount.mounted: {name: /mnt/my data, device: tmpfs, fstype: tmpfs, opts: [size=4M, noexec]}}
    changes: {umount: 'Forced remount because options (size=4M,noexec) changed', persist: update}
    check: test -e '/mnt/my data/kept'
  - {name: a bind mount, state: {mount.mounted: {name: /mnt/bound, device: /srv/source, fstype: none, mkmnt: true, opts: 'bind,ro'}}}
  - name: what does not mount stays out of the fstab
    state: {mount.mounted: {name: /mnt/nowhere, device: --all, fstype: tmpfs}}
    fails: mount point does not exist
    check: test -z "$(grep nowhere /etc/fstab)"
  - {name: unmounted, state: {mount.unmounted: {name: /mnt/my data, persist: true}}, changes: {umount: true, persist: purged}}
  - {name: a line, state: {mount.fstab_present: {name: tmpfs, fs_file: /mnt/listed, fs_vfstype: tmpfs}}, check: mountpoint /mnt/listed}
  - {name: no line, state: {mount.fstab_absent: {name: tmpfs, fs_file: /mnt/listed}}, changes: {persist: removed}}
  - {name: swap, state: {mount.swap: {name: /srv/swapfile}}, check: grep -q '^/srv/swapfile.*swap' /etc/fstab}
