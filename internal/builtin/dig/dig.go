// Package dig asks DNS, for Salt's dig and dnsutil modules. It needs no dig program.
package dig

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/netip"
	"os"
	"strings"

	"github.com/miekg/dns"

	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/lang/module"
	"github.com/brine-sh/brine/internal/sys/netinfo"
)

// Functions returns the dig and dnsutil functions.
func Functions() []*module.Function {
	const host, domain = "{host: www.example.com}", "{domain: example.com}"
	return []*module.Function{
		module.Declare(decl.Doc{Name: "dig.A", Summary: "List a name's IPv4 addresses in DNS.", Example: host},
			records(dns.TypeA)).Alias("dig.a"),
		module.Declare(decl.Doc{Name: "dig.AAAA", Summary: "List a name's IPv6 addresses in DNS.", Example: host},
			records(dns.TypeAAAA)).Alias("dig.aaaa"),
		module.Declare(decl.Doc{Name: "dig.TXT", Summary: "List a name's TXT records, each in quotes.", Example: host},
			records(dns.TypeTXT)),
		module.Declare(decl.Doc{
			Name: "dig.CNAME", Summary: "Return the name that another is an alias of.", Example: host,
		}, canonicalName).Alias("dig.cname"),
		module.Declare(decl.Doc{Name: "dig.PTR", Summary: "List an address's names.", Example: "{host: 192.0.2.7}"},
			pointers).Alias("dig.ptr"),
		module.Declare(decl.Doc{Name: "dig.NS", Summary: "List a domain's name servers.", Example: domain},
			nameServers).Alias("dig.ns", "dnsutil.NS"),
		module.Declare(decl.Doc{
			Name: "dig.MX", Summary: "List a domain's mail servers, each after its preference.", Example: domain,
		}, mailServers).Alias("dig.mx", "dnsutil.MX"),
		module.Declare(decl.Doc{
			Name: "dig.SPF", Summary: "List the addresses and networks that a domain's SPF record allows.", Example: domain,
		}, senders).Alias("dig.spf", "dnsutil.SPF"),
		module.Declare(decl.Doc{
			Name: "dig.check_ip", Summary: "Tell whether text is an address or a network.", Example: "{addr: 10.0.0.0/8}",
		}, checkIP).Alias("dnsutil.check_ip"),
		module.Declare(decl.Doc{
			Name: "dnsutil.A", Summary: "List a name's IPv4 addresses, from /etc/hosts or DNS.", Example: host,
		}, resolved("ip4", dns.TypeA)),
		module.Declare(decl.Doc{
			Name: "dnsutil.AAAA", Summary: "List a name's IPv6 addresses, from /etc/hosts or DNS.", Example: host,
		}, resolved("ip6", dns.TypeAAAA)),
		module.Declare(decl.Doc{
			Name: "dnsutil.serial", Summary: "Return a zone's serial number, which is kept in a grain.",
			Example: "{zone: example.com, update: true}",
		}, serial),
		module.Declare(decl.Doc{
			Name: "dnsutil.parse_hosts", Summary: "Return the names of each address in a hosts file.",
			Example: "{hostsfile: /etc/hosts}",
		}, parseHosts),
		module.Declare(decl.Doc{
			Name: "dnsutil.hosts_append", Summary: "Add a line to a hosts file for the names that an address lacks.",
			Example: "{ip_addr: 10.0.0.7, entries: 'db,db.example.com'}",
		}, appendHosts),
		module.Declare(decl.Doc{
			Name: "dnsutil.hosts_remove", Summary: "Remove names from a hosts file.",
			Example: "{entries: 'db,db.example.com'}",
		}, removeHosts),
		module.Declare(decl.Doc{
			Name: "dnsutil.parse_zone", Summary: "Return a zone file's records, by type. Unlike Salt's, it gives " +
				"every name in full, every MX record, and every address as text. Times are not cut to a week.",
			Example: "{zonefile: /etc/bind/db.example.com}",
		}, parseZone),
	}
}

type server struct {
	Nameserver string `arg:"nameserver" help:"The server to ask, with a port if it is not 53. The default is the host's own."`
}

func (s server) addresses() ([]string, error) {
	if _, _, err := net.SplitHostPort(s.Nameserver); err == nil {
		return []string{s.Nameserver}, nil
	}
	hosts := []string{s.Nameserver}
	if s.Nameserver == "" {
		config, err := dns.ClientConfigFromFile("/etc/resolv.conf")
		if err != nil {
			return nil, err
		}
		hosts = config.Servers
	}
	for i, host := range hosts {
		hosts[i] = net.JoinHostPort(host, "53")
	}
	return hosts, nil
}

// ask returns records as dig +short prints them. A failure is an error and never an empty list, from which a template
// would write an empty list of peers.
func (s server) ask(ctx context.Context, name string, kind uint16) ([]string, error) {
	addresses, err := s.addresses()
	question := new(dns.Msg).SetQuestion(dns.Fqdn(name), kind)
	for _, address := range addresses {
		var answer *dns.Msg
		if answer, err = exchange(ctx, question, address); err != nil {
			continue
		}
		var texts []string
		for _, record := range answer.Answer {
			if record.Header().Rrtype == kind {
				texts = append(texts, strings.TrimPrefix(record.String(), record.Header().String()))
			}
		}
		return texts, nil
	}
	return nil, errors.Join(fmt.Errorf("no name server answered for '%s'", name), err)
}

