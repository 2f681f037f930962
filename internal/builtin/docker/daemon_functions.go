package docker

import (
	"net/http"
	"strconv"
	"strings"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/lang/module"
)

func version(e engine, _ module.NoArgs) (any, error) {
	versions, err := e.object(http.MethodGet, "/version", nil)
	if err != nil {
		return nil, err
	}
	for _, key := range []string{"Version", "ApiVersion"} {
		var numbers []int
		for _, part := range strings.FieldsFunc(versions.GetString(key), func(r rune) bool {
			return strings.ContainsRune(".-+", r)
		}) {
			number, err := strconv.Atoi(part)
			if err != nil {
				break
			}
			numbers = append(numbers, number)
		}
		versions.Set(key+"Info", value.From(numbers))
	}
	return versions, nil
}

func (e engine) anything(name string) (*value.Dict, error) {
	for _, find := range []func(string) (*value.Dict, error){e.container, e.image, e.volume, e.network} {
		if found, err := find(name); found != nil || err != nil {
			return found, err
		}
	}
	return nil, nil
}

// filtersOf writes filters as the API reads them: each a list of texts.
func filtersOf(written *value.Dict) *value.Dict {
	filters := value.NewDict()
	for name, content := range written.All() {
		if truth, ok := content.(bool); ok {
			content = strconv.FormatBool(truth)
		}
		if !strings.HasPrefix(value.Str(name), "__") && content != nil {
			filters.Set(name, value.From(value.Strings(value.Tuple(items(content)))))
		}
	}
	return filters
}

func prune(e engine, args struct {
	Containers bool        `arg:"containers" help:"Remove stopped containers."`
	Networks   bool        `arg:"networks" help:"Remove unused networks."`
	Images     bool        `arg:"images" help:"Remove untagged images, or with dangling=False all unused ones."`
	Build      bool        `arg:"build" help:"Clear the build cache."`
	Volumes    bool        `arg:"volumes" help:"Remove unused volumes."`
	System     *bool       `arg:"system" help:"Remove all of these but volumes."`
	Filters    *value.Dict `arg:"filters,extra" help:"Docker's filters, such as until and label."`
}) (any, error) {
	system := !args.Containers && !args.Networks && !args.Images && !args.Build
	if args.System != nil {
		system = *args.System
	}
	kinds := value.DictOf("containers", system || args.Containers, "images", system || args.Images,
		"networks", system || args.Networks, "build", system || args.Build, "volumes", args.Volumes)
	report := value.NewDict()
	for _, kind := range keysOf(nonEmpty(kinds)) {
		answer, err := e.object(http.MethodPost, withQuery("/"+kind+"/prune", "filters", filtersOf(args.Filters)), nil)
		if err != nil {
			return nil, err
		}
		report.Set(kind, answer)
	}
	return report, nil
}
