package ssh

import (
	"github.com/brine-sh/brine/internal/decl"
	"github.com/brine-sh/brine/internal/module"
	"github.com/brine-sh/brine/internal/state"
)

// States returns the ssh_auth and ssh_known_hosts states.
func States() []*state.Function {
	return []*state.Function{
		state.Declare(decl.Doc{Name: "ssh_auth.present", Summary: "Let a key log in as a user.", Example: "{user: fred, source: 'salt://keys/fred.pub'}"}, authPresent),
		state.Declare(decl.Doc{Name: "ssh_auth.absent", Summary: "Keep a key from logging in as a user.", Example: "{user: fred, source: 'salt://keys/old.pub'}"}, authAbsent),
		state.Declare(decl.Doc{Name: "ssh_auth.manage", Summary: "Let these keys, and no others, log in as a user.", Example: "{user: fred, ssh_keys: [ssh-ed25519 AAAAC3Nz laptop]}"}, authManage),
		state.Declare(decl.Doc{Name: "ssh_known_hosts.present", Summary: "Record a host's key.", Example: "{name: git.example.com, enc: ssh-ed25519, key: AAAAC3Nz}"}, knownPresent),
		state.Declare(decl.Doc{Name: "ssh_known_hosts.absent", Summary: "Forget a host's keys.", Example: "{name: git.example.com, user: fred}"}, knownAbsent),
	}
}

// Functions returns the ssh functions.
func Functions() []*module.Function {
	return []*module.Function{
		module.Declare(decl.Doc{Name: "ssh.auth_keys", Summary: "Describe the keys that may log in as a user.", Example: "{user: fred}"}, listAuthorized),
		module.Declare(decl.Doc{Name: "ssh.set_auth_key", Summary: "Let a key log in as a user, and return new, replace or no change.", Example: "{user: fred, key: AAAAC3Nz, enc: ed25519}"}, setAuthorized),
		module.Declare(decl.Doc{Name: "ssh.rm_auth_key", Summary: "Keep a key from logging in as a user.", Example: "{user: fred, key: AAAAC3Nz}"}, removeAuthorized),
		module.Declare(decl.Doc{Name: "ssh.get_known_host_entries", Summary: "Describe a host's recorded keys, or return None.", Example: "{user: fred, hostname: git.example.com}"}, listKnown),
	}
}
