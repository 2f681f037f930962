# Swap belongs to the whole machine, so swapon and swapoff are stand-ins that write a copy of /proc/swaps.
setup: |
  echo 'Filename Type Size Used Priority' >/srv/swaps
  mount --bind /srv/swaps /proc/swaps
  printf '#!/bin/sh\ncase $1 in --priority) echo "$4 file 1020 0 $2" ;; *) echo "$2 file 1020 0 -2" ;; esac >>/srv/swaps\n' >/usr/local/sbin/swapon
  printf '#!/bin/sh\nleft=$(grep -v "^$2 " /srv/swaps); echo "$left" >/srv/swaps\n' >/usr/local/sbin/swapoff
  chmod +x /usr/local/sbin/swap*
  mkdir -p /srv/source /mnt/listed
observe: cat /proc/self/mounts /srv/swaps
cases:
  - name: a mount
    state: {mount.mounted: {name: /mnt/my data/, device: tmpfs, fstype: tmpfs, mkmnt: true, opts: 'size=2M,mode=0750,nofail'}}
    changes: {mount: true, persist: new}
    check: touch '/mnt/my data/kept'; findmnt --fstab '/mnt/my data'
  - name: other options keep the contents
    state: {mount.mounted: {name: /mnt/my data, device: tmpfs, fstype: tmpfs, opts: [size=4M, mode=0750, noexec]}}
    changes: {umount: 'Forced remount because options (size=4M,noexec) changed', persist: update}
    check: test -e '/mnt/my data/kept'
  - name: a restriction that is taken out is lifted
    state: {mount.mounted: {name: /mnt/my data, device: tmpfs, fstype: tmpfs, opts: [size=4M, mode=0750]}}
    changes: {umount: 'Forced remount because options (noexec) changed', persist: update}
    check: test -z "$(grep /mnt/my /proc/self/mounts | grep noexec)"
  - {name: more options, state: {mount.mounted: {name: /mnt/own, device: tmpfs, fstype: tmpfs, mkmnt: true, persist: false, opts: 'size=2M,noatime,nodiratime,sync,mode=700'}}}
  - name: any option that is taken out is lifted, without an fstab too
    state: {mount.mounted: {name: /mnt/own, device: tmpfs, fstype: tmpfs, persist: false, opts: mode=700}}
    changes: {umount: 'Forced remount because options (size=2M,noatime,nodiratime,sync) changed'}
    check: test -z "$(grep /mnt/own /proc/self/mounts | grep -E 'size=2048k|noatime|nodiratime|sync')"
  - name: one that the kernel keeps fails, and leaves the fstab right
    state: &bare {mount.mounted: {name: /mnt/own, device: tmpfs, fstype: tmpfs}}
    fails: keeps the options (mode=700)
    check: grep '/mnt/own.*defaults' /etc/fstab
  - {name: it goes on failing, state: *bare, fails: keeps the options (mode=700)}
  - {name: until it is mounted anew, before: umount /mnt/own, state: *bare, changes: {mount: true}}
  - name: a password closes the fstab to others
    state: {mount.fstab_present: {name: //nas/x, fs_file: /mnt/nas, fs_vfstype: cifs, fs_mntops: 'username=a,password=b', mount: false}}
    check: test "$(stat -c %a /etc/fstab)" = 640
  - {name: a size that ramfs does not show, state: {mount.mounted: {name: /mnt/ram, device: ramfs, fstype: ramfs, mkmnt: true, opts: size=1M}}}
  - {name: a bind mount, state: {mount.mounted: {name: /mnt/bound, device: /srv/source, fstype: none, mkmnt: true, opts: 'bind,ro'}}}
  - name: what does not mount stays out of the fstab
    state: {mount.mounted: {name: /mnt/nowhere, device: --all, fstype: tmpfs}}
    fails: mount point does not exist
    check: test -z "$(grep nowhere /etc/fstab)"
  - {name: unmounted, state: {mount.unmounted: {name: /mnt/my data, persist: true}}, changes: {umount: true, persist: purged}}
  - {name: a line, state: {mount.fstab_present: {name: tmpfs, fs_file: /mnt/listed, fs_vfstype: tmpfs}}, check: mountpoint /mnt/listed}
  - {name: no line, state: {mount.fstab_absent: {name: tmpfs, fs_file: /mnt/listed}}, changes: {persist: removed}}
  - {name: swap, state: {mount.swap: {name: /srv/swapfile}}, check: grep -q '^/srv/swapfile.*swap' /etc/fstab}
  - {name: swap off, call: [mount.swapoff, /srv/swapfile], returns: true}
  - {name: swap that is off, call: [mount.swapoff, /srv/swapfile], returns: null}
  - {name: swap on, call: [mount.swapon, /srv/swapfile, '5'], returns: {new: true, stats: {type: file, size: '1020', used: '0', priority: '5'}}}
  - name: a line by UUID
    before: truncate -s 2M /srv/disk; mkfs.ext2 -q -L 'my disk' -U 11111111-2222-3333-4444-555555555555 /srv/disk
    state: {mount.fstab_present: {name: /srv/disk, fs_file: /mnt/disk, fs_vfstype: ext2, mount_by: uuid, mount: false}}
    check: grep '^UUID=11111111-2222-3333-4444-555555555555\s*/mnt/disk' /etc/fstab
  - name: by label
    state: {mount.fstab_present: {name: /srv/disk, fs_file: /mnt/disk, fs_vfstype: ext2, mount_by: label, mount: false}}
    changes: {persist: change}
    check: test "$(findmnt --fstab -no SOURCE /mnt/disk)" = 'LABEL=my disk'
  - name: by a tag that it lacks
    state: {mount.fstab_present: {name: /srv/disk, fs_file: /mnt/disk, fs_vfstype: ext2, mount_by: partuuid}}
    fails: cannot be converted to partuuid
  - {name: no line by label, state: {mount.fstab_absent: {name: /srv/disk, fs_file: /mnt/disk, mount_by: label}}, changes: {persist: removed}}
  - {name: nor for a device that is gone, state: {mount.fstab_absent: {name: /srv/gone, fs_file: /mnt/disk, mount_by: label}}, unchanged: true}
  - {name: a line that is only tried, call: [mount.set_fstab, /mnt/later, tmpfs, tmpfs, test=True], returns: new, check: test -z "$(grep later /etc/fstab)"}
  - name: mount what the fstab says
    before: echo 'scratch /mnt/later tmpfs size=1M,noexec 0 0' >>/etc/fstab
    call: [mount.mount, /mnt/later, mkmnt=True]
    check: |
      findmnt -no OPTIONS /mnt/later | grep noexec
      salt-call --out=json mount.active extended=True | python3 -c 'import json, sys; assert "size=1024k" in json.load(sys.stdin)["local"]["/mnt/later"]["superopts"]'
  - {name: a line that is kept, call: [mount.set_fstab, /mnt/later, tmpfs, tmpfs, not_change=True], returns: present}
  - {name: the mount of a path, call: [mount.get_mount_from_path, /mnt/later/a/b], returns: /mnt/later}
  - {name: its device, call: [mount.get_device_from_path, /mnt/later/a], returns: scratch}
  - {name: not that device, call: [mount.umount, /mnt/later, other], fails: scratch is mounted at /mnt/later}
  - {name: unmount a device, call: [mount.umount, /mnt/later, scratch], check: test -z "$(findmnt /mnt/later)"}
