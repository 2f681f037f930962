package config

import (
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/lang/module"
)

// Option is config.option for other modules: a setting, grain or pillar key as text, or "" if there is none.
func Option(call *module.Call, key string) (string, error) {
	found, err := option(call, optionArgs{Key: key})
	if err != nil || found == nil {
		return "", err
	}
	return value.Str(found), nil
}
