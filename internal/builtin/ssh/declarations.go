package ssh

import (
	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/host/state"
	"github.com/brine-sh/brine/internal/lang/module"
)

// States returns the ssh_auth and ssh_known_hosts states.
func States() []*state.Function {
	return []*state.Function{
		state.Declare(decl.Doc{
			Name: "ssh_auth.present", Summary: "Let a key log in as a user. A user's symbolic link to someone else's " +
				"file is refused.",
			Example: "{user: fred, source: 'salt://keys/fred.pub'}",
		}, authPresent),
		state.Declare(decl.Doc{
			Name: "ssh_auth.absent", Summary: "Keep a key from logging in as a user.",
			Example: "{user: fred, source: 'salt://keys/old.pub'}",
		}, authAbsent),
		state.Declare(decl.Doc{
			Name: "ssh_auth.manage", Summary: "Let these keys, and no others, log in as a user.",
			Example: "{user: fred, ssh_keys: [ssh-ed25519 AAAAC3Nz laptop]}",
		}, authManage),
		state.Declare(decl.Doc{
			Name: "ssh_known_hosts.present", Summary: "Record a host's key. With neither key nor fingerprint, a " +
				"recorded key is kept, where Salt takes whatever the host now answers. A key that is not base64 is " +
				"refused, as is a user's symbolic link to someone else's file.",
			Example: "{name: git.example.com, enc: ssh-ed25519, key: AAAAC3Nz}",
		}, knownPresent),
		state.Declare(decl.Doc{
			Name: "ssh_known_hosts.absent", Summary: "Forget a host's keys.",
			Example: "{name: git.example.com, user: fred}",
		}, knownAbsent),
	}
}

// Functions returns the ssh functions.
func Functions() []*module.Function {
	const listed, host = "{user: fred, source: 'salt://keys/fred.pub'}", "{user: fred, hostname: git.example.com}"
	return []*module.Function{
		module.Declare(decl.Doc{
			Name: "ssh.auth_keys", Summary: "Describe the keys that may log in as a user.", Example: "{user: fred}",
		}, listAuthorized),
		module.Declare(decl.Doc{
			Name: "ssh.set_auth_key", Summary: "Let a key log in as a user, and return new, replace or no change.",
			Example: "{user: fred, key: AAAAC3Nz, enc: ed25519}",
		}, setAuthorized[oneKeyArgs]).
			Order("user,key,enc,comment,options,config,cache_keys,fingerprint_hash_type"),
		module.Declare(decl.Doc{
			Name: "ssh.rm_auth_key", Summary: "Keep a key from logging in as a user.",
			Example: "{user: fred, key: AAAAC3Nz}",
		}, removeAuthorized),
		module.Declare(decl.Doc{
			Name: "ssh.get_known_host_entries", Summary: "Describe a host's recorded keys, or return None.", Example: host,
		}, listKnown),
		module.Declare(decl.Doc{
			Name:    "ssh.check_key",
			Summary: "Say what a key needs in order to log in as described: add, update or exists.",
			Example: "{user: fred, key: AAAAC3Nz, enc: ed25519}",
		}, checkAuthorized).
			Order("user,key,enc,comment,options,config,cache_keys,fingerprint_hash_type"),
		module.Declare(decl.Doc{
			Name: "ssh.check_key_file", Summary: "Say what each key of a file needs: add, update or exists.",
			Example: listed,
		}, checkListed).
			Order("user,source,config,saltenv,fingerprint_hash_type"),
		module.Declare(decl.Doc{
			Name:    "ssh.set_auth_key_from_file",
			Summary: "Let a file's keys log in as a user, and return new, replace or no change.", Example: listed,
		}, setAuthorized[keySourceArgs]).
			Order("user,source,config,saltenv,fingerprint_hash_type"),
		module.Declare(decl.Doc{
			Name: "ssh.rm_auth_key_from_file", Summary: "Keep a file's keys from logging in as a user.", Example: listed,
		}, removeListed).
			Order("user,source,config,saltenv,fingerprint_hash_type"),
		module.Declare(decl.Doc{
			Name: "ssh.check_known_host", Summary: "Say what a host's record needs: add, update or exists.", Example: host,
		}, checkKnown),
		module.Declare(decl.Doc{Name: "ssh.set_known_host", Summary: "Record a host's key.", Example: host}, setKnown),
		module.Declare(decl.Doc{Name: "ssh.rm_known_host", Summary: "Forget a host's keys.", Example: host}, removeKnown),
		module.Declare(decl.Doc{
			Name: "ssh.recv_known_host_entries", Summary: "Ask a host for its keys.",
			Example: "{hostname: git.example.com}",
		}, receiveKnown),
		module.Declare(decl.Doc{
			Name: "ssh.hash_known_hosts", Summary: "Hash every name in a file of known hosts.", Example: "{user: fred}",
		}, hashKnown),
		module.Declare(decl.Doc{
			Name: "ssh.key_is_encrypted", Summary: "Tell whether a private key needs a passphrase.",
			Example: "{key: /root/.ssh/id_ed25519}",
		}, isEncrypted),
		module.Declare(decl.Doc{
			Name: "ssh.host_keys", Summary: "Return this machine's host keys, by type.", Example: "{private: false}",
		}, hostKeys),
		module.Declare(decl.Doc{
			Name: "ssh.user_keys", Summary: "Return users' own keys.", Example: "{user: fred, prvfile: false}",
		}, userKeys),
	}
}
