package vault

import (
	"fmt"
	"os"
	"strings"

	"github.com/brine-sh/brine/internal/data/secret"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/lang/module"
	"github.com/brine-sh/brine/internal/wire"
)

const scheme = "sdb://"

// SDBDriver is one profile's store.
type SDBDriver interface {
	// Get returns None for a key that has no value.
	Get(key string) (any, error)
	// Set returns what Salt's driver does.
	Set(key string, item any) (any, error)
	Delete(key string) error
}

func driverFor(call *module.Call, profile *value.Dict) (SDBDriver, error) {
	name := profile.GetString("driver")
	builtIn := map[string]SDBDriver{
		"env":   environment{call.Host.Secrets},
		"vault": secrets(func(request wire.VaultRequest) (wire.VaultReply, error) { return Do(call, request) }),
	}[name]
	if call.Host.Custom != nil {
		if get, err := call.Host.Custom.Find(call, "sdb", name+".get", builtIn != nil); err != nil {
			return nil, fmt.Errorf("the sdb driver '%s' cannot be loaded: %w", name, err)
		} else if get != nil {
			return pythonDriver{call, profile}, nil
		}
	}
	if builtIn == nil {
		return nil, fmt.Errorf("brine does not support the sdb driver '%s'", name)
	}
	return builtIn, nil
}

// pythonDriver is a driver from the tree's _sdb, an extension or Salt's own package.
type pythonDriver struct {
	call    *module.Call
	profile *value.Dict
}

func (d pythonDriver) run(verb string, args ...any) (any, error) {
	function, err := d.call.Host.Custom.Find(d.call, "sdb", d.profile.GetString("driver")+"."+verb, false)
	if err != nil {
		return nil, err
	}
	return d.call.Run(function, args, value.DictOf("profile", d.profile))
}

func (d pythonDriver) Get(key string) (any, error) {
	found, err := d.run("get", key)
	d.call.Host.Secrets.AddValue(found)
	return found, err
}

func (d pythonDriver) Set(key string, item any) (any, error) {
	d.call.Host.Secrets.AddValue(item)
	return d.run("set", key, item)
}

func (d pythonDriver) Delete(key string) error {
	deleted, err := d.run("delete", key)
	if deleted == false {
		return fmt.Errorf("the sdb driver '%s' did not delete '%s'", d.profile.GetString("driver"), key)
	}
	return err
}

// SDBAddressError reports an address that is malformed or names no profile.
type SDBAddressError struct {
	Cause string
}

func (e *SDBAddressError) Error() string { return e.Cause }

// IsSDBAddress tells whether v is text that a look-up should follow. Event text never is: it could name any secret.
func IsSDBAddress(v any) bool {
	text, ok := v.(string)
	return ok && strings.HasPrefix(text, scheme)
}

// OpenSDB returns the driver and the key of an address.
func OpenSDB(call *module.Call, address string) (SDBDriver, string, error) {
	rest, hasScheme := strings.CutPrefix(address, scheme)
	name, key, _ := strings.Cut(rest, "/")
	if !hasScheme || key == "" {
		return nil, "", &SDBAddressError{"an sdb address has the form sdb://profile/key"}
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
		return nil, "", &SDBAddressError{fmt.Sprintf("no setting or pillar key '%s' is an sdb profile with a driver", name)}
	}
	driver, err := driverFor(call, profile)
	return driver, key, err
}

// environment is the process's own variables.
type environment struct {
	seen *secret.Set
}

func (e environment) Get(key string) (any, error) {
	if text, ok := os.LookupEnv(key); ok {
		e.seen.Add(text)
		return text, nil
	}
	return nil, nil
}

// Set keeps a value that is already there, as Salt's does.
func (e environment) Set(key string, item any) (any, error) {
	e.seen.AddValue(item)
	if present, err := e.Get(key); present != nil {
		return present, err
	}
	return item, os.Setenv(key, value.Str(item))
}

func (environment) Delete(key string) error {
	return os.Unsetenv(key)
}
