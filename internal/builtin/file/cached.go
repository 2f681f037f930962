package file

import (
	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/fetch"
	"github.com/brine-sh/brine/internal/host/state"
)

type notCachedArgs struct {
	Name string `arg:"name,required" help:"The source's URL."`
	Env  string `arg:"saltenv" default:"base" help:"The environment of a salt:// source."`
}

type cachedArgs struct {
	notCachedArgs
	Hash       string `arg:"source_hash" help:"The source's hash, or the path or URL of a file of hashes."`
	HashName   string `arg:"source_hash_name" help:"The source's name in the file of hashes."`
	SkipVerify bool   `arg:"skip_verify" help:"Download on every run, without checking a hash."`
	UseETag    bool   `arg:"use_etag" help:"Download again only when the server's ETag has changed."`
	fetch.HashSigning
}

func cachedState() *state.Function {
	return state.Declare(decl.Doc{
		Name:    "file.cached",
		Summary: "Keep a source in the agent's cache.",
		Example: "{name: 'https://example.com/app.tar.gz', source_hash: 'https://example.com/SHA256SUMS'}",
	}, func(step *state.Step, args cachedArgs) (state.Plan, error) {
		return fetch.Signing{HashSigning: args.HashSigning}.PlanSigned(step, args.SkipVerify, args.plan)
	})
}

func (a cachedArgs) plan(step *state.Step) (state.Plan, error) {
	options := fetch.Options{UseETag: a.UseETag, Signing: fetch.Signing{HashSigning: a.HashSigning}}
	choice, err := fetch.Choose(step.Call, a.Name, a.Hash, a.Env, options)
	if err == nil {
		err = choice.RequireCheck(a.SkipVerify || a.UseETag)
	}
	if err == nil && !a.SkipVerify {
		options.Sum, err = choice.Sum(step.Call, a.Env, fetch.Names{HashName: a.HashName}, options)
	}
	if err != nil {
		return state.Plan{}, err
	}
	path := choice.CachePath(step.Call)
	if choice.Kind != fetch.Remote {
		found, err := choice.Get(step.Call, options)
		if err != nil {
			return state.Plan{}, err
		} else if choice.Kind == fetch.Local {
			return nothingToDo("File %s is present on the minion", path)
		}
		options.Sum = found.Sum
	}
	old, _ := fetch.HashFile(path, options.Sum.Type)
	if !old.IsZero() && old == options.Sum {
		return nothingToDo("File is already cached to %s with hash %s", path, old.Hex)
	}
	return state.Plan{Comment: "File " + choice.String() + " is set to be cached", Apply: func() (state.Outcome, error) {
		if _, err := choice.Cache(step.Call, options); err != nil {
			return state.Outcome{}, err
		}
		latest, err := fetch.HashFile(path, options.Sum.Type)
		return state.Outcome{Comment: "File is cached to " + path, Changes: hashChanges(old, latest)}, err
	}}, nil
}

func hashChanges(old, latest fetch.Sum) *value.Dict {
	if old == latest {
		return nil
	}
	change := value.DictOf("old", nil, "new", latest.Hex)
	if !old.IsZero() {
		change.Set("old", old.Hex)
	}
	return value.DictOf("hash", change)
}

func notCachedState() *state.Function {
	return state.Declare(decl.Doc{
		Name: "file.not_cached", Summary: "Drop a source from the agent's cache.",
		Example: "{name: 'https://example.com/app.tar.gz'}",
	}, func(step *state.Step, args notCachedArgs) (state.Plan, error) {
		source, err := fetch.Parse(args.Name, args.Env)
		if err != nil {
			return state.Plan{}, err
		}
		path := source.CachePath(step.Call)
		if !source.IsCached(step.Call) {
			return nothingToDo("%s is not cached", source)
		}
		outcome := done(path+" was deleted", "deleted", true)
		return pending(path+" is set to be deleted", outcome.Changes, outcome, func() error {
			return source.Forget(step.Call)
		})
	})
}
