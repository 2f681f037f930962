package wire

// PathSettings takes an empty object, and is answered by those of the StateSettings that the server's files give,
// and by TrustedGrainsSetting.
const PathSettings = "/settings"

// StateSettings names the settings that belong to the state tree, so that the server's replace an agent's own.
func StateSettings() []string {
	return []string{
		"renderer", "failhard", "state_top", "state_top_saltenv", "top_file_merging_strategy", "default_top", "env_order",
		"state_auto_order", "state_events", "nodegroups", "jinja_env", "jinja_sls_env", "jinja_trim_blocks",
		"jinja_lstrip_blocks",
	}
}
