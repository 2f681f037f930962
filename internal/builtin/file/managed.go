package file

import (
	"errors"
	"fmt"
	"strings"

	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/suggest"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/fetch"
	"github.com/brine-sh/brine/internal/host/hostfs"
	"github.com/brine-sh/brine/internal/host/state"
)

// keepableMode is a mode, or "keep" for that of the source.
type keepableMode struct {
	hostfs.Mode
	keep bool
}

// UnmarshalValue implements decl.Unmarshaler.
func (m *keepableMode) UnmarshalValue(v any) error {
	if m.keep = strings.EqualFold(value.Str(v), "keep"); m.keep {
		return nil
	}
	return m.Mode.UnmarshalValue(v)
}

// fileOptions are the arguments that file.recurse hands on to each of its files.
type fileOptions struct {
	ownership
	templating
	vetting
	comparison
	DirMode        hostfs.Mode `arg:"dir_mode" help:"The mode of the directories that are created."`
	Replace        bool        `arg:"replace" default:"true" help:"False leaves the content of an existing file alone."`
	Create         bool        `arg:"create" default:"true" help:"False manages a file only if it exists."`
	Backup         any         `arg:"backup" help:"minion keeps a copy of the old content in the cache."`
	ShowChanges    bool        `arg:"show_changes" default:"true" help:"False keeps the diff out of the result."`
	ShowDiff       bool        `arg:"show_diff" default:"true" help:"The old name of show_changes."`
	FollowSymlinks bool        `arg:"follow_symlinks" default:"true" help:"False replaces a link with the file, instead of writing through it."`
	KeepSource     bool        `arg:"keep_source" default:"true" help:"False drops the source from the cache afterwards."`
	Label          label       `arg:"selinux" help:"The SELinux label, as a mapping of any of seuser, serole, setype and serange. It is set with chcon, and kept through a relabelling by semanage fcontext. Without SELinux the state fails."`
	Variables      *value.Dict `arg:"kwargs,extra" help:"Other arguments are variables for the template."`

	_ struct{} `ignored:"env,saltenv,beacon_data"`
}

type managedArgs struct {
	Name string `arg:"name,required" help:"The file's absolute path."`
	sourceArgs
	inlineArgs
	Mode     keepableMode `arg:"mode" help:"The file's mode, or keep for that of the source."`
	Attrs    *string      `arg:"attrs" help:"The letters of the chattr attributes that the file should have."`
	MakeDirs bool         `arg:"makedirs" help:"Create missing parent directories."`
	encodingArgs
	fileOptions

	// The engine takes this one out; another state that hands it on gets no beacon, as in Salt.
	_ struct{} `ignored:"beacon"`
}

// sourceArgs name a source and say how to check it.
type sourceArgs struct {
	Source     any    `arg:"source" help:"A salt://, http(s)://, ftp://, s3://bucket/key or file:// URL or a local path, or a list of which the first that exists is used. An item may be URL: hash. A login goes in the URL, percent-encoded. FTP is passive, and uses no proxy."`
	Hash       string `arg:"source_hash" help:"The source's hash, or the path or URL of a file of hashes. A hash is md5, sha1 or SHA-2, bare or as sha256=digest. Nothing is downloaded while the file has it."`
	HashName   string `arg:"source_hash_name" help:"The source's name in the file of hashes. Next come the managed file's name, the source's name, and the first hash."`
	SkipVerify bool   `arg:"skip_verify" help:"Use a download without checking its hash. As in Salt, file.managed keeps using its first download."`
	UseETag    bool   `arg:"use_etag" help:"Download again only when the server's ETag has changed."`
	VerifySSL  bool   `arg:"verify_ssl" default:"true" help:"False accepts any server certificate."`
	fetch.Signing
}

func (a sourceArgs) options() fetch.Options {
	return fetch.Options{UseETag: a.UseETag, ReuseCached: a.SkipVerify, Insecure: !a.VerifySSL, Signing: a.Signing}
}

func managedState() *state.Function {
	return state.Declare(decl.Doc{
		Name:    "file.managed",
		Summary: "Keep a file's content, owner and mode as declared.",
		Example: "{name: /etc/app.conf, source: 'salt://app/app.conf.j2', template: jinja, context: {port: 8080}, " +
			"mode: '0640'}",
	}, func(step *state.Step, args managedArgs) (state.Plan, error) {
		args.warnOfUnknown(step, decl.For[managedArgs]())
		return args.PlanSigned(step, args.SkipVerify, args.plan)
	})
}

// warnOfUnknown reports likely typos. They cannot be refused, because Salt makes them template variables.
func (o fileOptions) warnOfUnknown(step *state.Step, signature *decl.Signature) {
	for key := range o.Variables.All() {
		name := value.Str(key)
		if strings.HasPrefix(name, "__") {
			continue
		}
		if hint := suggest.Hint(name, signature.Names()); o.Template == "" {
			step.Warn(fmt.Sprintf("'%s' is unknown, and is ignored%s", name, hint))
		} else {
			step.Warn(fmt.Sprintf("'%s' is unknown, and serves only as a template variable%s", name, hint))
		}
	}
}

