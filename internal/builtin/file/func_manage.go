package file

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"

	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/fetch"
	"github.com/brine-sh/brine/internal/host/hostfs"
	"github.com/brine-sh/brine/internal/host/state"
	"github.com/brine-sh/brine/internal/lang/module"
)

// contentsArg is a file's text, which these functions write as it is.
type contentsArg struct {
	Contents *string `arg:"contents" help:"The file's text, in place of a source."`
}

type ownLinkArg struct {
	Follow bool `arg:"follow_symlinks" help:"Work on what a link leads to."`
}

type returnArg struct {
	Return *value.Dict `arg:"ret" help:"A state's result so far, to add to."`
}

// fetchedCall describes a file by what file.get_managed returned.
type fetchedCall struct {
	nameArg
	Fetched string `arg:"sfn" help:"The source's path here, if it has been fetched."`
	Source  string `arg:"source" help:"The source."`
	Sum     struct {
		Type string `arg:"hash_type"`
		Hex  string `arg:"hsum"`
	} `arg:"source_sum" help:"The source's hash, as a mapping of hash_type and hsum."`
	permsArgs
	envArg
	contentsArg
	label
	VerifySSL bool `arg:"verify_ssl" default:"true" help:"False accepts any server certificate."`
	comparison
}

type checkMetaCall struct {
	fetchedCall
	ownLinkArg
}

type keepModeArg struct {
	KeepMode bool `arg:"keep_mode" help:"Take the mode of the source."`
}

type manageCall struct {
	fetchedCall
	returnArg
	Backup   any  `arg:"backup" help:"minion keeps a copy of the old content in the cache."`
	MakeDirs bool `arg:"makedirs" help:"Create missing parent directories."`
	Template any  `arg:"template" help:"Has no effect: file.get_managed renders."`
	showChangesArg
	DirMode    hostfs.Mode `arg:"dir_mode" help:"The mode of the directories that are created."`
	Follow     bool        `arg:"follow_symlinks" default:"true" help:"False replaces a link with the file."`
	SkipVerify bool        `arg:"skip_verify" help:"Do not check the source against source_sum."`
	keepModeArg
	encodingArgs
	UseETag bool `arg:"use_etag" help:"Download again only when the server's ETag has changed."`
	fetch.Signing

	_ struct{} `unknown:"warn" ignored:"win_owner,win_perms,win_deny_perms,win_inheritance,win_perms_reset"`
}

type checkCall struct {
	renderingCall
	contentsArg
	keepModeArg
	label
	ownLinkArg
}

func manageFunctions() []*module.Function {
	const example = "{name: /etc/app.conf, source: 'salt://app.conf', mode: '0640'}"
	return []*module.Function{
		module.Declare(decl.Doc{
			Name:    "file.manage_file",
			Summary: "Bring a file in line with a source or some text, and return a state's result.", Example: example,
		}, manageFile).
			Order("name,sfn,ret,source,source_sum,user,group,mode,attrs,saltenv,backup,makedirs,template",
				"show_changes,contents,dir_mode,follow_symlinks,skip_verify,keep_mode,encoding,encoding_errors",
				"seuser,serole,setype,serange,verify_ssl,use_etag"),
		module.Declare(decl.Doc{
			Name: "file.check_file_meta", Summary: "Return what file.manage_file would change.", Example: example,
		}, checkFileMeta),
		module.Declare(decl.Doc{
			Name:    "file.check_managed_changes",
			Summary: "Return what file.managed would change, or False and an error.", Example: example,
		},
			func(call *module.Call, args checkCall) (any, error) {
				plan, err := args.plan(call)
				if err != nil {
					return value.Tuple{false, err.Error()}, nil // Salt's callers read the error from the result.
				}
				return args.changesOf(plan), nil
			}).Order("name,source,source_hash,source_hash_name,user,group,mode,attrs,template,context,defaults",
			"saltenv,contents,skip_verify,keep_mode,seuser,serole,setype,serange,verify_ssl,follow_symlinks"),
		module.Declare(decl.Doc{
			Name: "file.check_managed", Summary: "Return the result and the comment of a dry run of file.managed.",
			Example: example,
		}, checkManaged).
			Order("name,source,source_hash,source_hash_name,user,group,mode,attrs,template,context,defaults",
				"saltenv,contents,skip_verify,seuser,serole,setype,serange,follow_symlinks"),
		module.Declare(decl.Doc{
			Name:    "file.check_perms",
			Summary: "Set a path's owner, mode and attributes. Return a state's result, and what they were.",
			Example: "{name: /etc/app.conf, user: app, mode: '0640'}",
		}, checkPerms),
	}
}

func (a permsArgs) destination(name string, wanted label) destination {
	return destination{name: hostfs.ExpandUser(name), perms: a.perms(), attrs: a.Attrs, label: wanted, showChanges: true}
}

func (d *destination) inspectAndPlan(step *state.Step, followLink bool, wanted *content) (state.Plan, error) {
	if err := d.inspect(followLink); err != nil {
		return state.Plan{}, err
	}
	return d.plan(step, wanted)
}

// changesOf returns a plan's changes. As in Salt, once any kind is ignored it first says whether they matter.
func (a slightArgs) changesOf(plan state.Plan) any {
	if a.ignoresAny() {
		return value.Tuple{plan.Apply != nil && !plan.Slight, plan.Changes.Clone()}
	}
	return plan.Changes.Clone()
}

