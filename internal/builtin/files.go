package builtin

// filesGroup manages files and archives.
func filesGroup() group {
	return group{}
}
