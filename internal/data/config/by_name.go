package config

import "github.com/brine-sh/brine/internal/data/value"

// These declare the settings that code takes from opts by name, mostly because a job or a template may change them in
// its own copy. Their defaults are put into opts.

// sharedByName is read from opts by name, on a server and on an agent.
type sharedByName struct {
	_ struct{} `topic:"identity" by:"both"`

	Include        []any  `arg:"include" help:"More files to read, as paths or globs. A relative one starts at the folder of the file that names it."`
	DefaultInclude string `arg:"default_include" help:"The files that are read after the main one."`
	RootDir        string `arg:"root_dir" default:"/" help:"The folder under which brine keeps everything. To run as an ordinary user, set it to a folder of your own."`
	User           string `arg:"user" default:"root" unset:"whoever starts it" help:"The account to run as. Brine runs as that account or not at all."`
	Cachedir       string `arg:"cachedir" help:"The folder for what can be fetched again. If it is set, brine uses its subfolder 'brine', so that Salt can share it."`
	LogLevel       string `arg:"log_level" default:"warning" unset:"info; for a command, warning" help:"How much is logged to stderr: 'quiet', 'error', 'warning', 'info' or 'debug'."`
	LogFile        string `arg:"log_file" unset:"none" help:"A file to which the server or the agent logs, as well as to stderr."`

	_ struct{} `topic:"files" by:"both"`

	FileRoots         *value.Dict `arg:"file_roots" default:"{\"base\": [\"/srv/salt\", \"/srv/spm/salt\"]}" help:"The folders of the state tree, for each environment. The first that has a file wins."`
	FileserverBackend []any       `arg:"fileserver_backend" default:"[\"roots\"]" help:"Where the state tree comes from, in order: 'roots' for file_roots, and 'git' or 'gitfs' for gitfs_remotes."`
	GitfsRemotes      []any       `arg:"gitfs_remotes" help:"The git repositories of the state tree: URLs, each perhaps with a list of options under it. Branches and tags are environments."`
	BackupMode        string      `arg:"backup_mode" default:"" by:"agent" help:"With 'minion', the old content of a file that a state replaces is kept in the cache."`

	_ struct{} `topic:"states" by:"both"`

	Saltenv                string      `arg:"saltenv" alias:"environment" help:"The only environment that state runs use, unless a call names another."`
	LockSaltenv            bool        `arg:"lock_saltenv" default:"false" help:"Refuse a call that names another saltenv."`
	StateTop               string      `arg:"state_top" default:"top.sls" help:"The top file."`
	StateTopSaltenv        string      `arg:"state_top_saltenv" help:"The one environment whose top file is read."`
	TopFileMergingStrategy string      `arg:"top_file_merging_strategy" default:"merge" help:"How the top files of several environments are combined: 'merge', 'same' or merge_all."`
	EnvOrder               []any       `arg:"env_order" default:"[]" unset:"all" help:"The environments whose top files are read, in order."`
	DefaultTop             string      `arg:"default_top" default:"base" help:"For the strategy 'same': the environment whose top file serves one that has none."`
	MasterTops             *value.Dict `arg:"master_tops" help:"Other sources of an agent's states. ext_nodes names a command, which gets the agent's id and may take a minute. If a source fails, the highstate applies nothing."`
	MasterTopsFirst        bool        `arg:"master_tops_first" by:"agent" help:"Apply their states before those of the top file."`
	Nodegroups             *value.Dict `arg:"nodegroups" default:"{}" help:"Named targets: for each, a compound target or a list of ids."`
	Test                   bool        `arg:"test" default:"false" help:"Make every state run a dry run, unless its call says 'test=False'."`
	Failhard               bool        `arg:"failhard" default:"false" help:"End a run at the first state that fails."`
	StateAutoOrder         bool        `arg:"state_auto_order" default:"true" help:"Run states in the order in which they are written."`
	StateEvents            bool        `arg:"state_events" default:"false" help:"Fire an event as each state ends."`
	StateQueue             int         `arg:"state_queue" by:"agent" unset:"every run waits its turn" help:"Refuse a state run when so many are ahead of it."`
	StateMaxParallel       int         `arg:"state_max_parallel" by:"agent" unset:"no limit" help:"How many parallel states of one run are under way at once."`
	StateData              string      `arg:"state_data" by:"agent" help:"With 'terse', a run's result leaves out the states that were already right."`
	GlobalStateConditions  *value.Dict `arg:"global_state_conditions" by:"agent" help:"For '*', a module of states or one state function: compound targets, one of which the agent must match for those states to run."`

	_ struct{} `topic:"templates" by:"both"`

	Renderer           string      `arg:"renderer" default:"jinja|yaml" help:"The renderers of a file that names none in its first line."`
	JinjaEnv           *value.Dict `arg:"jinja_env" default:"{}" help:"Jinja's options for the templates of files: trim_blocks, lstrip_blocks, keep_trailing_newline, newline_sequence, line_statement_prefix, line_comment_prefix, block_start_string, block_end_string, variable_start_string, variable_end_string, comment_start_string and comment_end_string."`
	JinjaSLSEnv        *value.Dict `arg:"jinja_sls_env" default:"{}" help:"The same for SLS files."`
	JinjaTrimBlocks    bool        `arg:"jinja_trim_blocks" default:"false" help:"Turn trim_blocks on for both."`
	JinjaLstripBlocks  bool        `arg:"jinja_lstrip_blocks" default:"false" help:"Turn lstrip_blocks on for both."`
	AllowUndefined     bool        `arg:"allow_undefined" help:"Print an undefined name as nothing, where it would be an error."`
	RenderTimeout      int         `arg:"render_timeout" default:"60" help:"Whole seconds that one rendering may take, with the functions that it calls, which are then stopped."`
	RenderMaxSize      int         `arg:"render_max_size" default:"67108864" help:"The most bytes in a rendering's output, and in any one value (64 MiB). All the values that it builds may have eight times as many."`
	ObfuscateTemplates bool        `arg:"obfuscate_templates" by:"agent" help:"Leave the diffs of managed files out of results and plans."`
	GPGKeydir          string      `arg:"gpg_keydir" unset:"'gpgkeys' in the config folder" help:"The folder with the keys of the gpg renderer."`

	_ struct{} `topic:"pillar" by:"both"`

	PillarRoots                 *value.Dict `arg:"pillar_roots" default:"{\"base\": [\"/srv/pillar\", \"/srv/spm/pillar\"]}" help:"The folders of the pillar tree, for each environment."`
	Pillarenv                   string      `arg:"pillarenv" unset:"all" help:"The only environment whose pillar is compiled."`
	PillarenvFromSaltenv        bool        `arg:"pillarenv_from_saltenv" default:"false" help:"Take a run's saltenv for its pillarenv too."`
	PillarSourceMergingStrategy string      `arg:"pillar_source_merging_strategy" default:"smart" help:"'smart' and 'recurse' merge at every level. 'overwrite' replaces top-level keys, as does 'aggregate', but for what yamlex has tagged. 'none' reads only one environment's top file."`
	PillarMergeLists            bool        `arg:"pillar_merge_lists" default:"false" help:"Add to a list instead of replacing it."`
	PillarIncludesOverrideSLS   bool        `arg:"pillar_includes_override_sls" default:"false" help:"Let included files win over the file that includes them."`
	PillarOpts                  bool        `arg:"pillar_opts" default:"false" help:"Put the server's settings in each pillar, under 'master'. Passwords, keys and tokens are hidden, and the settings of hooks, notifications, Vault, git and external pillars left out."`
	PillarRaiseOnMissing        bool        `arg:"pillar_raise_on_missing" help:"Make pillar.get fail for a key that is missing and has no default."`
	PillarSafeRenderError       bool        `arg:"pillar_safe_render_error" default:"true" by:"server" help:"Tell an agent only which pillar file failed. The reason, which can quote a secret, goes to the server's log."`
	ExtPillar                   []any       `arg:"ext_pillar" default:"[]" help:"Other sources of pillar, in order: 'git', 'vault', 'stack', file_tree, cmd_json, cmd_yaml, or one in Python. If a source fails, the whole pillar does."`
	ExtPillarFirst              bool        `arg:"ext_pillar_first" help:"Read those sources first, so that pillar files can use them."`
	ExcludeExtPillar            []any       `arg:"exclude_ext_pillar" help:"The sources in ext_pillar to leave out."`
	GitPillarIncludes           bool        `arg:"git_pillar_includes" default:"true" help:"Let a git pillar include files of the other remotes in its environment."`
	DecryptPillar               []any       `arg:"decrypt_pillar" default:"[]" help:"Keys to decrypt after merging, such as 'secrets:db'."`
	DecryptPillarDelimiter      string      `arg:"decrypt_pillar_delimiter" default:":" help:"What separates the parts of such a key."`
	DecryptPillarDefault        string      `arg:"decrypt_pillar_default" default:"gpg" help:"The renderer that decrypts them, unless an entry names one."`
	DecryptPillarRenderers      []any       `arg:"decrypt_pillar_renderers" default:"[\"gpg\"]" help:"The renderers that may decrypt a pillar."`
	SecretPillar                []any       `arg:"secret_pillar" help:"Globs of more pillar keys, or paths, whose values are masked. Those that end in password, passwd, passphrase, secret, token, private_key, secret_key or api_key always are."`
	Vault                       *value.Dict `arg:"vault" topic:"sdb" help:"Where Vault is, and how to log in."`

	_ struct{} `topic:"forbidding" by:"both"`

	DisableModules        []any  `arg:"disable_modules" help:"Modules that are not available, by name ('cmd') or by Salt's file ('cmdmod'), or single functions."`
	WhitelistModules      []any  `arg:"whitelist_modules" help:"The only modules, or functions, that are available. List 'state' to apply states."`
	DisableStates         []any  `arg:"disable_states" help:"Modules of states that are not available."`
	WhitelistStateModules []any  `arg:"whitelist_state_modules" help:"The only modules of states, or single states, that are available."`
	RendererWhitelist     []any  `arg:"renderer_whitelist" default:"[]" help:"The only renderers that an SLS may name. As in Salt, this does not bind a state's 'template'."`
	RendererBlacklist     []any  `arg:"renderer_blacklist" default:"[]" help:"The renderers that an SLS may not name. A file that names one fails."`
	CmdWhitelistGlob      []any  `arg:"cmd_whitelist_glob" help:"Globs of the only commands that cmd may run. It can also be a grain or a pillar key."`
	CmdBlacklistGlob      []any  `arg:"cmd_blacklist_glob" help:"Globs of the commands that cmd may not run. It can also be a grain or a pillar key."`
	CmdSafe               bool   `arg:"cmd_safe" default:"true" help:"With False, cmd.run uses a shell in templates and module.run too, without python_shell."`
	UnsafeEventText       string `arg:"unsafe_event_text" unset:"the command is refused" help:"With 'warn', a command that holds an event's text unquoted is logged and run, as in Salt. Use it only to find the commands that need the filter 'quote'."`

	_ struct{} `topic:"python" by:"both"`

	ModuleDirs          []any       `arg:"module_dirs" default:"[]" help:"More folders of execution modules. Their subfolders, such as states or _states, count for the other kinds. Files in these settings' folders need no sync, and win over synced ones."`
	StatesDirs          []any       `arg:"states_dirs" help:"More folders of state modules."`
	GrainsDirs          []any       `arg:"grains_dirs" by:"agent" help:"More folders of grain modules."`
	BeaconsDirs         []any       `arg:"beacons_dirs" by:"agent" help:"More folders of beacons."`
	RunnerDirs          []any       `arg:"runner_dirs" by:"server" help:"More folders of runners."`
	PillarDirs          []any       `arg:"pillar_dirs" help:"More folders of pillar sources."`
	TopDirs             []any       `arg:"top_dirs" help:"More folders of sources for master_tops."`
	RenderDirs          []any       `arg:"render_dirs" help:"More folders of renderers."`
	SDBDirs             []any       `arg:"sdb_dirs" help:"More folders of sdb drivers."`
	SerializersDirs     []any       `arg:"serializers_dirs" help:"More folders of serializers."`
	EnginesDirs         []any       `arg:"engines_dirs" help:"More folders of engines."`
	ReturnerDirs        []any       `arg:"returner_dirs" help:"More folders of returners."`
	UtilsDirs           []any       `arg:"utils_dirs" default:"[]" help:"More folders of utilities."`
	ExtensionModules    string      `arg:"extension_modules" help:"A folder with modules, states and the like in it. Its files lose to synced ones, and a sync never writes there."`
	ExtmodWhitelist     *value.Dict `arg:"extmod_whitelist" help:"For each kind, such as modules, the only files that a sync copies."`
	ExtmodBlacklist     *value.Dict `arg:"extmod_blacklist" help:"For each kind, the files that a sync leaves out."`
	CleanDynamicModules bool        `arg:"clean_dynamic_modules" default:"true" help:"Have a sync remove the files that have left the tree."`
	DisableEngines      []any       `arg:"disable_engines" topic:"forbidding" help:"Files of engines that are never loaded, without .py."`
	DisableReturners    []any       `arg:"disable_returners" topic:"forbidding" help:"The same for returners."`
	DisableTops         []any       `arg:"disable_tops" topic:"forbidding" help:"The same for the sources of master_tops."`
	DisableUtils        []any       `arg:"disable_utils" topic:"forbidding" help:"The same for utilities."`
	Features            *value.Dict `arg:"features" help:"Salt's feature flags, for its own modules."`
	EventMatchType      string      `arg:"event_match_type" unset:"startswith" help:"How a listener in Python matches tags, such as fnmatch or regex."`

	_ struct{} `topic:"returners" by:"both"`

	Engines          []any `arg:"engines" help:"The engines to run, each with the keywords for its start. engine_module among those names the module, so that one can run twice."`
	ScheduleReturner []any `arg:"schedule_returner" help:"Returners for the runs of the schedule."`

	_ struct{} `topic:"output" by:"both"`

	Output       string `arg:"output" unset:"the one that fits the function" help:"The outputter, as for --out."`
	OutputIndent int    `arg:"output_indent" help:"The indentation, as for --out-indent."`
	Color        bool   `arg:"color" default:"true" help:"Use colour on a terminal."`
}

