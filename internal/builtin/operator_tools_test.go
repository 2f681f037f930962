package builtin_test

import (
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/testkit/standin"
	"github.com/brine-sh/brine/internal/testkit/treetest"
)

func TestLoginsAndSockets(t *testing.T) {
	standin.Printing(t, "w",
		" 10:00:00 up 1 day,  1 user\nUSER TTY FROM LOGIN@ IDLE JCPU PCPU WHAT\nfred pts/0 192.0.2.1 09:00 1.00s 0.1s 0.2s vi a b")
	standin.Printing(t, "ss", `tcp ESTAB 0 4 127.0.0.1:22 127.0.0.1:5000 users:(("sshd",pid=7,fd=3)) uid:9 ino:123 sk:1`)
	call := dataCall(t, "")
	assert.Equal(
		t, "[{'what': 'vi a b', 'user': 'fred', 'tty': 'pts/0', 'from': '192.0.2.1', 'login': '09:00', 'idle': '1.00s', 'jcpu': '0.1s', 'pcpu': '0.2s'}]",
		value.Repr(invoke(t, call, "status.w")))
	assert.Equal(
		t, "[{'proto': 'tcp', 'recv-q': '0', 'send-q': '4', 'local-address': '127.0.0.1:22', 'remote-address': '127.0.0.1:5000', "+
			"'user': '9', 'inode': '123', 'program': '7/sshd', 'state': 'ESTABLISHED'}]",
		value.Repr(invoke(t, call, "network.netstat")))
}

func TestSerialsOnlyRise(t *testing.T) {
	call := dataCall(t, "")
	assert.Regexp(t, `^20\d{6}01$`, invoke(t, call, "dnsutil.serial", "example.com"))
	invoke(t, call, "grains.setval", "dnsserial_example.com", "2999010107")
	assert.Equal(t, "2999010108", invoke(t, call, "dnsutil.serial", "example.com", true))
	assert.Equal(t, "2999010108", invoke(t, call, "dnsutil.serial", "example.com"))
}

func TestWhatChangesTheHostRunsTheRightCommand(t *testing.T) {
	calls, call := standin.Recording(t, "date", "hwclock", "init", "mkfs", "sync", "wipefs", "blockdev", "ethtool",
		"chattr", "rar"), dataCall(t, "")
	for _, c := range []struct{ function, arguments, want string }{
		{"system.set_system_date_time",
			"{years: 2030, months: 1, days: 2, hours: 3, minutes: 4, seconds: 5, utc_offset: '-0130'}",
			"date -s @1893558845; hwclock --test --systohc; hwclock --systohc"},
		{"system.init", "{runlevel: 3}", "init 3"},
		{"disk.format", "{device: -x, inode_size: 4096, lazy_itable_init: 0, force: true}", "mkfs -t ext4 -i 4096 -E lazy_itable_init=0 -F ./-x; sync ./-x"},
		{"disk.wipe", "{device: 'a; b'}", "wipefs --all a; b"},
		{"disk.tune", "{device: d, read-ahead: 64, read-write: true}", "blockdev --setra 64 --setrw d; blockdev --getra --getro d"},
		{"network.mod_bufsize", "{iface: none0, tx: 512, rx-mini: 8}", "ethtool -G none0 tx 512 rx-mini 8"},
		{"file.chattr", "{operator: remove, attributes: i, flags: R, version: 2}", "chattr -i -R -v 2 --"},
		{"archive.rar", "{rarfile: -a.rar, sources: '-x, y'}", "rar a -idp ./-a.rar -- -x y"},
	} {
		_, err := call.Invoke(c.function, nil, treetest.Load(t, c.arguments).(*value.Dict))
		require.NoError(t, err, c.function)
		assert.Equal(t, c.want, calls())
	}
	for function, args := range map[string][]any{
		"system.set_system_date": {"2030-02-30"}, "system.set_system_time": {"25:00"},
		"system.set_system_date_time": {2030, 2, 30}, "system.init": {"--user"}, "network.get_bufsize": {"--reset"},
		"disk.dump": {"d", "setro"},
	} {
		_, err := call.Invoke(function, args, nil)
		require.Error(t, err, function)
		assert.Empty(t, calls(), function)
	}
	_, err := call.Invoke("system.set_system_time", []any{"11:20", treetest.Load(t, "-0500")}, nil)
	require.ErrorContains(t, err, "octal")
	invoke(t, call, "system.set_system_time", "11:20 pm", "+0000")
	var seconds int
	_, err = fmt.Sscanf(calls(), "date -s @%d", &seconds)
	require.NoError(t, err)
	assert.Equal(t, 23*3600+20*60, seconds%86400)
}

