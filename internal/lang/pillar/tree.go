package pillar

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/brine-sh/brine/internal/data/config"
	"github.com/brine-sh/brine/internal/data/glob"
	"github.com/brine-sh/brine/internal/data/tree"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/lang/render"
	"github.com/brine-sh/brine/internal/lang/topfile"
)

func (c *compiler) fromTree() (*value.Dict, error) {
	top, err := c.readTops()
	if err != nil {
		return nil, c.conceal("rendering the pillar's top file failed", err)
	}
	pillar := c.Override.DeepCopy()
	given, err := c.call.Pillar()
	if err != nil {
		return nil, err
	}
	// From Salt 3008 on, a file reads what the files before it gave. Older trees count on finding nothing there.
	grows := config.FollowsSalt3008(c.opts)
	c.call = render.WithPillarSoFar(c.call, func() (any, error) {
		if grows {
			return given, nil
		}
		return c.merge(pillar.DeepCopy(), given), nil
	})
	for _, env := range top.Envs() {
		if c.PillarEnv != "" && env != c.PillarEnv {
			continue
		}
		e := environment{compiler: c, name: env, optional: map[string]bool{}, rendered: map[string]*value.Dict{}}
		names, err := e.match(top.Of(env))
		if err != nil {
			return nil, err
		}
		for _, name := range names {
			data, err := e.render(name, nil)
			if err != nil {
				return nil, err
			}
			pillar = c.merge(pillar, data)
			if grows {
				given = c.merge(given, data)
				c.call = c.call.WithPillar(given)
			}
		}
	}
	return pillar, nil
}

func (c *compiler) readTops() (*topfile.Merged, error) {
	envs, err := topfile.Envs(c.call)
	if err != nil {
		return nil, err
	}
	own := cmp.Or(c.PillarEnv, c.SaltEnv, "base")
	if c.PillarEnv != "" || c.strategy == value.MergeNone {
		envs = []string{own}
	} else if at := slices.Index(envs, topfile.AnyEnv); at >= 0 {
		if envs = slices.Delete(envs, at, at+1); !slices.Contains(envs, own) {
			envs = append(envs, own)
		}
	}
	top := &topfile.Merged{}
	for _, env := range envs {
		entries, err := topfile.Read(c.call, env, "")
		if err != nil {
			return nil, err
		}
		for _, entry := range entries {
			top.Put(entry)
		}
	}
	return top, nil
}

// environment renders the files of one environment.
type environment struct {
	*compiler
	name string
	// optional holds the names under ignore_missing.
	optional map[string]bool
	// rendered holds each file's own keys. As in Salt, a file that is included again brings those alone, as they
	// were first rendered; that also ends a loop of includes.
	rendered map[string]*value.Dict
}

// match returns the SLS names that the top files assign, globs expanded, in the order in which they merge.
func (e *environment) match(entries []topfile.Entry) ([]string, error) {
	order := func(entry topfile.Entry) int {
		n, _ := strconv.Atoi(value.Str(entry.Option("order"))) // Salt takes any other order for 0.
		return n
	}
	entries = slices.Clone(entries)
	slices.SortStableFunc(entries, func(a, b topfile.Entry) int { return cmp.Compare(order(a), order(b)) })
	var names []string
	seen := map[string]bool{}
	for _, entry := range entries {
		matched, err := entry.Matches(e.call)
		if err != nil {
			return nil, e.conceal("matching the pillar's top file failed", err)
		}
		for _, pattern := range entry.Names() {
			e.optional[pattern] = e.optional[pattern] || value.Truth(entry.Option("ignore_missing"))
			if !matched || seen[pattern] {
				continue
			}
			seen[pattern] = true
			expanded, err := render.MatchSLS(e.call, e.name, pattern)
			if err != nil {
				return nil, err
			}
			names = append(names, expanded...)
		}
	}
	return names, nil
}

