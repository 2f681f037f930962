package builtin

// fleetGroup needs a server, or the agent around it.
func fleetGroup() group {
	return group{}
}