// agentByName is read from an agent's opts by name.
type agentByName struct {
	_ struct{} `topic:"states" by:"agent"`

	DisabledRequisites     []any       `arg:"disabled_requisites" default:"[]" help:"Kinds of requisite that have no effect, such as require."`
	AutoloadDynamicModules bool        `arg:"autoload_dynamic_modules" default:"true" topic:"python" help:"Sync the tree's Python before a highstate."`
	Beacons                *value.Dict `arg:"beacons" default:"{}" topic:"beacons" help:"The beacons to run, by name, each with a list of options. An agent adds those of its pillar. Beside them, 'enabled: False' turns all off."`
	MineFunctions          *value.Dict `arg:"mine_functions" topic:"mine" help:"The functions whose results the agent puts in the mine, with their arguments. It adds those of its pillar. In an entry, mine_function names the function, and allow_tgt who may read it."`
	Return                 []any       `arg:"return" topic:"returners" help:"Returners for every job but those of the schedule."`

	_ struct{} `topic:"modules" by:"agent"`

	ShutdownCommand       string      `arg:"shutdown_command" unset:"shutdown" help:"The program that reboots or stops the machine. It gets shutdown's arguments."`
	AliasesFile           string      `arg:"aliases.file" unset:"/etc/aliases" help:"The file of mail aliases."`
	HostsFile             string      `arg:"hosts.file" unset:"/etc/hosts" help:"The file of the host states. It can also be a grain or a pillar key."`
	VenvBin               string      `arg:"venv_bin" unset:"virtualenv, or else Python's venv" help:"The program that makes virtual environments."`
	IptablesSaveFilters   []any       `arg:"iptables.save_filters" help:"Regular expressions of the lines to leave out when rules are saved. It can also be a grain or a pillar key."`
	DockerURL             string      `arg:"docker.url" unset:"DOCKER_HOST, or else /var/run/docker.sock" help:"Docker's address; TLS and SSH ones are refused. It can also be a grain or a pillar key."`
	DockerRegistries      *value.Dict `arg:"docker-registries" unset:"from '~/.docker/config.json'" help:"A username and a password for each registry. Any setting or pillar key that ends in this name counts."`
	PostgresHost          string      `arg:"postgres.host" unset:"the local socket" help:"The server of the postgres states. This and the next five can also be grains or pillar keys."`
	PostgresPort          string      `arg:"postgres.port" help:"Its port."`
	PostgresUser          string      `arg:"postgres.user" help:"The role to log in as."`
	PostgresPass          string      `arg:"postgres.pass" help:"That role's password."`
	PostgresMaintenanceDB string      `arg:"postgres.maintenance_db" unset:"postgres" help:"The database to connect to."`
	PostgresBinsDir       string      `arg:"postgres.bins_dir" help:"The folder with initdb, for postgres_initdb."`
	SaltCall              string      `arg:"salt_call" unset:"on PATH, or in its usual places" help:"Salt's own salt-call, for 'brine compare'."`
	SaltConfigDir         string      `arg:"salt_config_dir" unset:"etc/salt under root_dir" help:"The config folder of that Salt."`
}

// serverByName is read from a server's opts by name.
type serverByName struct {
	_ struct{} `topic:"reactor" by:"server"`

	Reactor              []any       `arg:"reactor" default:"[]" help:"A list of mappings from a tag's glob to the files that react to it, or the path of a YAML file that holds this list."`
	RunnerQueue          *value.Dict `arg:"runner_queue" help:"Under 'queue', the queue of queue.insert_runner and queue.process_runner ('runners' unless set). Under 'backend', 'sqlite' or 'pgjsonb'; both mean the server's database."`
	EnginesOnEveryServer []any       `arg:"engines_on_every_server" topic:"returners" help:"The engines that run on each server, such as one that listens on a port. Any other runs on one server at a time."`

	_ struct{} `topic:"output" by:"server"`

	ShowJID     bool `arg:"show_jid" default:"false" help:"Print each job's id."`
	ShowTimeout bool `arg:"show_timeout" default:"true" help:"List the agents that did not return."`
	CLISummary  bool `arg:"cli_summary" default:"false" help:"End with a count of the agents that returned and failed."`
}
