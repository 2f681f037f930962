package render

import (
	"fmt"
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/data/value"
)

// allowedPipe applies renderer_whitelist and renderer_blacklist. As in Salt, a renderer that they forbid is dropped
// from the default pipe. A file that asks for one fails, since it would mean something else without it.
func (r *rendering) allowedPipe() ([]string, error) {
	// These are the host's own settings, which no template can change.
	opts := r.call.Host.Opts
	whitelist, blacklist := opts.Get("renderer_whitelist"), opts.Get("renderer_blacklist")
	pipe := r.pipe()
	if !value.Truth(whitelist) && !value.Truth(blacklist) {
		return pipe, nil
	}
	_, isAskedFor := shebang(r.source.Text)
	var allowed []string
	var refusal error
	for _, stage := range pipe {
		name, _, _ := strings.Cut(stage, " ")
		switch {
		case slices.Contains(value.Strings(blacklist), name):
			refusal = fmt.Errorf("%s:1: the renderer '%s' is forbidden by renderer_blacklist", r.source.Name, name)
		case value.Truth(whitelist) && !slices.Contains(value.Strings(whitelist), name):
			refusal = fmt.Errorf("%s:1: the renderer '%s' is not in renderer_whitelist", r.source.Name, name)
		default:
			allowed = append(allowed, stage)
		}
	}
	if refusal != nil && (isAskedFor || len(allowed) == 0) {
		return nil, refusal
	}
	return allowed, nil
}
