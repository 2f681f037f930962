// Package sdb reads and writes values by sdb://profile/key addresses. A profile is a setting, or a pillar key, that
// names a driver.
package sdb

import (
	"fmt"
	"os"
	"strings"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/source/vault"
	"github.com/brine-sh/brine/internal/lang/module"
	"github.com/brine-sh/brine/internal/wire"
)

const scheme = "sdb://"

// Driver is one profile's store.
type Driver interface {
	// Get returns None for a key that has no value.
	Get(key string) (any, error)
	// Set returns what Salt's driver does.
	Set(key string, item any) (any, error)
	Delete(key string) error
}

func driverFor(call *module.Call, profile *value.Dict) (Driver, error) {
	switch name := profile.GetString("driver"); name {
	case "env":
		return environment{}, nil
	case "vault":
		return secrets(func(request wire.VaultRequest) (wire.VaultReply, error) { return vault.Do(call, request) }), nil
	default:
		return nil, fmt.Errorf("brine does not support the sdb driver '%s'", name)
	}
}

// AddressError reports an address that is malformed or names no profile.
type AddressError struct {
	Cause string
}

func (e *AddressError) Error() string { return e.Cause }

// IsAddress tells whether v is text that a look-up should follow. Event text never is: it could name any secret.
func IsAddress(v any) bool {
	text, ok := v.(string)
	return ok && strings.HasPrefix(text, scheme)
}

// Open returns the driver and the key of an address.
func Open(call *module.Call, address string) (Driver, string, error) {
	rest, hasScheme := strings.CutPrefix(address, scheme)
	name, key, _ := strings.Cut(rest, "/")
	if !hasScheme || key == "" {
		return nil, "", &AddressError{"an sdb address has the form sdb://profile/key"}
	}
	profile := call.Opts().GetDict(name)
	if profile.Len() == 0 {
		pillar, err := call.Pillar()
		if err != nil {
			return nil, "", err
		}
		profile = pillar.GetDict(name)
	}
	if !profile.Has("driver") {
		return nil, "", &AddressError{fmt.Sprintf("no setting or pillar key '%s' is an sdb profile with a driver", name)}
	}
	driver, err := driverFor(call, profile)
	return driver, key, err
}

// environment is the process's own variables.
type environment struct{}

func (environment) Get(key string) (any, error) {
	if text, ok := os.LookupEnv(key); ok {
		return text, nil
	}
	return nil, nil
}

// Set keeps a value that is already there, as Salt's does.
func (environment) Set(key string, item any) (any, error) {
	if text, ok := os.LookupEnv(key); ok {
		return text, nil
	}
	return item, os.Setenv(key, value.Str(item))
}

func (environment) Delete(key string) error {
	return os.Unsetenv(key)
}