func TestReportsOfTools(t *testing.T) {
	call := dataCall(t, "")
	for _, c := range []struct {
		program, output, function string
		args                      []any
		want                      string
	}{
		{"blkid", `/dev/a: LABEL="my \"disk\"" TYPE="ext4"`, "disk.blkid", nil, `{/dev/a: {LABEL: my "disk", TYPE: ext4}}`},
		{"blockdev", "0\n512", "disk.dump", []any{"d", value.NewList("getro", "getss")}, "{getro: '0', getss: '512'}"},
		{"iostat", "Linux 6.1\n\navg-cpu: %user\n 1.00\n\nDevice r/s\nsda 2.00\n\navg-cpu: %user\n 2.00\n\nDevice r/s\nsda 3.00", "disk.iostat", nil, "{sda: {r/s: 2.5}, sys: {'%user': 1.5}}"},
		{"smartctl",
			"ID# ATTRIBUTE_NAME VALUE RAW_VALUE\n  5 Reallocated_Sector_Ct 100 0\n194 Temperature_Celsius 064 36 (Min/Max 20/45)",
			"disk.smart_attributes", []any{"sda", 194},
			"{194: {attribute_name: Temperature_Celsius, value: 64, raw_value: 36 (Min/Max 20/45)}}"},
		{"hdparm",
			"/dev/sda:\n readahead = 256 (on)\n geometry = 9/255/63, sectors = 100\n drive state is:  active/idle",
			"disk.hdparms", []any{"sda"},
			"{/dev/sda: {readahead: [256, 'on'], geometry: [9, 255, 63, {sectors: '100'}], drive_state: [active, idle]}}"},
		{"ethtool",
			"Ring parameters for eth0:\nPre-set maximums:\nRX:\t4096\nRX Mini:\tn/a\nCurrent hardware settings:\nRX:\t256",
			"network.get_bufsize", []any{
				"eth0",
			}, "{result: true, rx-max: 4096, rx: 256}"},
		{"ip", "192.0.2.9 via 10.0.0.1 dev eth0 src 10.0.0.7 uid 0\n    cache", "network.get_route", []any{
			"192.0.2.9",
		}, "{destination: 192.0.2.9, gateway: 10.0.0.1, interface: eth0, source: 10.0.0.7}"},
		{"traceroute", "traceroute to h\n 1  * gw (10.0.0.1)  0.5 ms  0.25 ms\n 2  * * *", "network.traceroute", []any{"h"},
			"[{count: 1, hostname: gw, ip: 10.0.0.1, ms2: 0.5, ms3: 0.25}, {count: 2, hostname: '*'}]"},
		{"ps", "USER PID COMMAND\nwww 0 nginx: worker\nroot 0 sshd", "ps.psaux", []any{
			"www.+nginx",
		}, "[www.+nginx, ['www 0 nginx: worker'], 1 occurence(s).]"}, // The spelling is Salt's.
		{"ss", "tcp sshd\ntcp nginx", "ps.ss", []any{"sshd"}, "[sshd, [tcp sshd]]"},
	} {
		standin.Printing(t, c.program, c.output)
		treetest.Equal(t, c.want, invoke(t, call, c.function, c.args...))
	}
	_, err := call.Invoke("disk.hdparms", []any{"sda", "-trim-sector-ranges"}, nil)
	require.ErrorContains(t, err, "takes the letters")
}

func TestHostsAndZoneFiles(t *testing.T) {
	call, path := dataCall(t, ""), filepath.Join(t.TempDir(), "hosts")
	require.NoError(t, os.WriteFile(path, []byte("# old\n10.0.0.1  a b # both\n10.0.0.2 c"), 0o600))
	invoke(t, call, "dnsutil.hosts_append", path, "10.0.0.1", "a,b,d")
	assert.Contains(t, invoke(t, call, "dnsutil.hosts_append", path, "10.0.0.1", "d"), "No additional hosts")
	_, err := call.Invoke("dnsutil.hosts_append", []any{path, "fe80::1%a\n10.0.0.9", "bank"}, nil)
	require.ErrorContains(t, err, "not an IP address")
	invoke(t, call, "dnsutil.hosts_remove", path, "b,c,old")
	assert.Equal(t, "# old\n10.0.0.1 a # both\n10.0.0.1 d\n", invoke(t, call, "file.read", path))

	treetest.Equal(
		t, `{TTL: '60', ORIGIN: example.com., NETWORK: IN, SOURCE: ns.example.com., CONTACT: admin@example.com., SERIAL: '7', REFRESH: 86400,
  RETRY: 2, EXPIRE: 3, MINTTL: 4, MX: [{priority: '10', host: mail.example.com.}], A: {www.example.com.: 192.0.2.1}}`,
		invoke(t, call, "dnsutil.parse_zone", nil,
			"$TTL 60\nexample.com. IN SOA ns admin (\n7 1d 2 3 4 )\n@ IN MX 10 mail\nwww IN A 192.0.2.1"))
}

func TestWakeOnLAN(t *testing.T) {
	listener, err := net.ListenPacket("udp4", "127.0.0.1:0")
	require.NoError(t, err)
	defer listener.Close()
	invoke(t, dataCall(t, ""), "network.wol", "41:42:43:44:45:46", "127.0.0.1", listener.LocalAddr().(*net.UDPAddr).Port)
	packet := make([]byte, 200)
	size, _, err := listener.ReadFrom(packet)
	require.NoError(t, err)
	assert.Equal(t, strings.Repeat("\xff", 6)+strings.Repeat("ABCDEF", 16), string(packet[:size]))
}

func TestCountersAndNetworks(t *testing.T) {
	call := dataCall(t, "status.cpustats.custom: [nothing]")
	treetest.Equal(t, "{nothing: UNKNOWN}", invoke(t, call, "status.custom"))
	treetest.Equal(t, "{127.0.0.0/8: {address: 127.0.0.0, netmask: 255.0.0.0, num_addresses: 16777216, prefixlen: 8}}",
		invoke(t, call, "network.ip_networks", "lo", true, true))
	treetest.Equal(t, "[lo]", invoke(t, call, "network.ifacestartswith", "127.0.0.1"))
	assert.Equal(t, "0A000007", invoke(t, call, "network.iphexval", "10.0.0.7"))
	assert.Equal(t, false, invoke(t, call, "ps.network_io_counters", "none0"))
	assert.Regexp(t, `^[\d.]+[KMGT]$`, invoke(t, call, "disk.usage", "lh").(*value.Dict).GetDict("/").Get("1K-blocks"))
}
