package pkg

import "github.com/brine-sh/brine/internal/data/value"

// statusBeacon watches a state's packages by name, whatever versions or sources it gives them.
func statusBeacon(kwargs, _ *value.Dict) (string, *value.Dict) {
	names := value.NewList()
	for _, argument := range []string{"pkgs", "sources"} {
		for _, item := range value.Listify(kwargs.Get(argument)) {
			if detailed, ok := item.(*value.Dict); ok {
				names.Append(detailed.Keys()...)
			} else {
				names.Append(item)
			}
		}
	}
	if names.Len() == 0 {
		names.Append(kwargs.Get("name"))
	}
	return "pkg", value.DictOf("pkgs", names)
}
