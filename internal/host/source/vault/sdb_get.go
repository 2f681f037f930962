package vault

import (
	"errors"

	"github.com/brine-sh/brine/internal/lang/module"
)

// GetSDB returns the value at an address. Unless strict, an address that names no profile is its own value.
func GetSDB(call *module.Call, address string, strict bool) (any, error) {
	driver, key, err := OpenSDB(call, address)
	if _, unresolved := errors.AsType[*SDBAddressError](err); unresolved && !strict {
		return address, nil
	}
	if err != nil {
		return nil, err
	}
	return driver.Get(key)
}
