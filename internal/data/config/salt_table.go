package config

import "strings"

// class says what brine does with one of Salt's settings.
type class string

const (
	// honoured settings do what they do in Salt.
	honoured class = "honoured"
	// meaningless settings tune a part of Salt that brine does not have, or ask for what brine always does.
	meaningless class = "meaningless"
	// ignored settings would add something that brine lacks. They forbid nothing, so the start only logs them.
	ignored class = "ignored"
	// refused settings forbid something or decide what is applied, and are not honoured. They stop the start.
	refused class = "refused"
)

// row classes settings.
type row struct {
	class class
	// names are separated by spaces, and may be globs. A key under rest_cherrypy follows that name and a colon.
	names string
	// matters tells whether Salt would act on a value in this role. If it is nil, any value that is not empty matters.
	matters condition
	// advice says what happens instead, or what to change.
	advice string
}

// SaltRow is a row of the table of Salt's settings, for the reference.
type SaltRow struct {
	Class, Advice string
	Names         []string
}

// SaltTable returns the rows in order.
func SaltTable() (rows []SaltRow) {
	for _, r := range saltSettings {
		rows = append(rows, SaltRow{string(r.class), r.advice, strings.Fields(r.names)})
	}
	return rows
}

// saltSettings classes every master and minion setting of Salt 3006 to 3008. The first row that names one counts.
var saltSettings = []row{
	{refused, "fileserver_backend", both(servesFiles, beyond("roots", "git", "gitfs")),
		"only roots and gitfs are served: move the other backends' files to file_roots or git, and remove their names"},
	{refused, "gitfs_refspecs git_pillar_refspecs", both(servesFiles, choosesRefs),
		"all branches and tags are fetched, and nothing else: remove it, and choose with gitfs_saltenv_whitelist"},
	{refused, "external_nodes", servesFiles, "give the command as ext_nodes under master_tops, and remove it"},
	{refused, "pass_to_ext_pillars", onAgent, "external pillars get no settings of an agent: send these as grains"},
	{refused, "providers", namesOtherProviders,
		"the host decides which module serves a name: remove it, or put a module of that name in _modules"},
	{refused, "id_function", guessesID, "set 'id', or write the id to minion_id"},
	{refused, "master_type", both(onAgent, beyond("str", "failover", "distributed", "disable")),
		"list the servers in 'master', and remove it"},
	{refused, "verify_master_pubkey_sign", trustsFirstServer,
		"set 'server_finger' to what `brine key -F` prints on the server, or set 'server_ca'"},
	{refused, "ssl", requiresCertificates, "agents prove themselves by accepted keys, not certificates: remove it"},
	{refused, "fips_mode", outsideFIPS, "start brine with GODEBUG=fips140=on in its environment, or remove it"},
	{refused, "sudo_user", namesOtherUser, "name that account in 'user', and remove it"},
	{refused, "module_executors", both(onAgent, beyond("direct_call", "splay")),
		"functions are called directly: remove it, and name an account in 'user' if they need one"},
	{refused, "client_acl_blacklist", onServer, "rename it to publisher_acl_blacklist"},
	{refused, "eauth_acl_module", onServer, "write the rules into external_auth, and remove it"},
	{refused, "netapi_disable_clients", onServer, "list the others in netapi_enable_clients, and remove it"},
	{refused, "rest_tornado rest_wsgi", lacksCherryPy, "move the API's address, port and certificate to rest_cherrypy"},
	{refused, "batch_safe_limit", onServer, "no call is batched unless it asks: pass --batch-size, and remove it"},
	{refused, "disable_grains", among("core", "extra", "disks"),
		"built-in grains go by their own names: list those in grains_blacklist, or set skip_grains"},
	{refused, "disable_runners disable_wheels disable_auths", onServer,
		"leave these out of external_auth, and remove it"},
	{refused, "disable_beacons disable_pillars disable_renders disable_sdbs disable_fileservers disable_matchers " +
		"disable_serializers", nil, "take these out of the settings and trees that use them, and remove it"},

	{ignored, "syndic_master", beyond("masterofmasters"), noSyndics},
	{ignored, "order_masters", nil, noSyndics},
	{ignored, "job_cache minion_data_cache runner_returns", isOff, "jobs, for keep_jobs_seconds, and grains are stored"},
	{ignored, "cache eauth_tokens", beyond("localfs"), "this data is kept in Postgres"},
	{ignored, "client_acl", nil, "rename it to publisher_acl"},
	{ignored, "local", usesServer, "set 'file_client: local' to work without a server"},
	{ignored, "open_mode", nil, "keys are always checked"},
	{ignored, "master_sign_pubkey", nil, "agents pin the server's TLS key"},
	{ignored, "enable_ssh_minions resources", nil, "only agents are managed"},
	{ignored, "state_aggregate", nil, "states run one by one"},
	{ignored, "snapper_states", nil, "no snapshots are taken"},
	{ignored, "modules_max_memory", isPositive, "the memory of Python's imports has no limit"},
	{ignored, "metadata_server_grains iscsi_grains nvme_grains fibre_channel_grains", nil,
		"these grains are not gathered"},
	{ignored, "source_address source_interface_name", nil, "the system chooses the address from which the agent connects"},
	{ignored, "discovery", nil, "name the server in 'master'"},
	{ignored, "append_minionid_config_dirs", nil, "give each agent a root_dir of its own"},
	{ignored, "outputter_dirs cython_enable enable_zip_modules", nil,
		"custom code of this kind is not loaded"},
	{ignored, "gitfs_proxy git_pillar_proxy", nil, "git takes its proxy from its own settings"},
	{ignored, "tracing metrics", nil, "there is no OpenTelemetry; see `brine trace` and /metrics"},

	{class: honoured, names: `
		include default_include root_dir user cachedir pki_dir extension_modules log_file log_level features
		id append_domain minion_id_caching minion_id_lowercase minion_id_remove_domain
		master master_port master_finger master_shuffle random_master interface ret_port timeout
		auto_accept autosign_file autoreject_file autosign_grains autosign_grains_dir autosign_timeout
		permissive_pki_access max_minions auth_events presence_events enable_legacy_startup_events loop_interval
		external_auth permissive_acl token_expire token_expire_user_override netapi_enable_clients rest_timeout
		publisher_acl publisher_acl_blacklist sudo_acl file_recv file_recv_max_size
		peer peer_run mine_get mine_enabled mine_functions mine_interval mine_return_job
		reactor schedule beacons nodegroups keep_jobs keep_jobs_seconds startup_states sls_list top_file
		engines return schedule_returner ext_job_cache master_job_cache event_return event_return_queue
		event_return_queue_max_seconds event_return_whitelist event_return_blacklist returner_dirs disable_returners
		disable_modules disable_states whitelist_modules whitelist_state_modules process_count_max
		cmd_safe cmd_blacklist_glob cmd_whitelist_glob multifunc_ordered
		file_client use_master_when_local file_roots file_ignore_glob file_ignore_regex backup_mode
		fileserver_followsymlinks fileserver_ignoresymlinks
		gitfs_remotes gitfs_base gitfs_fallback gitfs_root gitfs_mountpoint gitfs_ref_types gitfs_saltenv
		gitfs_saltenv_whitelist gitfs_saltenv_blacklist gitfs_disable_saltenv_mapping gitfs_update_interval
		gitfs_user gitfs_password gitfs_insecure_auth gitfs_privkey gitfs_passphrase gitfs_ssl_verify
		git_pillar_base git_pillar_branch git_pillar_env git_pillar_fallback git_pillar_root git_pillar_includes
		git_pillar_update_interval git_pillar_user git_pillar_password git_pillar_insecure_auth git_pillar_privkey
		git_pillar_passphrase git_pillar_ssl_verify
		saltenv environment lock_saltenv state_top state_top_saltenv top_file_merging_strategy env_order default_top
		master_tops master_tops_first
		test failhard state_auto_order state_events state_queue state_max_parallel disabled_requisites
		global_state_conditions renderer renderer_whitelist renderer_blacklist
		jinja_env jinja_sls_env jinja_lstrip_blocks jinja_trim_blocks allow_undefined
		pillar_roots pillarenv pillarenv_from_saltenv pillar_opts pillar_merge_lists pillar_source_merging_strategy
		pillar_includes_override_sls pillar_raise_on_missing pillar_safe_render_error
		ext_pillar ext_pillar_first exclude_ext_pillar gpg_keydir
		decrypt_pillar decrypt_pillar_default decrypt_pillar_delimiter decrypt_pillar_renderers
		grains grains_blacklist grains_deep_merge grains_refresh_every grains_refresh_pre_exec skip_grains
		enable_fqdns_grains enable_gpu_grains server_id_use_crc start_event_grains
		render_dirs engines_dirs sdb_dirs top_dirs serializers_dirs
		module_dirs states_dirs grains_dirs runner_dirs utils_dirs autoload_dynamic_modules clean_dynamic_modules
		extmod_whitelist extmod_blacklist event_match_type
		http_connect_timeout http_request_timeout http_max_body ca_bundle
		proxy_host proxy_port proxy_username proxy_password no_proxy
		output color cli_summary show_jid show_timeout state_verbose
		state_output state_output_diff state_output_pct state_output_profile
		rest_cherrypy rest_cherrypy:host rest_cherrypy:port rest_cherrypy:root_prefix rest_cherrypy:disable_ssl
		rest_cherrypy:ssl_crt rest_cherrypy:ssl_key rest_cherrypy:ssl_chain rest_cherrypy:enable_sessions
		rest_cherrypy:webhook_url rest_cherrypy:webhook_disable_auth rest_cherrypy:stats_disable_auth
		rest_cherrypy:max_request_body_size rest_cherrypy:authorized_ips rest_cherrypy:api_acl rest_cherrypy:cors_origin
		rest_cherrypy:app rest_cherrypy:app_path rest_cherrypy:static rest_cherrypy:static_path rest_cherrypy:favicon`},

	// The transport, with its retries, ciphers and signatures. Here it is TLS, and every request is signed.
	{class: meaningless, names: `
		transport transport_opts serial ipv6 ipc_* tcp_* zmq_* recon_* pub_hwm pub_ret publish_port publish_session
		sock_dir sock_pool_size source_ret_port source_publish_port master_uri_format master_alive_interval
		master_failback master_failback_interval master_tries auth_mode auth_safemode auth_timeout auth_tries
		acceptance_wait_time acceptance_wait_time_max rejected_retry random_reauth_delay random_startup_delay
		retry_dns retry_dns_count resolve_dns_fallback return_retry_* request_channel_* request_server_*
		ping_interval ping_on_rotate rotate_aes_key cache_sreqs con_cache dummy_pub detect_remote_minions
		remote_minions_port keysize key_pass signing_key_pass *_algorithm disable_aes_with_tls minimum_auth_version
		sign_pub_messages minion_sign_messages require_minion_sign_messages drop_messages_signature_fail
		always_verify_signature master_sign_key_name master_pubkey_signature master_use_pubkey_signature
		hash_type file_buffer_size salt_cp_chunk_size max_event_size use_os_truststore`},
	// Salt's processes, caches and logs.
	{class: meaningless, names: `
		conf_file pidfile api_pidfile api_logfile key_logfile log_datefmt* log_fmt_* log_granular_levels
		log_level_logfile log_rotate_* verify_env max_open_files *_niceness worker_* multiprocessing
		master_async_mworker master_mworker_max_inflight master_stats* maintenance_interval optimization_order
		reactor_refresh_interval reactor_worker_* restart_on_error minion_restart_command minion_jid_queue_hwm
		gather_job_timeout unique_jid beacons_before_connect scheduler_before_connect
		*.cache_driver key_cache memcache_* grains_cache* pillar_cache* minion_pillar_cache gpg_cache* cache_jobs
		archive_jobs job_cache_store_endtime preserve_minion_cache enforce_mine_cache minion_data_cache_events
		keep_acl_in_token client_acl_verify pillar_version master_roots search yaml_utf8 enable_lspci
		fileserver_events fileserver_interval fileserver_list_cache_time fileserver_verify_config roots_update_interval
		*_global_lock *_provider gitfs_pubkey git_pillar_pubkey git_pillar_verify_config pillar_gitfs_ssl_verify
		gpg_decrypt_must_succeed pillar_mask_output color_theme strip_colors output_file state_compress_ids
		rest_cherrypy:debug rest_cherrypy:log_* rest_cherrypy:thread_pool rest_cherrypy:*queue_size
		rest_cherrypy:expire_responses rest_cherrypy:collect_stats`},
	// Details of features that brine lacks. Whatever would turn one on is refused or ignored above.
	{class: meaningless, names: `
		azurefs_* hgfs_* minionfs_* s3fs_* svnfs_* syndic_* master_id cluster_* thorium*
		ssh_* roster* thin_* min_extra_mods regen_thin netapi_allow_raw_shell proxy_* add_proxymodule_to_opts
		winrepo_* win_* update_url update_restart_services bootstrap_delay userdata_template range_server
		queue_dirs sqlite_queue_dir django_auth_* pass_* username password
		on_demand_ext_pillar allow_minion_key_revoke snapper_states_config batch_safe_size
		docker.update_mine docker.compare_container_networks`},
}

const noSyndics = "there are no syndics; several servers can share one database"
