package sls

import (
	"cmp"
	"errors"
	"fmt"
	"log/slog"
	"path"
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/data/glob"
	"github.com/brine-sh/brine/internal/data/suggest"
	"github.com/brine-sh/brine/internal/data/tree"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/lang/module"
	"github.com/brine-sh/brine/internal/lang/render"
	"github.com/brine-sh/brine/internal/lang/topfile"
)

// Salt numbers states from here, which leaves room for orders given by hand.
const firstAutoOrder = 10000

// An error shows this many of the includes that led to it.
const longestChain = 20

// Render renders the matched SLS files and all that they include. Its error is an Errors.
func Render(call *module.Call, matches Matches) (*High, error) {
	g := newGatherer(call, matches)
	for _, match := range matches {
		for _, pattern := range match.Mods {
			g.gather(match.Env, pattern)
		}
	}
	return g.result()
}

// RenderSource is Render for one source from outside the tree, such as a reactor's file, with more variables for it.
func RenderSource(call *module.Call, source render.Source, vars *value.Dict) (*High, error) {
	source.Env = cmp.Or(source.Env, "base")
	g := newGatherer(call, Matches{{Env: source.Env}})
	g.render(source, vars)
	return g.result()
}

// FromData reads high data that a caller gives, as state.high does. Its error is an Errors.
func FromData(data any) (*High, error) {
	top, ok := data.(*value.Dict)
	if !ok {
		return nil, Errors{"High data is not a dictionary and is invalid"}
	}
	if top.Has("include") {
		return nil, Errors{"include works only in a file, and not in high data"}
	}
	f := file{high: newHigh(slog.Default()), errors: new(Errors)}
	f.declareAll(top)
	return f.high, f.errors.orNil()
}

// gatherer follows includes, and renders each SLS once.
type gatherer struct {
	call      *module.Call
	matches   Matches
	high      *High
	errors    Errors
	rendered  map[[2]string]bool
	nextOrder int
	// chain holds the includes that led to the current file, outermost first.
	chain []render.Position
}

func newGatherer(call *module.Call, matches Matches) *gatherer {
	return &gatherer{
		call: call, matches: matches, high: newHigh(call.Host.Log), rendered: map[[2]string]bool{},
		nextOrder: firstAutoOrder,
	}
}

func (g *gatherer) result() (*High, error) {
	if len(g.errors) > 0 {
		return nil, g.errors
	}
	return g.high, nil
}

func (g *gatherer) fail(message string) {
	var text strings.Builder
	text.WriteString(message)
	for i, at := range slices.Backward(g.chain) {
		if len(g.chain)-i > longestChain {
			fmt.Fprintf(&text, "\n  and from %d more", i+1)
			break
		}
		fmt.Fprintf(&text, "\n  included from %s", at)
	}
	g.errors = append(g.errors, text.String())
}

func (g *gatherer) gather(env, pattern string) {
	names, err := render.MatchSLS(g.call, env, pattern)
	if err != nil {
		g.fail(fmt.Sprintf("Cannot list the environment '%s': %v", env, err))
		return
	}
	for _, name := range names {
		if g.rendered[[2]string{env, name}] {
			continue
		}
		g.rendered[[2]string{env, name}] = true
		switch source, err := render.FindSLS(g.call, env, name); {
		case errors.Is(err, tree.ErrNotFound):
			g.fail(g.missing(env, name))
		case err != nil:
			g.fail(fmt.Sprintf("Rendering SLS '%s:%s' failed: cannot read it: %v", env, name, err))
		default:
			g.render(source, nil)
		}
	}
}

func (g *gatherer) missing(env, name string) string {
	if known, err := topfile.Envs(g.call); err == nil && !serves(known, env) {
		return fmt.Sprintf("No matching salt environment for environment '%s' found%s", env, suggest.Hint(env, known))
	}
	hint := render.HintSLS(g.call, env, name)
	if len(g.chain) == 0 {
		return fmt.Sprintf("No matching sls found for '%s' in env '%s'%s", name, env, hint)
	}
	return fmt.Sprintf("Specified SLS %s in saltenv %s is not available%s", name, env, hint)
}

func (g *gatherer) render(source render.Source, vars *value.Dict) {
	name := cmp.Or(source.SLS, source.Name)
	document, err := render.Data(g.call, source, vars)
	if err != nil {
		// Clients look for these words, around a name with no slash.
		stem, isFile := strings.CutSuffix(path.Base(source.Name), ".sls")
		if !isFile {
			stem = "template"
		}
		g.fail(fmt.Sprintf("Rendering SLS '%s:%s' failed: %v", source.Env, cmp.Or(source.SLS, stem), err))
		return
	}
	top, ok := document.Value.(*value.Dict)
	if !ok && value.Truth(document.Value) {
		g.fail(fmt.Sprintf("%s: SLS %s does not render to a dictionary, but to a %s", source.Name, name,
			value.TypeName(document.Value)))
	}
	f := file{high: g.high, document: document, sls: name, env: source.Env, errors: &g.errors, isReactor: source.IsReactor}
	declared := f.declareAll(top)
	if included, ok := top.Lookup("include"); ok {
		list, isList := included.(*value.List)
		if !isList {
			f.fail(document.KeyAt(top, "include"), "Include Declaration in SLS %s is not formed as a list", name)
		}
		for i := range list.Len() {
			g.chain = append(g.chain, document.ItemAt(list, i))
			g.include(source, list.Items[i])
			g.chain = g.chain[:len(g.chain)-1]
		}
	}
	// What a file includes comes before its own states.
	g.number(declared)
}

func (g *gatherer) include(from render.Source, item any) {
	env, name := from.Env, value.Str(item)
	if key, given, ok := firstPair(item); ok {
		env, name = key, value.Str(given)
	}
	if relative := strings.TrimLeft(name, "."); relative != name {
		parents := strings.Split(strings.ReplaceAll(from.SLS, "/", "."), ".")
		if from.IsInit() {
			parents = append(parents, "init")
		}
		levels := len(name) - len(relative)
		if levels > len(parents) {
			g.fail(fmt.Sprintf("Attempted relative include of '%s' within SLS '%s:%s' goes beyond top level package",
				name, from.Env, from.SLS))
			return
		}
		name = strings.Join(append(parents[:len(parents)-levels], relative), ".")
	}
	if env == "_xenv" {
		var err error
		if env, err = g.envWith(name, from.Env); err != nil {
			g.fail(err.Error())
			return
		}
	}
	g.gather(env, name)
}

// envWith finds the one matched environment that has an SLS, or the including file's own if several do.
func (g *gatherer) envWith(name, own string) (string, error) {
	var envs []string
	for _, match := range g.matches {
		names, err := render.ListSLS(g.call, match.Env)
		if err != nil {
			return "", err
		}
		if slices.ContainsFunc(names, func(listed string) bool { return glob.Match(name, listed) }) {
			envs = append(envs, match.Env)
		}
	}
	switch {
	case len(envs) == 1:
		return envs[0], nil
	case len(envs) == 0 || slices.Contains(envs, own):
		return own, nil
	}
	return "", fmt.Errorf("the include of '%s' is ambiguous: it is in the environments %s", name, strings.Join(envs, ", "))
}

func (g *gatherer) number(declarations []*declaration) {
	if automatic, set := g.call.Opts().Lookup("state_auto_order"); set && !value.Truth(automatic) {
		return
	}
	for _, declared := range declarations {
		for _, s := range declared.states {
			if !s.has("order") {
				s.args = append(s.args, value.DictOf("order", g.nextOrder))
				g.nextOrder++
			}
		}
	}
}