// render returns a file's data merged with what it includes. Defaults are more variables for its template.
func (e *environment) render(name string, defaults *value.Dict) (*value.Dict, error) {
	source, err := render.FindSLS(e.call, e.name, name)
	if errors.Is(err, tree.ErrNotFound) {
		if e.optional[name] {
			return nil, nil
		}
		return nil, fmt.Errorf("the pillar SLS '%s' in environment '%s' is not available%s", name, e.name,
			render.HintSLS(e.call, e.name, name))
	}
	var document render.Document
	if err == nil {
		document, err = render.Data(e.call, source, defaults)
	}
	if err != nil {
		return nil, e.conceal(fmt.Sprintf("Rendering SLS '%s' failed", name), err)
	}
	own, ok := document.Value.(*value.Dict)
	if !ok && value.Truth(document.Value) {
		return nil, fmt.Errorf("%s: the pillar SLS '%s' does not render to a dictionary", source.Name, name)
	}
	if err := document.RequireOwnKey(own, "include"); err != nil {
		return nil, err
	}
	e.rendered[name] = own
	included, has := own.Delete("include")
	if !has {
		return own, nil
	}
	list, ok := included.(*value.List)
	if !ok {
		return nil, errors.New(document.KeyAt(own, "include").Say("include must be a list"))
	}
	var parts []*value.Dict
	for i, item := range list.Items {
		var more []*value.Dict
		if more, defaults, err = e.include(source, item, defaults); err != nil {
			return nil, fmt.Errorf("%w\n  included from %s", err, document.ItemAt(list, i))
		}
		parts = append(parts, more...)
	}
	if value.Truth(e.opts.Get("pillar_includes_override_sls")) {
		parts = slices.Insert(parts, 0, own)
	} else {
		parts = append(parts, own)
	}
	merged := parts[0].DeepCopy()
	for _, part := range parts[1:] {
		merged = e.merge(merged, part)
	}
	return merged, nil
}

// include returns the data that one entry of an include brings, and its defaults, which in Salt also hold for the
// plain entries after it.
func (e *environment) include(from render.Source, item any, defaults *value.Dict) ([]*value.Dict, *value.Dict, error) {
	pattern, keys := value.Str(item), []string(nil)
	if entry, ok := item.(*value.Dict); ok && entry.Len() > 0 {
		name := entry.Keys()[0]
		options := entry.GetDict(name)
		pattern, defaults = value.Str(name), options.GetDict("defaults")
		if key := options.Get("key"); value.Truth(key) {
			keys = strings.Split(value.Str(key), ":")
		}
	}
	names, err := e.includedNames(from, strings.ReplaceAll(pattern, "/", "."))
	if err != nil {
		return nil, nil, err
	}
	var parts []*value.Dict
	for _, name := range names {
		data, done := e.rendered[name]
		if !done {
			if data, err = e.render(name, defaults); err != nil {
				return nil, nil, err
			}
		}
		if data.Len() == 0 {
			continue
		}
		for _, key := range slices.Backward(keys) {
			data = value.DictOf(key, data)
		}
		parts = append(parts, data)
	}
	return parts, defaults, nil
}

// includedNames expands an include. For a relative one Salt takes what has that name at the root too, and first.
func (e *environment) includedNames(from render.Source, pattern string) ([]string, error) {
	rooted := strings.TrimLeft(pattern, ".")
	if rooted == pattern {
		return render.MatchSLS(e.call, e.name, pattern)
	}
	parents := strings.Split(strings.ReplaceAll(from.SLS, "/", "."), ".")
	if from.IsInit() {
		parents = append(parents, "init")
	}
	levels := len(pattern) - len(rooted)
	relative := strings.Join(append(parents[:max(len(parents)-levels, 0)], rooted), ".")
	all, err := render.ListSLS(e.call, e.name)
	var names []string
	for _, candidate := range slices.Compact([]string{rooted, relative}) {
		for _, name := range all {
			if glob.Match(candidate, name) {
				names = append(names, name)
			}
		}
	}
	if len(names) == 0 {
		names = []string{relative}
	}
	return names, err
}
