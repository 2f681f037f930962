package builtin

// dataGroup reads and reshapes data: grains, pillar, config and the like.
func dataGroup() group {
	return group{}
}