func exchange(ctx context.Context, question *dns.Msg, address string) (*dns.Msg, error) {
	answer, _, err := new(dns.Client).ExchangeContext(ctx, question, address)
	if answer != nil && answer.Truncated {
		answer, _, err = (&dns.Client{Net: "tcp"}).ExchangeContext(ctx, question, address)
	}
	if err == nil && answer.Rcode != dns.RcodeSuccess && answer.Rcode != dns.RcodeNameError {
		err = fmt.Errorf("%s said %s", address, dns.RcodeToString[answer.Rcode])
	}
	return answer, err
}

type hostQuery struct {
	Host string `arg:"host,required" help:"What to look up."`
	server
}

func records(kind uint16) func(*module.Call, hostQuery) (any, error) {
	return func(call *module.Call, args hostQuery) (any, error) { return args.ask(call.Context, args.Host, kind) }
}

func resolved(network string, kind uint16) func(*module.Call, hostQuery) (any, error) {
	return func(call *module.Call, args hostQuery) (any, error) {
		if args.Nameserver != "" {
			return args.ask(call.Context, args.Host, kind)
		}
		addresses, err := net.DefaultResolver.LookupNetIP(call.Context, network, args.Host)
		_, otherFamily := errors.AsType[*net.AddrError](err)
		if failure, ok := errors.AsType[*net.DNSError](err); otherFamily || ok && failure.IsNotFound {
			err = nil
		}
		for i := range addresses {
			addresses[i] = addresses[i].Unmap()
		}
		return netinfo.Texts(addresses), err
	}
}

func canonicalName(call *module.Call, args hostQuery) (any, error) {
	names, err := args.ask(call.Context, args.Host, dns.TypeCNAME)
	return strings.Join(names, "\n"), err
}

func pointers(call *module.Call, args hostQuery) (any, error) {
	name, err := dns.ReverseAddr(args.Host)
	if err != nil {
		return nil, fmt.Errorf("'%s' is not an IP address", args.Host)
	}
	return args.ask(call.Context, name, dns.TypePTR)
}

type domainArg struct {
	Domain string `arg:"domain,required" help:"The domain."`
}

func nameServers(call *module.Call, args struct {
	domainArg
	Resolve bool `arg:"resolve" default:"true" help:"Return addresses in place of names."`
	server
}) (any, error) {
	names, err := args.ask(call.Context, args.Domain, dns.TypeNS)
	if err != nil || !args.Resolve {
		return names, err
	}
	var all []string
	for _, name := range names {
		addresses, err := args.ask(call.Context, name, dns.TypeA)
		if err != nil {
			return nil, err
		}
		all = append(all, addresses...)
	}
	return all, nil
}

func mailServers(call *module.Call, args struct {
	domainArg
	Resolve bool `arg:"resolve" help:"Return each server's first address in place of its name."`
	server
}) (any, error) {
	found, err := args.ask(call.Context, args.Domain, dns.TypeMX)
	var servers [][]string
	for _, record := range found {
		preference, name, _ := strings.Cut(record, " ")
		if args.Resolve {
			addresses, err := args.ask(call.Context, name, dns.TypeA)
			if len(addresses) == 0 {
				return nil, errors.Join(fmt.Errorf("the mail server %s has no address", name), err)
			}
			name = addresses[0]
		}
		servers = append(servers, []string{preference, name})
	}
	return servers, err
}

// SPF itself allows a record ten further look-ups.
const mostSPFLookups = 11

func senders(call *module.Call, args struct {
	domainArg
	Record string `arg:"record" default:"SPF" help:"Has no effect: SPF policies are read from TXT records."`
	server
}) (any, error) {
	var allowed []string
	for domains, asked := []string{args.Domain}, 0; asked < len(domains); asked++ {
		if asked == mostSPFLookups {
			return nil, fmt.Errorf("the SPF record of %s includes more than ten others", args.Domain)
		}
		texts, err := args.ask(call.Context, domains[asked], dns.TypeTXT)
		if err != nil {
			return nil, err
		}
		for _, term := range policyTerms(texts) {
			switch mechanism, rest, _ := strings.Cut(strings.Replace(strings.TrimLeft(term, "+~"), "redirect=",
				"include:", 1), ":"); mechanism {
			case "include":
				domains = append(domains, rest)
			case "ip4", "ip6":
				allowed = append(allowed, rest)
			}
		}
	}
	return allowed, nil
}

func policyTerms(texts []string) []string {
	for _, text := range texts {
		if terms, ok := strings.CutPrefix(strings.Trim(strings.ReplaceAll(text, `" "`, ""), `"`), "v=spf1 "); ok {
			return strings.Fields(terms)
		}
	}
	return nil
}

func checkIP(_ *module.Call, args struct {
	Text any `arg:"addr,required" alias:"ip_addr" help:"The text."`
}) (any, error) {
	_, addressErr := netip.ParseAddr(value.Str(args.Text))
	prefix, _ := netip.ParsePrefix(value.Str(args.Text))
	return addressErr == nil || prefix.Bits() > 0, nil
}

func parseHosts(_ *module.Call, args struct {
	Path string `arg:"hostsfile" default:"/etc/hosts" help:"The file."`
	Text string `arg:"hosts" help:"Text to read in place of the file."`
}) (any, error) {
	if args.Text == "" {
		data, err := os.ReadFile(args.Path)
		if err != nil {
			return nil, err
		}
		args.Text = string(data)
	}
	names := map[string][]string{}
	for _, entry := range netinfo.ParseHosts(args.Text) {
		names[entry.Address.String()] = append(names[entry.Address.String()], entry.Names...)
	}
	return names, nil
}
