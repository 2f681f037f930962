package network

import (
	"bytes"
	"encoding/hex"
	"errors"
	"fmt"
	"net"
	"slices"
	"strconv"
	"strings"

	psnet "github.com/shirou/gopsutil/v4/net"

	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/hostfs"
	"github.com/brine-sh/brine/internal/host/shell"
	"github.com/brine-sh/brine/internal/lang/module"
)

func toolFunctions() []*module.Function {
	const host = "{host: db.example.com}"
	return []*module.Function{
		module.Declare(decl.Doc{
			Name: "network.active_tcp", Summary: "Return the established TCP connections, numbered from 0.",
		}, established),
		module.Declare(decl.Doc{
			Name: "network.arp", Summary: "Return the IPv4 address of each neighbour, by its hardware address. " +
				"Neighbours that have not answered are left out.",
		}, neighbours).Alias("network.ip_neighs", "network.ipneighs"),
		module.Declare(decl.Doc{
			Name:    "network.get_route",
			Summary: "Return the gateway, interface and source address that lead to an address.", Example: "{ip: 10.0.0.7}",
		}, routeTo),
		module.Declare(decl.Doc{
			Name: "network.traceroute", Summary: "List the hops to a host, from traceroute.", Example: host,
		}, traceroute),
		module.Declare(decl.Doc{
			Name: "network.dig", Summary: "Return what the dig program prints for a name.", Example: host,
		}, runDig),
		module.Declare(decl.Doc{
			Name: "network.wol", Summary: "Send a wake-on-LAN packet.", Example: "{mac: '08:00:27:13:69:77'}",
		}, wake),
		module.Declare(decl.Doc{
			Name: "network.get_bufsize", Summary: "Return the sizes of an interface's rings, from ethtool.",
			Example: "{iface: eth0}",
		}, ringSizes),
		module.Declare(decl.Doc{
			Name: "network.mod_bufsize", Summary: "Set the sizes of an interface's rings, with ethtool.",
			Example: "{iface: eth0, rx: 4096}",
		}, setRingSizes),
	}
}

// word is a host's or an interface's name, for programs that would take some other text for an option.
type word string

// UnmarshalValue implements decl.Unmarshaler.
func (w *word) UnmarshalValue(v any) error {
	if *w = word(value.Str(v)); *w == "" || strings.ContainsAny(string(*w)[:1], "-+@") {
		return fmt.Errorf("must be a name, not %s", value.Repr(v))
	}
	return nil
}

type hostArg struct {
	Host word `arg:"host,required" help:"A name or an address."`
}

type linkArg struct {
	Name word `arg:"iface,required" help:"The interface."`
}

func established(call *module.Call, _ module.NoArgs) (any, error) {
	all, err := psnet.ConnectionsWithoutUidsWithContext(call.Context, "tcp")
	numbered := value.NewDict()
	for _, c := range all {
		if c.Status == "ESTABLISHED" {
			numbered.Set(numbered.Len(), value.DictOf("local_addr", c.Laddr.IP, "local_port", c.Laddr.Port,
				"remote_addr", c.Raddr.IP, "remote_port", c.Raddr.Port))
		}
	}
	return numbered, err
}

func neighbours(*module.Call, module.NoArgs) (any, error) {
	lines, err := hostfs.ReadLines("/proc/net/arp")
	found := value.NewDict()
	for _, line := range lines {
		const incomplete = "0x0"
		if fields := strings.Fields(line); len(fields) == 6 && fields[2] != incomplete {
			found.Set(fields[3], fields[0])
		}
	}
	return found, err
}

func routeTo(call *module.Call, args struct {
	Address word `arg:"ip,required" help:"The address."`
}) (any, error) {
	printed, err := shell.Output(call.Context, "ip", "route", "get", "to", string(args.Address))
	after := func(keyword string) any { return value.OrNone(between(printed, " "+keyword+" ", " ", "")) }
	return value.DictOf("destination", string(args.Address), "gateway", after("via"), "interface", after("dev"),
		"source", after("src")), err
}

