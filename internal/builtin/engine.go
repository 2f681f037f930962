package builtin

// engineGroup runs states and commands.
func engineGroup() group {
	return group{}
}
