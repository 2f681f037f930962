package reactor

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/brine-sh/brine/internal/data/charset"
	"github.com/brine-sh/brine/internal/data/config"
	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/data/yaml"
	"github.com/brine-sh/brine/store"
)

// Rule says which files react to which tags.
type Rule struct {
	Pattern string
	Files   []string

	// body is the rule as it is written.
	body           any
	options        Options
	encodedOptions string
}

// Options are the settings that a rule may have beside its files.
type Options struct {
	_ struct{} `under:"reactor:TAG"`

	_        struct{}       `arg:"sls" help:"The rule's files: paths, globs or salt:// addresses. A rule with no other options can list them directly under its tag."`
	MaxDepth int            `arg:"max_depth" default:"20" help:"How many reactions deep in its chain an event may be. This is what stops a loop."`
	MaxAge   *time.Duration `arg:"max_age" unset:"none; 60 for a beacon's periodic events" help:"Seconds after which an event is too old to react to. Time for which it was held back counts."`
	// OwnRuns lets the rule react to the events of runners and wheel functions that reactions started.
	OwnRuns   bool           `arg:"own_runs" help:"React to the events of runners and wheel functions that reactions started, which Salt never does."`
	Debounce  time.Duration  `arg:"debounce" help:"Wait until no further event has come for so many seconds. Only the last event reacts."`
	MaxWait   *time.Duration `arg:"max_wait" unset:"10 times 'debounce'" help:"The most seconds for which a stream of events can put a debounced reaction off."`
	RateLimit *RateLimit     `arg:"rate_limit" help:"Limits how often the rule reacts. The last event that was held back reacts as soon as the limit allows."`
	// Key holds paths into the event's data. Events that agree in all of them are debounced and limited together.
	Key []string `arg:"key" unset:"the tag" help:"A path into the event's data, or a list of paths. Each value is debounced and limited on its own. An event that lacks the key fails its reaction."`
}

// RateLimit allows Count reactions within any span of Per.
type RateLimit struct {
	_ struct{} `under:"reactor:TAG" prefix:"rate_limit:"`

	Count int           `arg:"count" default:"1" help:"How many reactions are allowed within any span of 'per'."`
	Per   time.Duration `arg:"per,required" help:"That span, in seconds."`
}

func readOptions(written *value.Dict) (Options, error) {
	o, _, err := decl.Bind[Options](nil, written)
	switch {
	case err != nil:
	case o.MaxDepth < 1:
		err = errors.New("'max_depth' must be at least 1")
	case o.MaxAge != nil && *o.MaxAge <= 0, o.MaxWait != nil && *o.MaxWait <= 0, o.Debounce < 0:
		err = errors.New("'max_age', 'max_wait' and 'debounce' must be positive numbers of seconds")
	case o.RateLimit != nil && (o.RateLimit.Count < 1 || o.RateLimit.Per <= 0):
		err = errors.New("'rate_limit' needs a positive 'count' and 'per'")
	case o.MaxWait != nil && o.Debounce == 0:
		err = errors.New("'max_wait' has no effect without 'debounce'")
	case len(o.Key) > 0 && !o.gated():
		err = errors.New("'key' has no effect without 'debounce' or 'rate_limit'")
	}
	return o, err
}

// Rules is the setting reactor.
type Rules []Rule

// ReadRules returns the configured rules. The setting may name a YAML file that holds them, which is returned too.
func ReadRules(cfg *config.Config) (rules Rules, file string, err error) {
	written, where := cfg.Opts.Get("reactor"), cfg.Where("reactor")
	file, _ = value.AsString(written)
	if file != "" {
		text, err := charset.ReadFile(file)
		if err != nil {
			return nil, file, fmt.Errorf("%s: 'reactor' names a file that cannot be read: %w", where, err)
		}
		if written, err = yaml.Load(file, value.Text{S: text}); err != nil {
			return nil, file, err
		}
		where = file + ":1"
	}
	for _, item := range value.Listify(written) {
		byPattern, ok := item.(*value.Dict)
		if !ok && value.Truth(item) {
			return nil, file, fmt.Errorf(
				"%s: 'reactor' must be a list of mappings from a tag to its files, and has %s", where, value.Repr(item))
		}
		for pattern, files := range byPattern.All() {
			rule, err := NewRule(value.Str(pattern), files)
			if byPattern.Len() > 1 && (pattern == "sls" || decl.For[Options]().Has(value.Str(pattern))) {
				err = errors.New("that is an option, so indent it under its tag")
			}
			if err != nil {
				return nil, file, fmt.Errorf("%s: 'reactor' has a bad rule for '%s': %w", where, value.Str(pattern), err)
			}
			rules = append(rules, rule)
		}
	}
	return rules, file, nil
}

// NewRule reads a rule's body: a file, a list of files, or a mapping with the files under sls and options beside them.
func NewRule(pattern string, body any) (rule Rule, err error) {
	rule, options := Rule{Pattern: pattern, body: body}, value.NewDict()
	if settings, ok := body.(*value.Dict); ok {
		options = settings.Clone()
		body, _ = options.Delete("sls")
	}
	for _, file := range value.Listify(body) {
		if !isFile(file) {
			return rule, fmt.Errorf("%s is not the name of a file", value.Repr(file))
		}
		rule.Files = append(rule.Files, value.Str(file))
	}
	if len(rule.Files) == 0 && options.Len() > 0 {
		return rule, errors.New("it has options, but no files under 'sls'")
	}
	if rule.options, err = readOptions(options); err != nil {
		return rule, err
	}
	encoded, err := value.Encode(options)
	rule.encodedOptions = string(encoded)
	return rule, err
}

// isFile refuses what could not be stored with a reaction, since that would refuse its event too.
func isFile(written any) bool {
	name, _ := value.AsString(written)
	return store.CheckTag(name) == nil
}

// ByFile returns the rules as the store applies them.
func (r Rules) ByFile() (flat store.Rules) {
	for _, rule := range r {
		for _, file := range rule.Files {
			flat = append(flat, store.Rule{
				Pattern: rule.Pattern, SLS: file, Options: rule.encodedOptions, Gated: rule.options.gated(),
				Key: rule.options.Key,
			})
		}
	}
	return flat
}

func (r Rules) has(pattern string) bool {
	return slices.ContainsFunc(r, func(rule Rule) bool { return rule.Pattern == pattern })
}

func (r Rules) written() *value.List {
	list := value.NewList()
	for _, rule := range r {
		list.Append(value.DictOf(rule.Pattern, rule.body))
	}
	return list
}
