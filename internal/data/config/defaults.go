package config

import (
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/value"
)

// These are the rest of Salt 3006's defaults that templates and functions read from opts.
const (
	sharedDefaults = `{
"interface": "0.0.0.0", "transport": "zeromq", "ipv6": null, "hash_type": "sha256", "open_mode": false, "schedule": {},
"fileserver_followsymlinks": true, "fileserver_ignoresymlinks": false, "file_ignore_regex": [], "file_ignore_glob": [],
"saltenv": null, "pillarenv": null, "state_top_saltenv": null, "state_aggregate": false,
"state_verbose": true, "state_output": "full", "state_output_diff": false, "state_output_profile": true
}`
	agentDefaults = `{
"master": "salt", "master_port": 4506, "master_type": "str", "master_finger": "", "acceptance_wait_time": 10,
"file_client": "remote", "local": false, "startup_states": "", "sls_list": [], "top_file": "",
"start_event_grains": [], "grains": {}, "grains_deep_merge": false, "grains_refresh_every": 0, "providers": {},
"mine_enabled": true, "mine_interval": 60, "loop_interval": 1,
"states_dirs": [], "grains_dirs": [], "disable_modules": [], "whitelist_modules": [],
"minion_id_caching": true, "minion_id_lowercase": false, "minion_id_remove_domain": false, "multiprocessing": true,
"enable_fqdns_grains": false, "default_include": "minion.d/*.conf"
}`
	serverDefaults = `{
"ret_port": 4506, "publish_port": 4505, "timeout": 5, "gather_job_timeout": 10, "worker_threads": 5,
"file_client": "local", "local": true, "auto_accept": false, "external_auth": {}, "token_expire": 43200, "peer": {},
"runner_dirs": [], "minion_data_cache": true, "default_include": "master.d/*.conf"
}`
)

func defaults(role Role) *value.Dict {
	own, declared := agentDefaults, decl.For[agentByName]
	if role == Server {
		own, declared = serverDefaults, decl.For[serverByName]
	}
	opts := value.NewDict()
	for _, param := range slices.Concat(decl.For[sharedByName]().Params, declared().Params) {
		if param.Default != nil {
			opts.Set(param.Name, value.Copy(param.Default))
		}
	}
	for _, text := range []string{sharedDefaults, own} {
		parsed, err := value.FromJSON([]byte(text))
		if err != nil {
			panic(err)
		}
		opts.Update(parsed.(*value.Dict))
	}
	return opts
}

// apply lays the given settings over the defaults, and fills in those that follow from others.
func (c *Config) apply(given *value.Dict) error {
	c.Opts = defaults(c.Role)
	c.fromEnvironment(given, given)
	for key, item := range given.All() {
		if item == nil && c.Opts.Get(key) != nil {
			// A setting whose lines were all commented out.
			delete(c.where, value.Str(key))
			continue
		}
		if c.Opts.GetDict(key) != nil && given.GetDict(key) == nil && value.Truth(item) && !mayBeList(key) {
			return fmt.Errorf("%s: '%s' must be a mapping, not a %s", c.Where(value.Str(key)), key, value.TypeName(item))
		}
		c.Opts.Set(key, item)
	}
	if c.Opts.Get("saltenv") == nil && given.Has("environment") {
		c.Opts.Set("saltenv", given.Get("environment"))
	}
	c.Opts.Set("hash_type", strings.ToLower(value.Str(c.Opts.Get("hash_type"))))
	if features := c.Opts.GetDict("features").Clone(); FollowsSalt3008(c.Opts) && !features.Has("x509_v2") {
		features.Set("x509_v2", true)
		c.Opts.Set("features", features)
	}
	c.Opts.Set("__role", string(c.Role))
	c.Opts.Set("conf_file", c.mainFile())
	c.Opts.Set("config_dir", c.Dir)
	if err := c.placePaths(); err != nil {
		return err
	}
	if err := c.takeJoinToken(); err != nil {
		return err
	}
	if err := c.chooseID(); err != nil {
		return err
	}
	c.classSettings()
	return nil
}

// mayBeList names the mappings that Salt also takes as a list of mappings.
func mayBeList(key any) bool {
	return key == "nodegroups"
}

// placePaths puts each of Salt's path settings under root_dir.
func (c *Config) placePaths() error {
	settings, err := Read[struct {
		Root string `arg:"root_dir"`
	}](c)
	if err != nil {
		return err
	}
	if c.root, err = filepath.Abs(settings.Root); err != nil {
		return err
	}
	c.Opts.Set("root_dir", c.root)
	cache := filepath.Join("/var/cache/brine", c.Role.folder())
	for _, path := range []struct{ key, usual string }{
		{"cachedir", cache},
		{"extension_modules", filepath.Join(cache, "extmods")},
		{"pki_dir", filepath.Join("/etc/salt/pki", string(c.Role))},
		{"sock_dir", "/var/run/brine"},
		{"log_file", filepath.Join("/var/log/salt", string(c.Role))},
	} {
		switch given := c.Opts.GetString(path.key); {
		case given == "":
			delete(c.where, path.key)
			c.Opts.Set(path.key, filepath.Join(c.root, path.usual))
		case !strings.Contains(given, "://"):
			c.Opts.Set(path.key, c.Path(given))
		}
	}
	return nil
}

// FollowsSalt3008 tells whether the setting saltversion asks for Salt 3008 or later, where that differs from 3006.
func FollowsSalt3008(opts *value.Dict) bool {
	major, _, _ := strings.Cut(value.Str(opts.Get("saltversion")), ".")
	number, _ := strconv.Atoi(major)
	return number >= 3008
}
