# The first process of a test's namespaces: boot.sh ROOT SCRATCH BRINE INIT TEST [ARGUMENT...]
# Every write lands in memory. The test's exit status goes to descriptor 3.
set -eu
lower=$1 scratch=$2 brine=$3 init=$4 test=$5
shift 5

mount -t tmpfs tmpfs "$scratch"
root=$scratch/root
mkdir "$scratch/upper" "$scratch/work" "$root"
mount -t overlay overlay -o "lowerdir=$lower,upperdir=$scratch/upper,workdir=$scratch/work" "$root"

share() {
	mount --bind "$1" "$root$2"
	mount -o remount,bind,ro "$root$2"
}
mkdir "$root/src" "$root/old"
touch "$root/test" "$root/usr/bin/brine"
share . /src
share "$test" /test
share "$brine" /usr/bin/brine

# The kernel's settings are the real machine's, and so read-only, but for those of this network namespace.
mount -t proc proc "$root/proc"
share /proc/sys /proc/sys
mount --bind /proc/sys/net "$root/proc/sys/net"
mount -t sysfs -o ro sysfs "$root/sys"
[ "$init" != systemd ] || mount -t cgroup2 cgroup2 "$root/sys/fs/cgroup"

mount -t tmpfs -o mode=755 tmpfs "$root/run"
mount -t tmpfs -o mode=755 tmpfs "$root/dev"
mkdir -m 1777 "$root/dev/shm" "$root/run/lock"
mkdir "$root/dev/pts"
mount -t devpts -o newinstance,ptmxmode=666 devpts "$root/dev/pts"
cp -a /dev/null /dev/zero /dev/full /dev/random /dev/urandom /dev/tty /dev/fd /dev/stdin /dev/stdout /dev/stderr "$root/dev"
ln -s pts/ptmx "$root/dev/ptmx"

cd "$root"
pivot_root . old
hash -r
umount -l /old
cd /src
echo testroot >/etc/hostname
printf '127.0.0.1 localhost\n127.0.1.1 testroot\n' >/etc/hosts
hostname testroot
ip link set lo up
brine links /usr/bin >/dev/null

# No namespace divides the clock, the kernel's modules or the disks, so the right to touch them is given up.
confined="setpriv --bounding-set -sys_module,-sys_time,-sys_boot,-sys_rawio,-mknod,-syslog"
(
	set +e
	$confined /test "$@" 3>&-
	echo $? >&3
) &
exec 3>&-
[ "$init" = systemd ] || { wait && exit; }
exec $confined env -i container=brine-test /lib/systemd/systemd --unit=basic.target >/dev/null 2>&1
