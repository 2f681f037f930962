package dig

import (
	"cmp"
	"errors"
	"fmt"
	"net/netip"
	"slices"
	"strconv"
	"strings"
	"unicode"

	"github.com/miekg/dns"

	"github.com/brine-sh/brine/internal/data/charset"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/hostfs"
	"github.com/brine-sh/brine/internal/lang/module"
	"github.com/brine-sh/brine/internal/sys/netinfo"
)

type hostsFileArg struct {
	Path string `arg:"hostsfile" default:"/etc/hosts" help:"The file."`
}

type namesArg struct {
	Names string `arg:"entries,required" help:"The names, separated by commas."`
}

func (a namesArg) names() []string { return strings.Fields(strings.ReplaceAll(a.Names, ",", " ")) }

func appendHosts(_ *module.Call, args struct {
	hostsFileArg
	Address string `arg:"ip_addr,required" help:"The address."`
	namesArg
}) (any, error) {
	address, err := netip.ParseAddr(args.Address)
	// The parser takes any text for an IPv6 zone.
	if err != nil || strings.ContainsFunc(address.Zone(), unicode.IsSpace) {
		return nil, fmt.Errorf("'%s' is not an IP address", args.Address)
	}
	lines, err := hostfs.ReadLines(args.Path)
	missing := args.names()
	for _, entry := range netinfo.ParseHosts(strings.Join(lines, "\n")) {
		if entry.Address == address {
			missing = slices.DeleteFunc(missing, entry.HasName)
		}
	}
	if err != nil || len(missing) == 0 {
		return "No additional hosts were added to " + args.Path, err
	}
	line := args.Address + " " + strings.Join(missing, " ")
	return "The following line was added to " + args.Path + ":\n" + line, hostfs.WriteLines(args.Path, append(lines, line))
}

func removeHosts(_ *module.Call, args struct {
	hostsFileArg
	namesArg
}) (any, error) {
	lines, err := hostfs.ReadLines(args.Path)
	var kept []string
	for _, line := range lines {
		entry, _, _ := strings.Cut(line, "#")
		words := strings.Fields(entry)
		left := slices.DeleteFunc(slices.Clone(words), func(word string) bool {
			return word != words[0] && slices.Contains(args.names(), word)
		})
		if len(left) == len(words) {
			kept = append(kept, line)
		} else if len(left) > 1 {
			kept = append(kept, strings.TrimSpace(strings.Join(left, " ")+" "+line[len(entry):]))
		}
	}
	if err != nil || slices.Equal(lines, kept) {
		return nil, err
	}
	return nil, hostfs.WriteLines(args.Path, kept)
}

func parseZone(_ *module.Call, args struct {
	Path string `arg:"zonefile" help:"The zone's file."`
	Text string `arg:"zone" help:"Text to read in place of the file."`
}) (any, error) {
	if args.Path != "" {
		data, err := charset.ReadFile(args.Path)
		if err != nil {
			return nil, err
		}
		args.Text = data
	} else if args.Text == "" {
		return nil, errors.New("give 'zonefile' or 'zone'")
	}
	zone, origin := value.NewDict(), "."
	for line := range strings.Lines(args.Text) {
		switch words := strings.Fields(line); {
		case len(words) > 1 && words[0][0] == '$':
			zone.Set(words[0][1:], words[1])
		case origin == "." && slices.Contains(words, "SOA") && dns.IsFqdn(words[0]):
			origin = words[0]
		}
	}
	parser := dns.NewZoneParser(strings.NewReader(args.Text), origin, cmp.Or(args.Path, "zone"))
	parser.SetDefaultTTL(0)
	for record, ok := parser.Next(); ok; record, ok = parser.Next() {
		addRecord(zone, record)
	}
	return zone, parser.Err()
}

// addRecord files a record as Salt does, which has room for one of each type under a name.
func addRecord(zone *value.Dict, record dns.RR) {
	kind := dns.TypeToString[record.Header().Rrtype]
	listed := func(item any) { zone.Set(kind, value.NewList(append(value.Listify(zone.Get(kind)), item)...)) }
	switch record := record.(type) {
	case *dns.SOA:
		zone.Update(value.DictOf("ORIGIN", record.Hdr.Name, "NETWORK", dns.ClassToString[record.Hdr.Class],
			"SOURCE", record.Ns, "CONTACT", strings.Replace(record.Mbox, ".", "@",
				1), "SERIAL", strconv.Itoa(int(record.Serial)),
			"REFRESH", record.Refresh, "RETRY", record.Retry, "EXPIRE", record.Expire, "MINTTL", record.Minttl))
	case *dns.NS:
		listed(record.Ns)
	case *dns.MX:
		listed(value.DictOf("priority", strconv.Itoa(int(record.Preference)), "host", record.Mx))
	default:
		if zone.GetDict(kind) == nil {
			zone.Set(kind, value.NewDict())
		}
		zone.GetDict(kind).Set(record.Header().Name, strings.TrimPrefix(record.String(), record.Header().String()))
	}
}
