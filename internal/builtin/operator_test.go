package builtin_test

import (
	"crypto/rand"
	"net"
	"os"
	"os/exec"
	"testing"

	"github.com/miekg/dns"
	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/internal/data/value"
)

func TestReportsHaveSaltsShapes(t *testing.T) {
	call := dataCall(t, "")
	for name, expected := range map[string][2]string{
		"status.uptime":          {"since_t", "int"},
		"status.loadavg":         {"1-min", "float"},
		"status.meminfo":         {"MemTotal:unit", "str"},
		"status.cpustats":        {"cpu:idle", "int"},
		"status.netdev":          {"lo:tx_compressed", "int"},
		"status.diskusage":       {"/:total", "int"},
		"status.procs":           {value.Str(os.Getpid()) + ":cmd", "str"},
		"disk.usage":             {"/:1K-blocks", "str"},
		"disk.inodeusage":        {"/:use", "str"},
		"disk.percent":           {"/", "str"},
		"network.interfaces":     {"lo:inet:0:netmask", "str"},
		"ps.virtual_memory":      {"percent", "float"},
		"ps.cpu_times":           {"idle", "float"},
		"ps.network_io_counters": {"bytes_sent", "int"},
		"status.netstats":        {"IpExt:InOctets", "int"},
		"sys.state_doc":          {"grains.present", "str"},
	} {
		found, _ := value.Traverse(invoke(t, call, name), expected[0], "")
		assert.Equal(t, expected[1], value.TypeName(found), name)
	}
	assert.Regexp(t, `^[A-Z][a-z]+, \d\d\. [A-Z][a-z]+ \d{4} \d\d:\d\d[AP]M$`, invoke(t, call, "status.time"))
	assert.Len(t, value.Listify(invoke(t, call, "ps.top", 1, 0)), 1)
}

func TestFindAndSignalAChild(t *testing.T) {
	call, name := dataCall(t, ""), rand.Text()
	child := exec.CommandContext(t.Context(), "sh", "-c", "echo; read line", name)
	_, err := child.StdinPipe()
	require.NoError(t, err)
	started, err := child.StdoutPipe()
	require.NoError(t, err)
	require.NoError(t, child.Start())
	_, err = started.Read(make([]byte, 1))
	require.NoError(t, err)
	id := child.Process.Pid

	assert.Equal(t, value.NewList(id), invoke(t, call, "ps.pgrep", name, nil, true))
	assert.Nil(t, invoke(t, call, "ps.pgrep", name))
	assert.Equal(t, value.DictOf("ppid", os.Getpid()), invoke(t, call, "ps.proc_info", id, "ppid"))
	assert.Equal(t, true, invoke(t, call, "ps.kill_pid", id))
	assert.ErrorContains(t, child.Wait(), "terminated")
}

func TestConnect(t *testing.T) {
	call := dataCall(t, "")
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	require.NoError(t, err)
	t.Cleanup(func() { assert.NoError(t, listener.Close()) })
	reached := invoke(t, call, "network.connect", "127.0.0.1", listener.Addr().(*net.TCPAddr).Port).(*value.Dict)
	assert.Equal(t, true, reached.Get("result"))
}

func serveDNS(t *testing.T, zone ...string) (address string) {
	t.Helper()
	socket, err := net.ListenPacket("udp", "127.0.0.1:0")
	require.NoError(t, err)
	server := &dns.Server{PacketConn: socket, Handler: dns.HandlerFunc(func(w dns.ResponseWriter, question *dns.Msg) {
		answer := new(dns.Msg).SetReply(question)
		for _, line := range zone {
			if record, err := dns.NewRR(line); assert.NoError(t, err) && record.Header().Name == question.Question[0].Name {
				answer.Answer = append(answer.Answer, record)
			}
		}
		if question.Question[0].Name == "broken.test." {
			answer.Rcode = dns.RcodeServerFailure
		}
		assert.NoError(t, w.WriteMsg(answer))
	})}
	go func() { _ = server.ActivateAndServe() }()
	t.Cleanup(func() { assert.NoError(t, server.Shutdown()) })
	return socket.LocalAddr().String()
}

func TestDig(t *testing.T) {
	call := dataCall(t, "")
	server := value.DictOf("nameserver", serveDNS(t,
		"a.test. A 192.0.2.1", "a.test. MX 10 a.test.", "a.test. NS a.test.", "1.2.0.192.in-addr.arpa. PTR a.test.",
		`a.test. TXT "other"`, `a.test. TXT "v=spf1 ip4:192.0.2.0/24 " "include:b.test -all"`,
		`b.test. TXT "v=spf1 ip6:2001:db8::1"`, `loop.test. TXT "v=spf1 include:loop.test"`,
	))
	for _, c := range [][3]string{
		{"dig.A", "a.test", "['192.0.2.1']"}, {"dnsutil.AAAA", "a.test", "[]"}, {"dig.MX", "a.test", "[['10', 'a.test.']]"},
		{"dig.NS", "a.test", "['192.0.2.1']"}, {"dig.PTR", "192.0.2.1", "['a.test.']"}, {
			"dig.SPF", "a.test", "['192.0.2.0/24', '2001:db8::1']",
		},
	} {
		got, err := call.Invoke(c[0], []any{c[1]}, server)
		require.NoError(t, err)
		assert.Equal(t, c[2], value.Repr(got))
	}
	_, err := call.Invoke("dig.A", []any{"broken.test"}, server)
	require.ErrorContains(t, err, "SERVFAIL")
	_, err = call.Invoke("dig.SPF", []any{"loop.test"}, server)
	require.ErrorContains(t, err, "more than ten")
}

func TestAccounts(t *testing.T) {
	call := dataCall(t, "")
	root := invoke(t, call, "user.info", "root").(*value.Dict)
	assert.Equal(t, 0, root.Get("uid"))
	assert.Contains(t, value.Strings(root.Get("groups")), "root")
	assert.Equal(t, 0, invoke(t, call, "group.info", "root").(*value.Dict).Get("gid"))
	for _, name := range []string{"no-such-account", "0", "--help"} {
		assert.Equal(t, "{}", value.Repr(invoke(t, call, "user.info", name)))
	}
	assert.Equal(t, false, invoke(t, call, "alternatives.show_current", "no-such-alternative"))
}

func TestPackageVersions(t *testing.T) {
	programs := t.TempDir()
	script := "#!/bin/sh\necho 'installed vim:amd64 2:9.0'; echo 'installed vim-doc:all 9.0'; echo 'config-files nano:amd64 7'\n"
	require.NoError(t, os.WriteFile(programs+"/dpkg-query", []byte(script), 0o755))
	t.Setenv("PATH", programs)
	call := dataCall(t, "").WithGrains(value.DictOf("os_family", "Debian", "osarch", "amd64"))
	assert.Equal(t, "2:9.0", invoke(t, call, "pkg.version", "vim"))
	assert.Equal(t, "{'nano': '', 'vim-doc': '9.0'}", value.Repr(invoke(t, call, "pkg.version", "nano", "vim-*")))
	assert.Equal(t, -1, invoke(t, call, "pkg.version_cmp", "1.0~rc1", "1.0"))
	assert.Equal(t, 1, invoke(t, call, "pkg.version_cmp", "1:1.9", "1.10"))
	assert.Equal(t, 0, invoke(t, call.WithGrains(value.DictOf("os_family", "RedHat")), "pkg.version_cmp",
		"1.2-3.el9", "1.2"))
}
