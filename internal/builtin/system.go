package builtin

// systemGroup manages the operating system: packages, services, accounts and their settings.
func systemGroup() group {
	return group{}
}