func (a checkCall) plan(call *module.Call) (state.Plan, error) {
	step, file := a.step(call), a.destination(a.Name, a.label)
	file.comparison = a.comparison
	if a.Contents != nil {
		a.Source = nil
	}
	wanted, _, found, err := a.content(step)
	if err != nil {
		return state.Plan{}, err
	}
	if a.KeepMode {
		file.perms.Mode = found.Mode.Or(a.Mode)
	}
	if a.Contents != nil {
		wanted = &content{data: *a.Contents}
	}
	// As in Salt, a link's content is that of its target.
	return file.inspectAndPlan(step, a.Follow || wanted != nil, wanted)
}

func checkManaged(call *module.Call, args checkCall) (any, error) {
	plan, err := args.plan(call)
	if err != nil {
		return value.Tuple{false, err.Error()}, nil // Salt's callers read the error from the result.
	} else if plan.Changes.Len() == 0 {
		return value.Tuple{true, "The file " + args.Name + " is in the correct state"}, nil
	}
	var comment strings.Builder
	comment.WriteString("The following values are set to be changed:\n")
	for key, change := range plan.Changes.All() {
		fmt.Fprintf(&comment, "%s: %s\n", key, value.Str(change))
	}
	return value.Tuple{nil, comment.String()}, nil
}

func (a fetchedCall) options() fetch.Options {
	return fetch.Options{
		Insecure: !a.VerifySSL, Sum: fetch.Sum{Type: cmp.Or(a.Sum.Type, "sha256"), Hex: strings.ToLower(a.Sum.Hex)},
	}
}

// content checks a source against the hash, unless it is the tree's own file.
func (a fetchedCall) content(step *state.Step, options fetch.Options) (*content, error) {
	if a.Contents != nil {
		return &content{data: *a.Contents}, nil
	} else if a.Fetched == "" && a.Source == "" {
		return nil, nil
	}
	source, err := fetch.Parse(cmp.Or(a.Fetched, a.Source), step.Env)
	if err != nil {
		return nil, err
	}
	if strings.HasPrefix(a.Source, "salt://") {
		options.Sum = fetch.Sum{}
	}
	found, err := source.Get(step.Call, options)
	return &content{path: found.Path, sum: found.Sum}, err
}

func checkFileMeta(call *module.Call, args checkMetaCall) (any, error) {
	step, file := args.step(call), args.destination(args.Name, args.label)
	wanted, err := args.content(step, args.options())
	if err != nil {
		return nil, err
	}
	file.comparison = args.comparison
	plan, err := file.inspectAndPlan(step, args.Follow || wanted != nil, wanted)
	return args.changesOf(plan), err
}

func manageFile(call *module.Call, args manageCall) (any, error) {
	if filepath.Dir(args.Fetched) == renderedDir(call) {
		defer func() { _ = os.Remove(args.Fetched) }()
	}
	step := args.step(call)
	plan, err := args.plan(step)
	result := carryOut(step, plan, err)
	returned := args.with(args.Name, result)
	// Like Salt's, this comment replaces the caller's; but not one that explains a failure.
	if returned.Get("result") != false || result.Verdict == state.Failed {
		returned.Set("comment", result.Comment)
	}
	return returned, nil
}

func (a manageCall) plan(step *state.Step) (state.Plan, error) {
	file, options := a.destination(a.Name, a.label), a.options()
	file.makeDirs, file.dirMode, file.backup, file.showChanges, file.hasSource = a.MakeDirs, a.DirMode, a.Backup,
		a.ShowChanges, a.Source != ""
	options.UseETag, options.Signing = a.UseETag, a.Signing
	file.comparison, file.signing = a.comparison, options
	if a.SkipVerify {
		options.Sum = fetch.Sum{}
	}
	wanted, err := a.content(step, options)
	if err == nil && a.SignsHashes() && options.Sum.IsZero() {
		err = errors.New("'source_hash_sig' needs the source_sum that file.get_managed has checked against it")
	}
	if err == nil && a.Contents != nil {
		wanted.data, err = a.encode(wanted.data)
	}
	if err == nil && a.KeepMode {
		file.perms.Mode, err = a.sourceMode(step)
	}
	if err != nil {
		return state.Plan{}, err
	}
	return file.inspectAndPlan(step, a.Follow, wanted)
}

func (a manageCall) sourceMode(step *state.Step) (hostfs.Mode, error) {
	source, err := fetch.Parse(a.Source, step.Env)
	if err != nil || a.Source == "" || source.Kind == fetch.Remote {
		return a.Mode, err
	}
	found, err := source.Get(step.Call, fetch.Options{})
	return found.Mode, err
}

func carryOut(step *state.Step, plan state.Plan, err error) state.Result {
	if err != nil {
		return state.Result{Verdict: state.Failed, Comment: err.Error()}
	}
	return step.CarryOut(plan)
}

// with adds a result's changes and verdict to the caller's own. A failure of either stands.
func (a returnArg) with(name string, result state.Result) *value.Dict {
	returned := value.DictOf("name", hostfs.ExpandUser(name), "changes", value.NewDict(), "comment", "", "result", true)
	returned.Update(a.Return)
	changes := returned.GetDict("changes").Clone()
	changes.Update(result.Changes)
	returned.Set("changes", changes)
	returned.Update(result.Extra)
	if result.Verdict != state.Succeeded && returned.Get("result") != false {
		returned.Set("result", result.Verdict.Value())
	}
	return returned
}
