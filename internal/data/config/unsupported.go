package config

import (
	"slices"

	"github.com/brine-sh/brine/internal/data/value"
)

// warnOfUnsupported names each setting that would change what Salt does, and does nothing here.
func (c *Config) warnOfUnsupported() {
	for key, item := range c.Opts.All() {
		name := value.Str(key)
		if !c.IsSet(name) || !value.Truth(item) || isSaltsDefault(name, item) {
			continue
		}
		if reason := unsupported(name); reason != "" {
			c.warn("%s: '%s' is not supported, and is ignored: %s", c.Where(name), name, reason)
		}
	}
}

func isSaltsDefault(name string, item any) bool {
	switch name {
	case "user":
		return item == "root"
	case "master_type":
		return item == "str" || item == "failover" || item == "disable"
	case "master_job_cache":
		return item == "local_cache"
	case "cache", "eauth_tokens":
		return item == "localfs"
	case "process_count_max":
		return item == -1
	case "fileserver_backend":
		return !slices.ContainsFunc(value.Strings(item), func(backend string) bool {
			return backend != "roots" && backend != "git" && backend != "gitfs"
		})
	}
	return false
}

// unsupported returns what happens in place of a setting, or "" if brine honours it or it has no meaning here.
func unsupported(name string) string {
	switch name {
	case "user", "sudo_user":
		return "brine runs as the user who starts it"
	case "syndic_master", "order_masters":
		return "there are no syndics; several servers can share one database"
	case "engines":
		return "engines do not run"
	case "return", "event_return", "ext_job_cache", "master_job_cache":
		return "there are no returners; jobs and events are kept in Postgres"
	case "cache", "eauth_tokens":
		return "this data is kept in Postgres"
	case "fileserver_backend":
		return "only file_roots and git remotes are served"
	case "master_tops":
		return "only top files assign states"
	case "master_type":
		return "the agent connects to the servers that 'master' names"
	case "id_function":
		return "set 'id', or write it to minion_id"
	case "publisher_acl", "publisher_acl_blacklist", "client_acl", "sudo_acl":
		return "only the server's own user may use its socket; others log in through external_auth"
	case "eauth_acl_module":
		return "permissions come from external_auth alone"
	case "open_mode":
		return "keys are always checked"
	case "master_sign_pubkey", "verify_master_pubkey_sign":
		return "agents pin the server's TLS key"
	case "file_recv":
		return "agents cannot push files to the server"
	case "disable_modules", "whitelist_modules":
		return "every built-in function is available"
	case "renderer_whitelist", "renderer_blacklist":
		return "every renderer is available"
	case "state_aggregate":
		return "states run one by one"
	case "snapper_states":
		return "no snapshots are taken"
	case "process_count_max":
		return "state runs wait their turn, and other jobs overlap without limit"
	case "max_minions":
		return "every accepted agent may connect"
	case "source_address", "source_interface_name":
		return "the system chooses the address from which the agent connects"
	case "discovery":
		return "name the server in 'master'"
	case "append_minionid_config_dirs":
		return "give each agent a root_dir of its own"
	case "outputter_dirs", "returner_dirs", "render_dirs":
		return "custom code of this kind is not loaded"
	case "rest_tornado", "rest_wsgi":
		return "the API listens where rest_cherrypy says"
	}
	return ""
}
