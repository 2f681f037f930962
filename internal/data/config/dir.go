package config

import (
	"cmp"
	"fmt"
	"os"
	"path/filepath"
)

// DefaultDir returns the folder that BRINE_CONFIG_DIR or SALT_CONFIG_DIR names, or else whichever of /etc/brine and
// /etc/salt holds the role's configuration.
func DefaultDir(role Role) (dir string, warnings []string) {
	if dir := NamedDir(); dir != "" {
		return dir, nil
	}
	return chooseDir(role, "/etc/brine", "/etc/salt")
}

// NamedDir returns the config folder that the environment names, or "".
func NamedDir() string { return cmp.Or(os.Getenv("BRINE_CONFIG_DIR"), os.Getenv("SALT_CONFIG_DIR")) }

func chooseDir(role Role, own, salts string) (dir string, warnings []string) {
	switch {
	case !holdsConfig(role, salts):
		return own, nil
	case !holdsConfig(role, own):
		return salts, nil
	}
	return own, []string{fmt.Sprintf("both %s and %s hold a %s config; only the first is read", own, salts, role)}
}

func holdsConfig(role Role, dir string) bool {
	if _, err := os.Stat(filepath.Join(dir, string(role))); err == nil {
		return true
	}
	parts, _ := matchFiles(dir, string(role)+".d/*.conf")
	return len(parts) > 0
}
