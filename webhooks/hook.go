package webhooks

import (
	"errors"
	"fmt"
	"maps"
	"net/http"
	"path"
	"slices"
	"strings"
	"time"

	"github.com/brine-sh/brine/internal/data/config"
	"github.com/brine-sh/brine/internal/data/schema"
	"github.com/brine-sh/brine/internal/data/suggest"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/sys/standardhook"
	"github.com/brine-sh/brine/store"
)

// largestPush is the most that GitHub and GitLab send.
const largestPush = 25 << 20

// hookSettings is one entry of the setting webhooks.
type hookSettings struct {
	_ struct{} `under:"webhooks:PATH"`

	Verify      string      `arg:"verify,required" help:"How the sender proves itself: 'github', 'gitlab', 'standard', 'bearer', 'basic', 'sns', 'sqs', 'token' or 'none'."`
	Secrets     []any       `arg:"secret" help:"The secret, or a list of those that are valid. For basic it is 'user:password'."`
	SecretFiles []string    `arg:"secret_file" help:"A file with one secret on each line, or a list of files. It is read for each delivery, so a secret can be rotated without a restart."`
	Topics      []string    `arg:"topics" help:"For sns, the ARNs of the topics that may send."`
	Header      string      `arg:"header" help:"For bearer, a header that holds the bare secret, in place of Authorization."`
	Queue       string      `arg:"queue" help:"For sns and sqs, the ARN of an SQS queue to read. The server deletes all that it reads, so give it a queue of its own."`
	Role        string      `arg:"role_arn" help:"A role to assume for reading the queue."`
	ExternalID  string      `arg:"external_id" help:"What that role's trust policy asks for."`
	MaxBody     int         `arg:"max_body" unset:"25 MiB for github and gitlab, or else max_hook_body" help:"The largest body, in bytes."`
	Description string      `arg:"description" help:"What posting it does, for the dashboard."`
	Schema      *value.Dict `arg:"schema" help:"A JSON Schema (2020-12, or draft 7) that the body must fit. A body that does not gets 422, and makes no event."`
}

// hook is a listed path, and all under it.
type hook struct {
	// path has no slash at either end.
	path    string
	verify  string
	sender  sender
	maxBody int
	// limit names the setting behind maxBody.
	limit       string
	queue       *queue
	description string
	// schema is nil if any body will do.
	schema *schema.Schema
}

// scoped returns a sender's keys as they count across the whole hook. No sender signs the path, so a replay to
// another one under the same hook is still a repeat.
func (h *hook) scoped(keys []store.DeliveryKey) []store.DeliveryKey {
	for i := range keys {
		keys[i].Scope = "signed " + h.path
	}
	return keys
}

// sender checks that a delivery is genuine before anything acts on its body, and returns what to store.
type sender interface {
	verify(d *delivery) (verified, error)
}

// delivery is a request to a hook.
type delivery struct {
	*http.Request
	// body reads the body once. A sender whose proof is in the headers checks them first.
	body    func() ([]byte, error)
	nesting int
	// arrived is when the server, or else its queue, got it.
	arrived time.Time
}

// verified is a delivery that may become an event.
type verified struct {
	data *value.Dict
	// keys are the sender's own names for the delivery, and have no scope yet. Without any, Idempotency-Key counts.
	keys []store.DeliveryKey
	// takenBy is set for a delivery that only sets the hook up or tries it, and so needs no rule.
	takenBy string
}

// plain reads a delivery as a hook that is not listed does.
func (d *delivery) plain() (verified, error) {
	body, err := d.body()
	if err != nil {
		return verified{}, err
	}
	data, err := eventData(d.Request, body, d.nesting)
	return verified{data: data}, err
}

// anyone is the sender of a hook that asks for no proof of its own. A user's login is checked before.
type anyone struct{}

func (anyone) verify(d *delivery) (verified, error) { return d.plain() }

func unauthorised(format string, details ...any) error {
	return refuse(http.StatusUnauthorized, format, details...)
}

// hooks are the listed hooks, by path.
type hooks map[string]*hook

