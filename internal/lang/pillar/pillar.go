// Package pillar compiles one agent's pillar from a pillar tree and from external sources.
package pillar

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/data/saltnames"
	"github.com/brine-sh/brine/internal/data/secret"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/lang/module"
	"github.com/brine-sh/brine/internal/lang/render"
	"github.com/brine-sh/brine/internal/wire"
)

// Request says which pillar to compile.
type Request struct {
	// SaltEnv and PillarEnv replace the settings of those names.
	SaltEnv, PillarEnv string
	// Override is a call's own pillar. Pillar files can read it, and it is merged over the result.
	Override *value.Dict
	// External holds the built-in sources that the ext_pillar setting may name.
	External map[string]External
	// Remote says that the agent is on another machine. It is then not shown the text of a file that fails, which
	// may hold another agent's secrets, unless pillar_safe_render_error is off.
	Remote bool
	// ListSecrets adds the list of the pillar's secrets, under wire.SecretsKey.
	ListSecrets bool
}

// External is a source of pillar outside the tree. It gets the pillar so far, which it may edit, and its value in
// ext_pillar.
type External func(call *module.Call, pillar *value.Dict, config any) (*value.Dict, error)

// Custom is implemented by a host's module.CustomCode if it brings more sources.
type Custom interface {
	// ExternalPillar returns neither a source nor an error if the built-in one stands.
	ExternalPillar(call *module.Call, name string, builtIn bool) (External, error)
}

type compiler struct {
	Request
	call     *module.Call
	opts     *value.Dict
	strategy value.MergeStrategy
}

// Compile returns the pillar of the agent whose id and grains the call has; the call's files are the pillar tree.
// If any part fails, there is no pillar. Its secrets are added to the host's.
func Compile(call *module.Call, request Request) (*value.Dict, error) {
	// A set of its own tells this pillar's secrets from those of other agents.
	host := *call.Host
	host.Secrets = secret.NewSet()
	if request.Remote {
		host.Log = host.Secrets.Logger(host.Log)
	}
	pillar, err := compile(call.WithHost(&host), request)
	if err != nil {
		call.Host.Secrets.Add(host.Secrets.Find(err.Error())...)
		return nil, err
	}
	secrets := append(host.Secrets.Find(pillar), secret.InPillar(pillar, host.Opts)...)
	call.Host.Secrets.Add(secrets...)
	if request.ListSecrets {
		pillar.Set(wire.SecretsKey, value.From(secrets))
	}
	return pillar, nil
}

func compile(call *module.Call, request Request) (*value.Dict, error) {
	c, err := newCompiler(call, request)
	if err != nil {
		return nil, err
	}
	pillar, err := c.fromAllSources()
	if err != nil {
		return nil, err
	}
	if value.Truth(c.opts.Get("pillar_opts")) {
		settings := secret.HideInSettings(c.opts).(*value.Dict)
		// These can hold secrets under any name.
		for _, private := range []string{"grains", "webhooks", "notify", "vault", "ext_pillar", "gitfs_remotes"} {
			settings.Delete(private)
		}
		pillar.Set("master", settings)
	}
	pillar = c.merge(pillar, request.Override)
	if err := c.decrypt(pillar); err != nil {
		return nil, err
	}
	return pillar, nil
}

// WithDefaults returns the request with the environments that the settings give where it names none.
func (r Request) WithDefaults(opts *value.Dict) Request {
	r.SaltEnv = cmp.Or(r.SaltEnv, opts.GetString("saltenv"))
	if r.PillarEnv == "" && value.Truth(opts.Get("pillarenv_from_saltenv")) {
		r.PillarEnv = r.SaltEnv
	}
	r.PillarEnv = cmp.Or(r.PillarEnv, opts.GetString("pillarenv"))
	return r
}

func newCompiler(call *module.Call, request Request) (*compiler, error) {
	opts := call.Opts().Clone()
	strategy, err := value.ParseMergeStrategy(opts.GetString("pillar_source_merging_strategy"))
	if err != nil {
		return nil, fmt.Errorf("pillar_source_merging_strategy: %w", err)
	}
	strategy = strategy.For(opts.GetString("renderer"))
	request = request.WithDefaults(opts)
	for name, env := range map[string]string{"saltenv": request.SaltEnv, "pillarenv": request.PillarEnv} {
		if request.Remote && !value.IsPlainWord(env) {
			return nil, fmt.Errorf("the %s %.80q is more than a name, and pillar files would read it as their own",
				name, env)
		}
		if env != "" {
			opts.Set(name, env)
		}
	}
	call = call.WithOpts(opts).WithPillar(request.overrideForFiles())
	return &compiler{Request: request, call: call, opts: opts, strategy: strategy}, nil
}