func traceroute(call *module.Call, args hostArg) (any, error) {
	printed, err := shell.Output(call.Context, "traceroute", string(args.Host))
	hops := value.NewList()
	for line := range strings.Lines(printed) {
		first, rest, _ := strings.Cut(strings.TrimSpace(line), " ")
		if count, err := strconv.Atoi(first); err == nil {
			hops.Append(describeHop(count, strings.Fields(rest)))
		}
	}
	return hops, err
}

// describeHop names the first router that answered, and gives the time of each probe that got an answer.
func describeHop(count int, words []string) *value.Dict {
	hop, probes := value.DictOf("count", count, "hostname", "*"), 0
	for i, word := range words {
		switch {
		case word == "*":
			probes++
		case i > 0 && word == "ms":
			probes++
			milliseconds, _ := strconv.ParseFloat(words[i-1], 64)
			hop.Set(fmt.Sprint("ms", probes), milliseconds)
		case i > 0 && word[0] == '(' && !hop.Has("ip"):
			hop.Update(value.DictOf("hostname", words[i-1], "ip", strings.Trim(word, "()")))
		}
	}
	return hop
}

func runDig(call *module.Call, args hostArg) (any, error) {
	printed, err := shell.Output(call.Context, "dig", string(args.Host))
	return strings.TrimRight(printed, "\n"), err
}

func wake(call *module.Call, args struct {
	MAC       string `arg:"mac,required" help:"The hardware address."`
	Broadcast string `arg:"bcast" default:"255.255.255.255" help:"The address to send to."`
	Port      string `arg:"destport" default:"9" help:"The port to send to."`
}) (any, error) {
	mac, err := hex.DecodeString(strings.NewReplacer(":", "", "-", "", ".", "").Replace(args.MAC))
	if err != nil || len(mac) != 6 {
		return nil, fmt.Errorf("'%s' is not a hardware address", args.MAC)
	}
	connection, err := new(net.Dialer).DialContext(call.Context, "udp4", net.JoinHostPort(args.Broadcast, args.Port))
	if err != nil {
		return nil, err
	}
	_, err = connection.Write(slices.Concat(bytes.Repeat([]byte{0xff}, 6), bytes.Repeat(mac, 16)))
	return true, errors.Join(err, connection.Close())
}

// ringReport is Salt's answer, in which a refusal by the driver is no error.
func ringReport(report *value.Dict, err error) (any, error) {
	if refusal, ok := errors.AsType[*shell.ExitError](err); ok {
		return value.DictOf("result", false, "comment", refusal.Complaint), nil
	}
	return report, err
}

func ringSizes(call *module.Call, args linkArg) (any, error) {
	printed, err := shell.Output(call.Context, "ethtool", "-g", string(args.Name))
	sizes, suffix := value.DictOf("result", true), ""
	for line := range strings.Lines(printed) {
		name, figure, _ := strings.Cut(line, ":")
		if size, err := strconv.Atoi(strings.TrimSpace(figure)); err == nil {
			sizes.Set(strings.ReplaceAll(strings.ToLower(name), " ", "-")+suffix, size)
		} else if strings.HasSuffix(name, "maximums") {
			suffix = "-max"
		} else if strings.HasSuffix(name, "settings") {
			suffix = ""
		}
	}
	return ringReport(sizes, err)
}

func setRingSizes(call *module.Call, args struct {
	linkArg
	Receive  *int `arg:"rx,keyword" help:"Entries in the receiving ring."`
	Transmit *int `arg:"tx,keyword" help:"Entries in the sending ring."`
	Mini     *int `arg:"rx-mini,keyword" help:"Entries in the ring for small packets."`
	Jumbo    *int `arg:"rx-jumbo,keyword" help:"Entries in the ring for jumbo frames."`
}) (any, error) {
	var words []string
	for i, size := range []*int{args.Receive, args.Transmit, args.Mini, args.Jumbo} {
		if size != nil {
			words = append(words, []string{"rx", "tx", "rx-mini", "rx-jumbo"}[i], strconv.Itoa(*size))
		}
	}
	if words == nil {
		return nil, errors.New("give any of rx, tx, rx-mini and rx-jumbo")
	}
	_, err := shell.Output(call.Context, append([]string{"ethtool", "-G", string(args.Name)}, words...)...)
	return ringReport(value.DictOf("result", true, "comment", strings.Join(words, " ")), err)
}
