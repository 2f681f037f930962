package replay

import (
	"strings"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/fetch"
	"github.com/brine-sh/brine/internal/lang/module"
)

// Place is the kind of machine on which files are rendered.
type Place int

// An agent's templates may look at their host. A pillar's may not look at the server.
const (
	OnAgent Place = iota
	OnServer
)

// These declare, by module, the built-in functions that have no effect.
var (
	computing = map[string]string{
		"config":   "backup_mode dot_vals get items manage_mode merge option valid_fileproto values",
		"cp":       "envs list_master list_master_dirs list_master_symlinks list_states",
		"defaults": "deepcopy get merge update",
		"dig":      "check_ip",
		"file":     "apply_template_on_contents basename dirname join normpath pardir",
		"grains":   "equals filter_by get has_value item items ls",
		"hashutil": "base64_b64decode base64_b64encode base64_decodestring base64_encodestring digest github_signature " +
			"hmac_compute hmac_signature md5_digest sha256_digest sha512_digest",
		"log":     "critical debug error exception info warning",
		"match":   "compound filter_by glob grain grain_pcre ifelse ipcidr list pcre pillar pillar_pcre search_by",
		"network": "calc_net convert_cidr ip_in_subnet iphexval is_loopback is_private reverse_ip",
		"pillar":  "filter_by get item items keys ls obfuscate raw",
		"random":  "hash str_encode",
		"sdb":     "get",
		"slsutil": "banner boolstr deserialize dir_exists file_exists findup merge merge_all path_exists serialize update",
		"test":    "arg assertion echo exception false ping raise_exception true version",
		"vault":   "list_secrets read_secret",
	}
	// fetching ones also take a URL, to ask for which can be an effect, and a path on the machine.
	fetching = map[string]string{
		"cp": "get_file_str hash_file stat_file", "jinja": "import_json import_yaml load_map", "slsutil": "renderer",
	}
	looking = map[string]string{
		"cmd":     "has_exec which which_bin",
		"dig":     "A AAAA CNAME MX NS PTR SPF TXT",
		"disk":    "inodeusage percent usage",
		"dnsutil": "A AAAA",
		"environ": "get has_value item items",
		"file": "access contains directory_exists file_exists get_gid get_group get_hash get_mode get_sum get_uid " +
			"get_user gid_to_group group_to_gid is_link lstat path_exists_glob read readdir readlink search stats " +
			"uid_to_user user_to_uid",
		"group": "getent info",
		"mine":  "get",
		"network": "default_route get_fqdn get_hostname hw_addr in_subnet interface interface_ip interfaces ip_addrs " +
			"ip_addrs6 ip_networks ip_networks6 routes subnets subnets6",
		"pkg":      "list_pkgs version version_cmp",
		"service":  "available disabled enabled missing status",
		"timezone": "get_offset get_zone get_zonecode",
		"user":     "getent info list_groups list_users primary_group",
	}
)

// isHarmless tells whether a call is declared to have no effect. Python that takes such a name is not.
func (p Place) isHarmless(function *module.Function, args []any, kwargs *value.Dict) bool {
	owner, name, _ := strings.Cut(function.Name, ".")
	in := func(table map[string]string) bool {
		for listed := range strings.SplitSeq(table[owner], " ") {
			if listed == name {
				return true
			}
		}
		return false
	}
	switch {
	case function.Signature == nil:
		return false
	case in(fetching):
		path := kwargs.Get("path")
		if len(args) > 0 {
			path = args[0]
		}
		source, err := fetch.Parse(value.Str(path), "")
		// An import's path is in the tree.
		isLocal := source.Kind == fetch.Local && value.Truth(path) && owner != "jinja"
		return err == nil && source.Kind != fetch.Remote && (p == OnAgent || !isLocal)
	}
	return in(computing) || p == OnAgent && in(looking)
}
