package config

import (
	"crypto/fips140"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/data/value"
)

// Refusal returns why nothing may run under this configuration, or nil. It stops a server, an agent and salt-call.
func (c *Config) Refusal() error {
	if len(c.Refusals) == 0 {
		return nil
	}
	return errors.New(strings.Join(c.Refusals, "\n"))
}

// classSettings finds the given settings that would change what Salt does, and do nothing here.
func (c *Config) classSettings() {
	for key, item := range c.Opts.All() {
		name := value.Str(key)
		if !c.IsSet(name) {
			continue
		}
		for _, r := range saltSettings {
			// These two classes have no globs, which spares every command line the matching.
			if r.class != refused && r.class != ignored || !slices.Contains(strings.Fields(r.names), name) {
				continue
			}
			switch {
			case r.matters == nil && !value.Truth(item), r.matters != nil && !r.matters(c, item):
			case r.class == ignored:
				c.warn("%s: '%s' is not supported, and is ignored: %s", c.Where(name), name, r.advice)
			default:
				refusal := fmt.Sprintf("%s: '%s' cannot be honoured, so brine does not start: %s",
					c.Where(name), name, r.advice)
				c.Refusals = append(c.Refusals, refusal)
			}
		}
	}
}

// isEmpty is also true of a mapping or a list that holds only empty values.
func isEmpty(item any) bool {
	inner, isContainer := value.AsSlice(item)
	if dict, ok := item.(*value.Dict); ok {
		inner, isContainer = dict.Values(), true
	}
	if !isContainer {
		return !value.Truth(item)
	}
	return !slices.ContainsFunc(inner, func(each any) bool { return !isEmpty(each) })
}

// condition tells whether a setting's value matters.
type condition func(c *Config, item any) bool

func both(a, b condition) condition {
	return func(c *Config, item any) bool { return a(c, item) && b(c, item) }
}

// beyond holds for a name, or a list with one, that is not among the harmless ones.
func beyond(harmless ...string) condition {
	return func(_ *Config, item any) bool {
		return !isEmpty(item) && slices.ContainsFunc(value.Strings(item), func(name string) bool {
			return !slices.Contains(harmless, name)
		})
	}
}

// among holds for a list with one of the names.
func among(names ...string) condition {
	return func(_ *Config, item any) bool {
		return slices.ContainsFunc(value.Strings(item), func(name string) bool { return slices.Contains(names, name) })
	}
}

func onServer(c *Config, item any) bool { return c.Role == Server && !isEmpty(item) }
func onAgent(c *Config, item any) bool  { return c.Role == Agent && !isEmpty(item) }
func isOff(_ *Config, item any) bool    { return item == false }

func isPositive(_ *Config, item any) bool {
	number, _ := item.(int)
	return number > 0
}

// servesFiles holds on a server, and on an agent with no other source of files.
func servesFiles(c *Config, item any) bool {
	return value.Truth(item) && (c.Role == Server || c.Opts.GetString("file_client") == "local")
}

// usesServer holds on an agent that takes its files from a server.
func usesServer(c *Config, item any) bool { return value.Truth(item) && !servesFiles(c, item) }

// choosesRefs holds for refspecs other than Salt's own two, which fetch all branches and tags.
func choosesRefs(_ *Config, item any) bool {
	return !IsDefaultRefspecs(item)
}

// IsDefaultRefspecs tells whether a git remote's refspecs are unset, or fetch what brine fetches.
func IsDefaultRefspecs(item any) bool {
	given := slices.Sorted(slices.Values(value.Strings(item)))
	return len(given) == 0 ||
		slices.Equal(given, []string{"+refs/heads/*:refs/remotes/origin/*", "+refs/tags/*:refs/tags/*"})
}

func namesOtherProviders(c *Config, item any) bool {
	own := map[string][]string{
		"pkg": {"aptpkg", "yumpkg"}, "service": {"systemd", "systemd_service"}, "user": {"useradd"},
		"group": {"groupadd"}, "shadow": {"linux_shadow"}, "sysctl": {"linux_sysctl"}, "cmd": {"cmdmod"},
	}
	providers, _ := item.(*value.Dict)
	for name, file := range providers.All() {
		if beyond(own[value.Str(name)]...)(c, file) {
			return true
		}
	}
	return false
}

// guessesID holds where Salt would call the function: with no id in the settings or in minion_id.
func guessesID(c *Config, item any) bool {
	return c.Role == Agent && value.Truth(item) && c.idFromHostName
}

// trustsFirstServer holds for an agent that has nothing to tell its server by, and so pins the first that answers.
func trustsFirstServer(c *Config, item any) bool {
	for _, name := range []string{"server_finger", "master_finger", "server_ca"} {
		if value.Truth(c.Opts.Get(name)) {
			return false
		}
	}
	if c.JoinToken.Finger != "" {
		return false
	}
	_, err := os.Stat(filepath.Join(c.Opts.GetString("pki_dir"), "minion_master.pub"))
	return onAgent(c, item) && c.Opts.GetString("file_client") != "local" && errors.Is(err, os.ErrNotExist)
}

// requiresCertificates does not hold for ZeroMQ, on which Salt has no TLS.
func requiresCertificates(c *Config, item any) bool {
	options, _ := item.(*value.Dict)
	return c.Opts.GetString("transport") != "zeromq" && options.GetString("cert_reqs") == "CERT_REQUIRED"
}

func outsideFIPS(_ *Config, item any) bool { return value.Truth(item) && !fips140.Enabled() }

func namesOtherUser(c *Config, item any) bool {
	return onAgent(c, item) && value.Str(item) != c.Opts.GetString("user")
}

// lacksCherryPy holds where the API would listen on every address, whatever another of Salt's web servers was told.
func lacksCherryPy(c *Config, item any) bool { return onServer(c, item) && !c.IsSet("rest_cherrypy") }
