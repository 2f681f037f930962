package config

import (
	"os"
	"strings"

	"github.com/brine-sh/brine/internal/data/value"
)

// fromEnvironment replaces each sdb address whose profile has the driver env. As in Salt, an unset variable is None.
func (c *Config) fromEnvironment(settings *value.Dict, item any) any {
	switch item := item.(type) {
	case *value.Dict:
		for _, key := range item.Keys() {
			item.Set(key, c.fromEnvironment(settings, item.Get(key)))
		}
	case *value.List:
		for i, inner := range item.Items {
			item.Items[i] = c.fromEnvironment(settings, inner)
		}
	case string:
		rest, isAddress := strings.CutPrefix(item, "sdb://")
		if profile, name, _ := strings.Cut(rest, "/"); isAddress && settings.GetDict(profile).GetString("driver") == "env" {
			if text, set := os.LookupEnv(name); set {
				c.Secrets.Add(text)
				return text
			}
			return nil
		}
	}
	return item
}