func readHooks(cfg *config.Config, maxBody int) (hooks, error) {
	listed, err := config.Read[struct {
		_ struct{} `topic:"hooks" by:"server"`

		Hooks map[string]hookSettings `arg:"webhooks" help:"The hooks that have their own proof of the sender, by path. An entry covers the paths under it, and the longest wins. Any other path needs a token with the rule @hook."`
	}](cfg)
	if err != nil {
		return nil, err
	}
	all := hooks{}
	for _, name := range slices.Sorted(maps.Keys(listed.Hooks)) {
		made, err := newHook(name, listed.Hooks[name], cfg.Dir, maxBody)
		if err == nil && all[made.path] != nil {
			err = fmt.Errorf("the path '%s' is listed twice", made.path)
		}
		if err != nil {
			return nil, fmt.Errorf("%s: in the webhook '%s': %w", cfg.Where("webhooks"), name, err)
		}
		all[made.path] = made
	}
	return all, nil
}

func newHook(name string, s hookSettings, configDir string, maxBody int) (h *hook, err error) {
	h = &hook{
		path: cleanPath(name), verify: s.Verify, maxBody: maxBody, limit: "max_hook_body", description: s.Description,
	}
	if err := store.CheckTag(tagOf(h.path)); err != nil {
		return nil, err
	}
	switch {
	case s.MaxBody < 0:
		return nil, errors.New("max_body may not be negative")
	case s.MaxBody > 0:
		h.maxBody, h.limit = s.MaxBody, "the hook's max_body"
	case s.Verify == "github" || s.Verify == "gitlab":
		h.maxBody, h.limit = largestPush, "the hook's max_body"
	}
	if h.sender, err = newSender(s, configDir); err != nil {
		return nil, err
	}
	if s.Schema != nil {
		if h.schema, err = schema.Compile(s.Schema); err != nil {
			return nil, fmt.Errorf("schema: %w", err)
		}
	}
	h.queue, err = queueOf(h, s)
	return h, err
}

func newSender(s hookSettings, configDir string) (sender, error) {
	kinds := []string{"sns", "sqs", "github", "gitlab", "standard", "bearer", "basic", "token", "none"}
	switch hasSecret := len(s.Secrets)+len(s.SecretFiles) > 0; {
	case !slices.Contains(kinds, s.Verify):
		return nil, fmt.Errorf("verify must be one of %s, not '%s'%s", strings.Join(kinds, ", "), s.Verify,
			suggest.Hint(s.Verify, kinds))
	case hasSecret && slices.Contains([]string{"sns", "sqs", "token", "none"}, s.Verify):
		return nil, fmt.Errorf("verify: %s would not check the secret", s.Verify)
	case len(s.Topics) > 0 && s.Verify != "sns":
		return nil, errors.New("topics is only for verify: sns")
	case s.Header != "" && s.Verify != "bearer":
		return nil, errors.New("header is only for verify: bearer")
	}
	check := map[string]func(string) error{"standard": standardhook.CheckSecret, "basic": checkBasicSecret}[s.Verify]
	switch s.Verify {
	case "none", "token":
		return anyone{}, nil
	case "sqs":
		return anyInQueue{}, nil
	case "sns":
		return newSNS(s.Topics)
	}
	keys, err := newSecrets(s, configDir, check)
	return map[string]sender{
		"github": github{keys}, "gitlab": gitlab{keys}, "standard": standard{keys}, "bearer": bearer{keys, s.Header},
		"basic": basic{keys},
	}[s.Verify], err
}

// covering returns the hook with the longest path that is, or lies above, a cleaned path, or nil.
func (all hooks) covering(below string) *hook {
	for all[below] == nil && below != "" {
		below = below[:max(strings.LastIndexByte(below, '/'), 0)]
	}
	return all[below]
}

func cleanPath(below string) string {
	return strings.Trim(path.Clean("/"+below), "/")
}

func tagOf(cleaned string) string {
	return strings.TrimSuffix(store.HookTag+"/"+cleaned, "/")
}
