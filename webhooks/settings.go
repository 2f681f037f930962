package webhooks

import (
	"log/slog"
	"maps"
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/core/monitor"
	"github.com/brine-sh/brine/internal/data/config"
	"github.com/brine-sh/brine/store"
)

// Limits bound every hook.
type Limits struct {
	_ struct{} `topic:"hooks" by:"server"`

	MaxBody    int      `arg:"max_hook_body" default:"2097152" help:"The most bytes in a hook's body (2 MiB)."`
	MaxNesting int      `arg:"max_nesting" default:"200" help:"The deepest nesting of a hook's JSON."`
	MaxBacklog int      `arg:"max_backlog" default:"100000" topic:"reactor" help:"How many reactions of one file may be pending for one sender. Past that, its hooks get 503, or an agent keeps its events on disk. No other sender is refused."`
	_          struct{} `arg:"sqs.keyid" unset:"from where AWS's tools find it" help:"The access key's id, for the engine sqs_events."`
	_          struct{} `arg:"sqs.key" help:"Its secret access key."`
	_          struct{} `arg:"sqs.region" unset:"us-east-1" help:"Its queue's region."`
	_          struct{} `arg:"sqs.message_format" help:"With 'json', that engine parses each message."`
}

// Settings are the server's settings for hooks.
type Settings struct {
	Limits
	hooks  hooks
	queues []queue
	// open says that a path that is not listed needs no token.
	open bool
}

// ReadSettings says which setting is wrong, if one is.
func ReadSettings(cfg *config.Config, log *slog.Logger) (s Settings, err error) {
	if s.Limits, err = config.Read[Limits](cfg); err != nil {
		return s, err
	}
	if s.hooks, err = readHooks(cfg, s.MaxBody); err != nil {
		return s, err
	}
	if s.queues, err = engineQueues(cfg, s.MaxBody); err != nil {
		return s, err
	}
	for _, listed := range s.hooks {
		if listed.queue != nil {
			s.queues = append(s.queues, *listed.queue)
		}
	}
	s.open = cfg.Opts.GetDict("rest_cherrypy").Get("webhook_disable_auth") == true
	if s.open && len(s.hooks) > 0 {
		// One reactor's pattern often matches both a signed path and its neighbours.
		log.Warn("webhook_disable_auth has no effect while webhooks lists a hook; list each open path with verify: none")
		s.open = false
	}
	return s, nil
}

// NeedsToken tells whether a hook with this tag is one that users post, and not one that is open or verified.
func (s Settings) NeedsToken(tag string) bool {
	below, isHook := strings.CutPrefix(tag, store.HookTag)
	return isHook && s.needsToken(s.hooks.covering(cleanPath(below)))
}

func (s Settings) needsToken(listed *hook) bool {
	if listed == nil {
		return !s.open
	}
	return listed.verify == "token"
}

// IsFromGitHub tells whether a hook with this tag takes only what GitHub has signed.
func (s Settings) IsFromGitHub(tag string) bool {
	below, isHook := strings.CutPrefix(tag, store.HookTag)
	listed := s.hooks.covering(cleanPath(below))
	return isHook && listed != nil && listed.verify == "github"
}

// Hooks returns the listed hooks in order, the engines that read queues, and then all other paths as one.
func (s Settings) Hooks() (all []monitor.Hook) {
	for _, path := range slices.Sorted(maps.Keys(s.hooks)) {
		all = append(all, monitor.Hook{Path: "/" + path, Verify: s.hooks[path].verify})
	}
	for _, q := range s.queues {
		if q.hook.queue == nil {
			all = append(all, monitor.Hook{Path: q.name, Verify: "sqs"})
		}
	}
	others := monitor.Hook{Path: store.UnlistedHooks, Verify: "token"}
	if s.open {
		others.Verify = "none"
	}
	return append(all, others)
}
