// Package datastore is Salt's data module: a small mapping that lasts on this host.
package datastore

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/lang/module"
	"github.com/brine-sh/brine/internal/sys/atomicfile"
)

// Functions returns the data functions.
func Functions() []*module.Function {
	const keyed = "{key: release}"
	return []*module.Function{
		module.Declare(decl.Doc{Name: "data.items", Summary: "Return all the stored data."},
			reading(func(store *value.Dict, _ module.NoArgs) any { return store })).Alias("data.load"),
		module.Declare(decl.Doc{Name: "data.keys", Summary: "List the stored keys."},
			reading(func(store *value.Dict, _ module.NoArgs) any { return store.Keys() })),
		module.Declare(decl.Doc{Name: "data.values", Summary: "List the stored values."},
			reading(func(store *value.Dict, _ module.NoArgs) any { return store.Values() })),
		module.Declare(decl.Doc{Name: "data.has_key", Summary: "Tell whether a key is stored.", Example: keyed},
			reading(func(store *value.Dict, args key) any { return store.Has(args.Key) })),
		module.Declare(decl.Doc{
			Name: "data.get", Summary: "Return the value of a key, or the values of a list of keys.", Example: keyed,
		}, reading(get)),
		module.Declare(decl.Doc{Name: "data.update", Summary: "Store a value.", Example: "{key: release, value: 42}"},
			writing(update)),
		module.Declare(decl.Doc{
			Name: "data.cas", Summary: "Store a value if the key still has an earlier one.",
			Example: "{key: release, value: 43, old_value: 42}",
		}, writing(swap)),
		module.Declare(decl.Doc{
			Name: "data.pop", Summary: "Remove a key, and return its value.", Example: keyed,
		}, writing(pop)),
		module.Declare(decl.Doc{
			Name: "data.dump", Summary: "Replace all the stored data.", Example: "{new_data: {release: 42}}",
		}, writing(replace)),
		module.Declare(decl.Doc{Name: "data.clear", Summary: "Remove all the stored data."},
			writing(func(store *value.Dict, _ module.NoArgs) any {
				store.Clear()
				return true
			})),
	}
}

func pathOf(call *module.Call) string {
	return filepath.Join(call.Host.DataDir, "datastore.json")
}

func load(call *module.Call) (*value.Dict, error) {
	store := value.NewDict()
	data, err := os.ReadFile(pathOf(call))
	if err == nil {
		err = store.UnmarshalJSON(data)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s cannot be read: %w", pathOf(call), err)
	}
	return store, nil
}

func reading[A any](read func(store *value.Dict, args A) any) func(*module.Call, A) (any, error) {
	return func(call *module.Call, args A) (any, error) {
		store, err := load(call)
		return read(store, args), err
	}
}

func writing[A any](change func(store *value.Dict, args A) any) func(*module.Call, A) (any, error) {
	return func(call *module.Call, args A) (any, error) {
		unlock, err := atomicfile.Lock(pathOf(call) + ".lock")
		if err != nil {
			return nil, err
		}
		defer unlock()
		store, err := load(call)
		if err != nil {
			return nil, err
		}
		result := change(store, args)
		data, err := value.Encode(store)
		if err != nil {
			return nil, err
		}
		return result, atomicfile.Write(pathOf(call), data, 0o600)
	}
}

type key struct {
	Key string `arg:"key,required" help:"The key."`
}

type fallback struct {
	Default any `arg:"default" help:"What to give for a key that is not stored."`
}

func get(store *value.Dict, args struct {
	Keys any `arg:"key,required" help:"A key, or a list of keys."`
	fallback
}) any {
	keys, several := value.AsSlice(args.Keys)
	if !several {
		keys = []any{args.Keys}
	}
	values := []any{}
	for _, key := range keys {
		if item, ok := store.Lookup(value.Str(key)); ok {
			values = append(values, item)
		} else if args.Default != nil || !several {
			values = append(values, args.Default)
		}
	}
	if several {
		return values
	}
	return values[0]
}

type entry struct {
	key
	Value any `arg:"value,required" help:"The value."`
}

func update(store *value.Dict, args entry) any {
	store.Set(args.Key, args.Value)
	return true
}

func swap(store *value.Dict, args struct {
	entry
	Earlier any `arg:"old_value,required" help:"The value that the key must have."`
}) any {
	if item, ok := store.Lookup(args.Key); !ok || !value.Equal(item, args.Earlier) {
		return false
	}
	return update(store, args.entry)
}

func pop(store *value.Dict, args struct {
	key
	fallback
}) any {
	if item, ok := store.Delete(args.Key); ok {
		return item
	}
	return args.Default
}

func replace(store *value.Dict, args struct {
	Data *value.Dict `arg:"new_data,required" help:"The new mapping."`
}) any {
	store.Clear()
	store.Update(args.Data)
	return true
}
