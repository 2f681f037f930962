// Package sdb offers the stores of package sdb as functions.
package sdb

import (
	"github.com/brine-sh/brine/internal/builtin/random"
	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/source/vault"
	"github.com/brine-sh/brine/internal/lang/module"
)

// Functions returns the sdb functions.
func Functions() []*module.Function {
	const example = "{uri: 'sdb://osenv/DEPLOY_KEY'}"
	return []*module.Function{
		module.Declare(decl.Doc{Name: "sdb.get", Summary: "Return the value at an sdb address.", Example: example}, get),
		module.Declare(decl.Doc{
			Name: "sdb.set", Summary: "Store a value at an sdb address. In Vault, the secret's other fields are " +
				"kept.", Example: "{uri: 'sdb://osenv/TIER', value: prod}",
		}, set),
		module.Declare(decl.Doc{
			Name: "sdb.delete", Summary: "Remove the value at an sdb address.", Example: example,
		}, remove),
		module.Declare(decl.Doc{
			Name:    "sdb.get_or_set_hash",
			Summary: "Return the value at an sdb address, storing a random one first if there is none.", Example: example,
		}, getOrSet),
	}
}

type address struct {
	URI value.Text `arg:"uri,required" help:"An address of the form sdb://profile/key."`
}

func get(call *module.Call, args struct {
	address
	Strict bool `arg:"strict" help:"Fail on an address that names no profile, instead of returning it."`
}) (any, error) {
	found, err := vault.GetSDB(call, args.URI.S, args.Strict)
	if found == any(args.URI.S) {
		return args.URI, err
	}
	return found, err
}

func set(call *module.Call, args struct {
	address
	Value any `arg:"value,required" help:"What to store."`
}) (any, error) {
	driver, key, err := vault.OpenSDB(call, args.URI.S)
	if err != nil {
		return nil, err
	}
	return driver.Set(key, args.Value)
}

func remove(call *module.Call, args address) (any, error) {
	driver, key, err := vault.OpenSDB(call, args.URI.S)
	if err != nil {
		return nil, err
	}
	return true, driver.Delete(key)
}

func getOrSet(call *module.Call, args struct {
	address
	Length int    `arg:"length" default:"8" help:"The length of a new value."`
	Chars  string `arg:"chars" default:"abcdefghijklmnopqrstuvwxyz0123456789!@#$%^&*(-_=+)" help:"The characters of a new value."`
}) (any, error) {
	driver, key, err := vault.OpenSDB(call, args.URI.S)
	if err != nil {
		return nil, err
	}
	if found, err := driver.Get(key); found != nil || err != nil {
		return found, err
	}
	secret, err := random.Text(args.Length, args.Chars)
	if err == nil {
		_, err = driver.Set(key, secret)
	}
	return secret, err
}
