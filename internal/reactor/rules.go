package reactor

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/brine-sh/brine/internal/decl"
	"github.com/brine-sh/brine/internal/glob"
	"github.com/brine-sh/brine/internal/value"
	"github.com/brine-sh/brine/store"
)

// Rule says which files react to which tags.
type Rule struct {
	Pattern string
	Files   []string
	// Options holds the rule's other settings as they are written.
	Options *value.Dict

	encodedOptions string
}

// Options are the settings that a rule may have beside its files.
type Options struct {
	MaxDepth int            `arg:"max_depth" default:"20"`
	MaxAge   *time.Duration `arg:"max_age"`
}

// Rules is the setting reactor.
type Rules []Rule

// UnmarshalValue implements decl.Unmarshaler.
func (r *Rules) UnmarshalValue(v any) error {
	for _, item := range value.Listify(v) {
		byPattern, ok := item.(*value.Dict)
		if !ok {
			return fmt.Errorf("must be a list of mappings from a tag to its files, and has %s", value.Repr(item))
		}
		for pattern, files := range byPattern.All() {
			rule, err := NewRule(value.Str(pattern), files)
			if err != nil {
				return fmt.Errorf("has a bad rule for '%s': %w", value.Str(pattern), err)
			}
			*r = append(*r, rule)
		}
	}
	return nil
}

// NewRule reads a rule's body: a file, a list of files, or a mapping with the files under sls and options beside them.
func NewRule(pattern string, body any) (Rule, error) {
	rule := Rule{Pattern: pattern, Options: value.NewDict()}
	if settings, ok := body.(*value.Dict); ok {
		rule.Options = settings.Clone()
		body, _ = rule.Options.Delete("sls")
	}
	for _, file := range value.Listify(body) {
		name, ok := value.AsString(file)
		if !ok || name == "" || store.CleanText(name) != name {
			return rule, fmt.Errorf("%s is not the name of a file", value.Repr(file))
		}
		rule.Files = append(rule.Files, name)
	}
	if len(rule.Files) == 0 && rule.Options.Len() > 0 {
		return rule, errors.New("it has options, but no files under 'sls'")
	}
	if _, _, err := decl.Bind[Options](nil, rule.Options); err != nil {
		return rule, err
	}
	encoded, err := value.Encode(rule.Options)
	rule.encodedOptions = string(encoded)
	return rule, err
}

// Match returns the files that react to a tag, in the configured order, each once.
func (r Rules) Match(tag string) (matched []store.Rule) {
	for _, rule := range r {
		if !glob.Match(rule.Pattern, tag) {
			continue
		}
		for _, file := range rule.Files {
			if !slices.ContainsFunc(matched, func(earlier store.Rule) bool { return earlier.SLS == file }) {
				matched = append(matched, store.Rule{SLS: file, Options: rule.encodedOptions})
			}
		}
	}
	return matched
}
