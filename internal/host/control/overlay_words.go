package control

// SwitchWords returns the words in which an entry is reported as switched on or off: within a sentence, and at its
// start.
func SwitchWords(on bool) (participle, past string) {
	if on {
		return "enabled", "Enabled"
	}
	return "disabled", "Disabled"
}