// overrideForFiles is the override as pillar files read it. A remote agent chooses it, as it does its grains.
func (r Request) overrideForFiles() *value.Dict {
	if r.Remote {
		return value.MarkFrom(value.FromSelf, r.Override.Clone()).(*value.Dict)
	}
	return r.Override.DeepCopy()
}

// merge changes dest, and leaves nothing shared with later.
func (c *compiler) merge(dest, later *value.Dict) *value.Dict {
	return value.MergeInto(dest, later.DeepCopy(), c.strategy, value.Truth(c.opts.Get("pillar_merge_lists")))
}

func (c *compiler) fromAllSources() (*value.Dict, error) {
	if !value.Truth(c.opts.Get("ext_pillar_first")) {
		pillar, err := c.fromTree()
		if err != nil {
			return nil, err
		}
		return c.withExternal(c.merge(pillar, c.Override))
	}
	external, err := c.withExternal(c.overrideForFiles())
	if err != nil {
		return nil, err
	}
	c.call = c.call.WithPillar(external.DeepCopy())
	pillar, err := c.fromTree()
	return c.merge(external, pillar), err
}

func (c *compiler) withExternal(pillar *value.Dict) (*value.Dict, error) {
	excluded := value.Strings(c.opts.Get("exclude_ext_pillar"))
	for _, entry := range value.Listify(c.opts.Get("ext_pillar")) {
		sources, ok := entry.(*value.Dict)
		if !ok {
			return nil, fmt.Errorf("each entry of ext_pillar is a source's name with its options, not %s",
				value.Repr(entry))
		}
		for key, config := range sources.All() {
			name := value.Str(key)
			if slices.Contains(excluded, name) {
				continue
			}
			source, err := c.source(name)
			if err != nil {
				return nil, err
			}
			more, err := source(c.call, pillar, config)
			if err != nil {
				return nil, c.conceal(fmt.Sprintf("the ext_pillar '%s' failed", name), err)
			}
			pillar = c.merge(pillar, more)
		}
	}
	return pillar, nil
}

func (c *compiler) source(name string) (External, error) {
	builtIn := c.External[name]
	var missing error = &module.NotAvailableError{Name: name}
	if custom, ok := c.call.Host.Custom.(Custom); ok {
		var source External
		if source, missing = custom.ExternalPillar(c.call, name, builtIn != nil); source != nil {
			return source, nil
		} else if missing != nil {
			builtIn = nil
		}
	}
	if builtIn != nil {
		return builtIn, nil
	}
	hint := saltnames.Hint(saltnames.Pillar, name, slices.Sorted(maps.Keys(c.External)))
	return nil, c.conceal(fmt.Sprintf("the ext_pillar '%s' cannot be loaded%s", name, hint), missing)
}

// conceal joins a summary and its cause, or logs the cause if the agent may not see it.
func (c *compiler) conceal(summary string, cause error) error {
	c.call.Host.Secrets.Add(secret.InQuotedLines(cause.Error(), c.opts)...)
	if safe, set := c.opts.Lookup("pillar_safe_render_error"); !c.Remote || set && !value.Truth(safe) {
		return fmt.Errorf("%s: %w", summary, cause)
	}
	c.call.Host.Log.Error(summary, "agent", c.opts.GetString("id"), "error", cause)
	return fmt.Errorf("%s; the server's log has the details", summary)
}

// decrypt applies the decrypt_pillar setting: paths of keys, each perhaps with its renderer.
func (c *compiler) decrypt(pillar *value.Dict) error {
	delimiter := cmp.Or(c.opts.GetString("decrypt_pillar_delimiter"), ":")
	for _, entry := range value.Listify(c.opts.Get("decrypt_pillar")) {
		paths, ok := entry.(*value.Dict)
		if !ok {
			paths = value.DictOf(value.Str(entry), nil)
		}
		for path := range paths.All() {
			keys := strings.Split(value.Str(path), delimiter)
			parent, last := pillar, keys[len(keys)-1]
			for _, key := range keys[:len(keys)-1] {
				parent = parent.GetDict(key)
			}
			if !parent.Has(last) {
				continue
			}
			renderer := cmp.Or(paths.GetString(path), c.opts.GetString("decrypt_pillar_default"), "gpg")
			decrypted, err := render.Decrypt(c.call, parent.Get(last), renderer)
			if err != nil {
				return fmt.Errorf("decrypting the pillar key '%v' failed: %w", path, err)
			}
			parent.Set(last, decrypted)
		}
	}
	return nil
}
