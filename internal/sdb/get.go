package sdb

import (
	"errors"

	"github.com/brine-sh/brine/internal/lang/module"
)

// Get returns the value at an address. Unless strict, an address that names no profile is its own value.
func Get(call *module.Call, address string, strict bool) (any, error) {
	driver, key, err := Open(call, address)
	if _, unresolved := errors.AsType[*AddressError](err); unresolved && !strict {
		return address, nil
	}
	if err != nil {
		return nil, err
	}
	return driver.Get(key)
}