func (a managedArgs) plan(step *state.Step) (state.Plan, error) {
	path, err := hostfs.Absolute(a.Name)
	if err != nil {
		return state.Plan{}, err
	}
	inline, err := a.inline(step)
	if err != nil {
		return state.Plan{}, err
	}
	file := destination{
		name: path, perms: a.perms(a.Mode.Mode), attrs: a.Attrs, makeDirs: a.MakeDirs, dirMode: a.DirMode,
		backup: a.Backup, showChanges: a.ShowChanges && a.ShowDiff, vetting: a.vetting, hasSource: value.Truth(a.Source),
		label: a.Label, comparison: a.comparison, signing: a.options(),
	}
	if a.SignsHashes() && !file.hasSource {
		return state.Plan{}, errors.New("'source_hash_sig' needs a 'source'")
	}
	hasContent := inline != nil || file.hasSource
	if err := file.inspect(a.FollowSymlinks); err != nil {
		return state.Plan{}, err
	}
	switch {
	case file.info == nil && !a.Create:
		return nothingToDo("File %s is not present and is not set for creation", path)
	case !hasContent, file.info != nil && !a.Replace:
		return file.plan(step, nil)
	case inline != nil:
		return file.plan(step, inline)
	}
	return a.planSource(step, file)
}

func (a managedArgs) inline(step *state.Step) (*content, error) {
	data, err := a.lookUp(step)
	switch {
	case data == nil || err != nil:
		return nil, err
	case value.Truth(a.Source):
		return nil, errors.New("'source' cannot be combined with 'contents', 'contents_pillar' or 'contents_grains'")
	case a.Mode.keep:
		return nil, errors.New("'mode: keep' needs a source")
	}
	text, isText := a.asLines(data)
	if a.Template != "" && !isText {
		return nil, errors.New("the contents are binary, and cannot be a template")
	} else if a.Template != "" {
		if text, err = a.renderText(step, text, accumulatorsOf(step).variables(hostfs.ExpandUser(a.Name))); err != nil {
			return nil, err
		}
	}
	step.Want(text.S)
	encoded, err := a.encode(text.S)
	return &content{data: encoded}, err
}

func (a managedArgs) planSource(step *state.Step, file destination) (state.Plan, error) {
	choice, options, err := a.choose(step, file.name)
	if err != nil {
		return state.Plan{}, err
	}
	plan, err := a.planChoice(step, file, choice, options)
	if a.KeepSource {
		return plan, err
	}
	return plan.Finally(err, func() error { return choice.Forget(step.Call) })
}

// planChoice fetches nothing while the file has the source's hash.
func (a managedArgs) planChoice(
	step *state.Step, file destination, choice fetch.Choice, options fetch.Options,
) (state.Plan, error) {
	var known fetch.File
	switch {
	case a.Template != "" || !file.isRegular():
	case choice.Kind == fetch.Remote:
		known.Sum = options.Sum
	case choice.Kind == fetch.Tree && !a.KeepSource:
		known, _ = choice.Describe(step.Call) // Get reports it.
	}
	if !known.Sum.IsZero() && known.Sum.Describes(file.path) {
		wantSource(step, choice, options, known)
		if a.Mode.keep {
			file.perms.Mode = known.Mode
		}
		return file.plan(step, nil)
	}
	found, err := choice.Get(step.Call, options)
	if err != nil {
		return state.Plan{}, err
	}
	if a.Mode.keep {
		file.perms.Mode = found.Mode
	}
	wanted := &content{path: found.Path, sum: found.Sum}
	if a.Template != "" {
		if err := found.RefuseOverwrite(file.info); err != nil {
			return state.Plan{}, err
		}
		variables := fileVariables(a.Variables, file, a.Mode.Mode, choice)
		variables.Update(accumulatorsOf(step).variables(file.name))
		text, err := a.renderFile(step, choice.Source, found, variables)
		if err != nil {
			return state.Plan{}, err
		}
		wanted = &content{data: text}
	} else {
		wantSource(step, choice, options, found)
	}
	return file.plan(step, wanted)
}

// wantSource passes over a download with a hash, which choose has wanted already.
func wantSource(step *state.Step, choice fetch.Choice, options fetch.Options, file fetch.File) {
	if choice.Kind == fetch.Tree || options.Sum.IsZero() {
		step.Want(file.Identity())
	}
}

// choose settles on one source, and on what it will be checked against.
func (a sourceArgs) choose(step *state.Step, dest string) (fetch.Choice, fetch.Options, error) {
	options := a.options()
	choice, err := fetch.Choose(step.Call, a.Source, a.Hash, step.Env, options)
	if err == nil {
		err = choice.RequireCheck(a.SkipVerify || a.UseETag)
	}
	// The tree vouches for its own files, and Salt ignores a hash given for one, unless that is signed.
	if err == nil && (a.SignsHashes() || !a.SkipVerify && choice.Kind != fetch.Tree) {
		options.Sum, err = choice.Sum(step.Call, step.Env, fetch.Names{HashName: a.HashName, Dest: dest}, options)
		step.Want(fmt.Sprint(options.Sum))
	}
	return choice, options, err
}

// fileVariables adds what a template is told of its file to the further arguments.
func fileVariables(further *value.Dict, file destination, mode hostfs.Mode, choice fetch.Choice) *value.Dict {
	variables := further.Clone()
	variables.Update(value.DictOf("name", file.name, "source", choice.Given, "user", file.perms.User,
		"group", file.perms.Group, "mode", nil, "attrs", nil))
	if mode.Set {
		variables.Set("mode", mode.String())
	}
	if file.attrs != nil {
		variables.Set("attrs", *file.attrs)
	}
	return variables
}
