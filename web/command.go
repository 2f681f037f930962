package web

import (
	"cmp"
	"net/http"
	"net/url"
	"strings"

	"github.com/brine-sh/brine/internal/builtin/manual"
	"github.com/brine-sh/brine/internal/core/dispatch"
	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/serialize"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/data/yaml"
	"github.com/brine-sh/brine/internal/host/shell"
	"github.com/brine-sh/brine/internal/lang/module"
	"github.com/brine-sh/brine/internal/lang/target"
	"github.com/brine-sh/brine/internal/wire"
	"github.com/brine-sh/brine/store"
)

const agentsPerPreview = 60

// command is the form, as it was typed.
type command struct {
	Kind, Target, Type, Function, Arguments, Batch string
	Dry                                            bool
}

func readCommand(form url.Values) command {
	get := func(name string) string { return strings.TrimSpace(form.Get(name)) }
	return command{
		Kind: cmp.Or(get("kind"), wire.KindModule), Target: get("target"), Type: cmp.Or(get("type"), usualTargetType),
		Function: get("function"), Arguments: get("arguments"), Batch: get("batch"), Dry: get("dry") != "",
	}
}

type commandPage struct {
	command
	Types     []string
	Functions []suggestion
	Help      *functionHelp
	Problem   string
	// Preview is nil until the form is a call that the user may send.
	Preview *preview
}

type suggestion struct{ Name, Synopsis string }

type functionHelp struct {
	manual.Entry
	Typed string
}

type preview struct {
	// Agents holds the first of the Count that match.
	Agents      []agentRow
	Count, Down int
	Missing     []string
	Arguments   []field
	Seal        string
}

// previewCommand fills in the form from the address, or from what was posted. Arguments may hold a password, so the
// form is always posted, and no link or script puts them in an address.
func (v *visit) previewCommand() error {
	if v.isPost() {
		return v.showCommand(readCommand(v.r.PostForm), "")
	}
	c := readCommand(v.query)
	if kinds := v.kinds(); v.param("kind") == "" && len(kinds) > 0 {
		c.Kind = kinds[0]
	}
	return v.showCommand(c, "")
}

func (v *visit) showCommand(c command, notice string) error {
	shown := commandPage{command: c, Types: target.Kinds()}
	registry := v.Dispatcher.BuiltIns[shown.Kind]
	if registry == nil {
		return refusal(http.StatusBadRequest, "'kind' must be module, runner or wheel.")
	}
	shown.Functions = v.functionsOf(shown.Kind)
	if function := registry.Lookup(shown.Function); function != nil {
		shown.Help = helpOf(function)
	}
	if shown.Function != "" && (shown.Target != "" || shown.Kind != wire.KindModule) {
		var err error
		if shown.Preview, err = v.preview(shown.command); err != nil {
			shown.Problem = v.explain(err).Message
		}
	}
	return v.show(page{Template: "command", Title: "Run a command", Section: "command", Notice: notice, Data: shown})
}

// functionsOf lists the functions that the user may call somewhere, if only with certain arguments.
func (v *visit) functionsOf(kind string) (listed []suggestion) {
	for _, name := range v.reader.Functions(kind) {
		each := suggestion{Name: name}
		if function := v.Dispatcher.BuiltIns[kind].Lookup(name); function != nil {
			each.Synopsis = function.Synopsis()
		}
		listed = append(listed, each)
	}
	return listed
}

// defaultOf is a parameter's default as text, or "" if that is None.
func defaultOf(param decl.Param) string {
	if param.Default == nil {
		return ""
	}
	return value.Repr(param.Default)
}

// helpOf writes the function's example as it would be typed into the form.
func helpOf(function *module.Function) *functionHelp {
	entry := manual.OfFunction(function)
	example, _ := entry.ExampleArguments() // A test binds every example.
	var words []string
	for key, item := range example.All() {
		text, isText := value.AsString(item)
		if !isText || !value.Equal(yaml.ParseArgValue(text), text) {
			encoded, _ := value.ToJSON(item, value.JSONOptions{})
			text = string(encoded)
		}
		words = append(words, value.Str(key)+"="+serialize.ShellQuote(text))
	}
	return &functionHelp{entry, strings.Join(words, " ")}
}

// prepare turns the form into a request, and shows what that would do.
func (v *visit) prepare(c command) (request dispatch.Request, job store.NewJob, err error) {
	request = dispatch.Request{Kind: c.Kind, Function: c.Function, CheckArguments: true}
	if c.Kind == wire.KindModule {
		request.Target, request.TargetType, request.Batch = c.Target, c.Type, c.Batch
	}
	words, err := shell.Split(c.Arguments)
	if err != nil {
		return request, job, refusal(http.StatusBadRequest, "The arguments cannot be read: %v.", err)
	}
	request.Args, request.Kwargs = yaml.ParseArgWords(words)
	if c.Dry {
		// Any other function might ignore the argument, and make its changes.
		function := v.Dispatcher.BuiltIns[c.Kind].Lookup(c.Function)
		if function == nil || function.Signature == nil || !function.Signature().Has("test") {
			return request, job, refusal(http.StatusBadRequest,
				"%s has no dry run. Switch that off to run it for real.", c.Function)
		}
		request.Kwargs = request.Kwargs.Clone()
		request.Kwargs.Set("test", true)
	}
	job, err = v.Auth.Preview(v.ctx, v.who, request)
	return request, job, err
}

func (v *visit) preview(c command) (*preview, error) {
	_, job, err := v.prepare(c)
	if err != nil {
		return nil, err
	}
	shown := &preview{Missing: job.Missing, Arguments: argumentFields(job.Job), Seal: seal(c, job.Agents)}
	if c.Kind != wire.KindModule {
		return shown, nil
	}
	presences, err := v.reader.Presences(v.ctx)
	for _, id := range job.Agents {
		shown.Count++
		if shown.Count <= agentsPerPreview {
			shown.Agents = append(shown.Agents, agentRow{ID: id, Status: statusOfAgent(presences[id])})
		}
		if !presences[id].Online {
			shown.Down++
		}
	}
	return shown, err
}

// sendCommand starts only the call that was shown, and only on the agents that were.
func (v *visit) sendCommand() error {
	if !v.r.PostForm.Has("seal") {
		return v.previewCommand()
	}
	c := readCommand(v.r.PostForm)
	request, prepared, err := v.prepare(c)
	if err != nil || seal(c, prepared.Agents) != v.r.PostForm.Get("seal") {
		return v.showCommand(c, "Nothing was sent: the command or its agents changed after the preview. Check it again.")
	}
	job, err := v.Auth.Start(v.ctx, v.who, request)
	if err != nil {
		return err
	}
	return v.goTo(v.link("jobs", job.JID), "")
}
