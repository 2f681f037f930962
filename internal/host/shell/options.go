package shell

import (
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/lang/module"
)

// SplitOptions checks the options that a user gave for one of brine's own commands, and divides them into words.
func SplitOptions(call *module.Call, program string, options value.Text) ([]string, error) {
	var line value.Builder
	line.Add(program + " ")
	line.AddText(options)
	if err := Guard(call, line.Text()); err != nil {
		return nil, err
	}
	return Split(options.S)
}
