package file

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"github.com/brine-sh/brine/internal/data/charset"
	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/fetch"
	"github.com/brine-sh/brine/internal/host/hostfs"
	"github.com/brine-sh/brine/internal/host/state"
	"github.com/brine-sh/brine/internal/lang/module"
)

// The functions here and in func_manage.go are the steps of Salt's file.managed, which users' own states call one by
// one. They are built on the parts of brine's.

type envArg struct {
	Env string `arg:"saltenv" help:"The environment of salt:// sources."`
}

// step lets a function use what the states do.
func (a envArg) step(call *module.Call) *state.Step {
	return &state.Step{Call: call, Env: fetch.Env(call, a.Env)}
}

// permsArgs are the arguments that these functions share.
type permsArgs struct {
	userArg
	groupArg
	Mode  hostfs.Mode `arg:"mode" help:"The file's mode."`
	Attrs *string     `arg:"attrs" help:"The letters of the chattr attributes that the file should have."`
}

func (a permsArgs) perms() hostfs.Perms {
	return hostfs.Perms{User: a.User, Group: a.Group, Mode: a.Mode}.Resolve()
}

// renderingCall says where a file's content comes from.
type renderingCall struct {
	nameArg
	sourceArgs
	permsArgs
	templating
	envArg
	comparison
	Variables *value.Dict `arg:"kwargs,extra" help:"Other arguments are variables for the template."`
}

// content fetches the source, and renders it if there is an engine. With no source there is none.
func (a renderingCall) content(step *state.Step) (wanted *content, choice fetch.Choice, found fetch.File, err error) {
	if !value.Truth(a.Source) {
		return nil, choice, found, nil
	}
	choice, options, err := a.choose(step, a.Name)
	if err == nil {
		found, err = choice.Get(step.Call, options)
	}
	if err != nil || a.Template == "" {
		return &content{path: found.Path, sum: cmp.Or(options.Sum, found.Sum)}, choice, found, err
	}
	dest, _ := hostfs.Stat(hostfs.ExpandUser(a.Name), true) // Whoever writes it reports that.
	if err := found.RefuseOverwrite(dest); err != nil {
		return nil, choice, found, err
	}
	variables := fileVariables(a.Variables, destination{name: a.Name, perms: a.perms(), attrs: a.Attrs}, a.Mode, choice)
	text, err := a.renderFile(step, choice.Source, found, variables)
	return &content{data: text}, choice, found, err
}

type sourceListCall struct {
	Source any `arg:"source" help:"A source, or a list of them."`
	Hash   any `arg:"source_hash" help:"The hash of those that have none of their own."`
	envArg
}

type extractHashCall struct {
	Path     string `arg:"hash_fn,required" help:"The path of a file of hashes."`
	Type     string `arg:"hash_type,nullable" default:"sha256" help:"The type of hash to look for. Empty text takes any."`
	FileName string `arg:"file_name" help:"The path that the source is for."`
	Source   string `arg:"source" help:"The source."`
	HashName string `arg:"source_hash_name" help:"The source's name in the file."`
}

func sourceFunctions() []*module.Function {
	return []*module.Function{
		module.Declare(decl.Doc{
			Name: "file.source_list", Summary: "Return the first of some sources that exists, and its hash.",
			Example: "{source: ['salt://web1.conf', 'salt://default.conf']}",
		}, sourceList),
		module.Declare(decl.Doc{
			Name:    "file.get_managed",
			Summary: "Fetch and render a source. Return its path here, its hash, and an error or empty text.",
			Example: "{name: /etc/app.conf, template: jinja, source: 'salt://app.conf.j2'}",
		}, getManaged).
			Order("name,template,source,source_hash,source_hash_name,user,group,mode,attrs,saltenv,context",
				"defaults,skip_verify,verify_ssl,use_etag"),
		onHost("extract_hash", "Find a source's hash in a file of hashes, or return None.",
			"{hash_fn: /tmp/SHA256SUMS, source: app.zip}", extractHashCall.run),
	}
}

func sourceList(call *module.Call, args sourceListCall) (any, error) {
	if _, isList := value.AsSlice(args.Source); !isList {
		return value.Tuple{args.Source, args.Hash}, nil
	}
	choice, err := fetch.Choose(call, args.Source, "", fetch.Env(call, args.Env), fetch.Options{})
	if choice.Hash != "" {
		args.Hash = choice.Hash
	}
	return value.Tuple{choice.Given, args.Hash}, err
}

func sumDict(sum fetch.Sum) *value.Dict { return value.DictOf("hash_type", sum.Type, "hsum", sum.Hex) }

func getManaged(call *module.Call, args renderingCall) (any, error) {
	wanted, choice, _, err := args.content(args.step(call))
	if err == nil && wanted != nil {
		err = wanted.checkSignature(args.step(call), args.options())
	}
	if err == nil && wanted != nil && args.Template != "" {
		wanted.path, err = saveRendered(call, wanted.data)
	}
	if err == nil && wanted != nil && wanted.sum.IsZero() {
		wanted.sum, err = fetch.HashFile(wanted.path, "")
	}
	switch {
	case err != nil:
		return value.Tuple{"", value.NewDict(), err.Error()}, nil // Salt's callers read the error from the result.
	case wanted == nil:
		return value.Tuple{"", value.NewDict(), ""}, nil
	case choice.Kind != fetch.Remote && args.Template == "":
		// Callers remove the path that they get, which must then not be the source itself.
		wanted.path = ""
	}
	return value.Tuple{wanted.path, sumDict(wanted.sum), ""}, nil
}

func renderedDir(call *module.Call) string { return filepath.Join(call.Host.CacheDir, "rendered") }

// saveRendered keeps a rendering, privately, until file.manage_file or the caller removes it.
func saveRendered(call *module.Call, text string) (string, error) {
	if err := os.MkdirAll(renderedDir(call), 0o700); err != nil {
		return "", err
	}
	file, err := os.CreateTemp(renderedDir(call), "")
	if err != nil {
		return "", err
	}
	_, err = file.WriteString(text)
	return file.Name(), errors.Join(err, file.Close())
}

func (a extractHashCall) run() (any, error) {
	text, err := charset.ReadFile(a.Path)
	if err != nil {
		return nil, err
	}
	source, _, _ := strings.Cut(a.Source, "?")
	sum := fetch.PickSum(text, a.Type, source, fetch.Names{HashName: a.HashName, Dest: a.FileName})
	if sum.IsZero() {
		return nil, nil
	}
	return sumDict(sum), nil
}
