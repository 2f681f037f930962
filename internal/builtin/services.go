package builtin

// servicesGroup deploys onto a host, and talks to the services on it.
func servicesGroup() group {
	return group{}
}
