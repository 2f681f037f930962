package archive

import (
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/fetch"
	"github.com/brine-sh/brine/internal/host/hostfs"
	"github.com/brine-sh/brine/internal/host/shell"
	"github.com/brine-sh/brine/internal/host/state"
)

type extractedArgs struct {
	Name         string     `arg:"name,required" help:"The absolute path of the directory to extract into."`
	Source       any        `arg:"source,required" help:"A salt://, http(s)://, ftp://, s3://bucket/key or file:// URL or a local path, or a list of which the first that exists is used."`
	Hash         string     `arg:"source_hash" help:"The archive's hash, or the path or URL of a file of hashes."`
	HashName     string     `arg:"source_hash_name" help:"The archive's name in the file of hashes."`
	HashUpdate   bool       `arg:"source_hash_update" help:"Extract again when the hash changes, even if no file is missing. That holds for a new URL too."`
	TrustRecord  bool       `arg:"skip_files_list_verify" help:"If an archive with this hash was extracted here and has not been removed, neither fetch it nor look for each file."`
	SkipVerify   bool       `arg:"skip_verify" help:"Use a download without checking its hash."`
	UseETag      bool       `arg:"use_etag" help:"Download again only when the server's ETag has changed."`
	VerifySSL    bool       `arg:"verify_ssl" default:"true" help:"False accepts any server certificate."`
	KeepSource   bool       `arg:"keep_source" alias:"keep" default:"true" help:"False drops the source from the cache afterwards."`
	Format       string     `arg:"archive_format" help:"tar, zip or rar. By default the source's name decides."`
	Password     string     `arg:"password" help:"The password of a zip archive."`
	Options      value.Text `arg:"options" help:"Options for tar or unzip, such as --strip-components=1. Brine itself does compression, --strip-components, --exclude, --no-same-owner, --no-same-permissions and --touch, and runs the program for any other. Options that rename or select members also need if_missing."`
	Force        bool       `arg:"force" help:"Remove what has another type than the member of its name."`
	Overwrite    bool       `arg:"overwrite" help:"Extract on every run."`
	Clean        bool       `arg:"clean" help:"Before extracting, remove the archive's top-level entries from the directory."`
	CleanParent  bool       `arg:"clean_parent" help:"Before extracting, remove the whole directory."`
	User         any        `arg:"user" help:"The owner of everything that is extracted, enforced on every run."`
	Group        any        `arg:"group" help:"Its group."`
	OwnershipOn  string     `arg:"enforce_ownership_on" help:"Enforce user and group on this path within the directory instead."`
	IfMissing    string     `arg:"if_missing" help:"Do nothing if this path exists."`
	Trim         trimming   `arg:"trim_output" help:"List only this many files in the changes; True means 100."`
	ExtractPerms bool       `arg:"extract_perms" default:"true" help:"False ignores the modes in a zip archive."`
	TopLevel     bool       `arg:"enforce_toplevel" default:"true" help:"False accepts an archive that is not one directory."`
	fetch.Signing

	_ struct{} `unknown:"warn" ignored:"list_options,use_cmd_unzip"`
}

// trimming is how many names to report, or 0 for all.
type trimming int

// UnmarshalValue implements decl.Unmarshaler.
func (t *trimming) UnmarshalValue(v any) error {
	switch v := v.(type) {
	case int:
		*t = trimming(max(v, 0))
	case bool:
		if v {
			*t = 100
		}
	default:
		return errors.New("must be True, False or a number")
	}
	return nil
}

func (t trimming) apply(names []string) []string {
	if t == 0 {
		return names
	}
	return names[:min(int(t), len(names))]
}

// States returns the archive states.
func States() []*state.Function {
	return []*state.Function{state.Declare(decl.Doc{
		Name: "archive.extracted",
		Summary: "Extract a tar, zip or rar archive into a directory, unless all its files are there. The whole " +
			"archive is checked first, in a dry run too. One with a member that leads outside the directory is " +
			"refused, and a leading / is dropped from names. A tar may be compressed with gzip, bzip2, xz, lzma or " +
			"zstd. AES-encrypted zips, and rars that are encrypted or in several volumes, are refused. Salt's " +
			"list_options and use_cmd_unzip have no effect.",
		Example: "{name: /opt, source: 'https://example.com/app-1.2.tar.gz', " +
			"source_hash: 'https://example.com/SHA256SUMS', user: app}",
	}, func(step *state.Step, args extractedArgs) (state.Plan, error) {
		return args.PlanSigned(step, args.SkipVerify, args.plan)
	})}
}

func (a *extractedArgs) validate() (err error) {
	if a.Name, err = hostfs.Absolute(a.Name); err != nil {
		return err
	}
	switch a.Name = filepath.Clean(a.Name); {
	case hostfs.Exists(a.Name) && !hostfs.IsDir(a.Name):
		return fmt.Errorf("%s exists and is not a directory", a.Name)
	case a.IfMissing != "" && !filepath.IsAbs(a.IfMissing):
		return errors.New("'if_missing' must be an absolute path")
	case a.OwnershipOn != "" && !hostfs.Within(a.Name, a.OwnershipOn):
		return fmt.Errorf("'enforce_ownership_on' must be an absolute path within %s", a.Name)
	case a.Clean && a.CleanParent:
		return errors.New("only one of 'clean' and 'clean_parent' can be True")
	case a.TrustRecord && a.SkipVerify:
		return errors.New("only one of 'skip_files_list_verify' and 'skip_verify' can be True")
	}
	return nil
}

func (a extractedArgs) plan(step *state.Step) (state.Plan, error) {
	if err := a.validate(); err != nil {
		return state.Plan{}, err
	} else if a.IfMissing != "" && hostfs.Exists(a.IfMissing) {
		return state.Plan{Comment: "Path " + a.IfMissing + " exists"}, nil
	} else if a.HashUpdate && a.Hash == "" {
		step.Warn("'source_hash_update' is ignored without 'source_hash'")
	}
	choice, options, err := a.choose(step)
	if err != nil {
		return state.Plan{}, err
	}
	job := extraction{extractedArgs: a, step: step, source: choice.Source, record: recordOf(step, a, options.Sum)}
	if a.TrustRecord && job.record.isInPlace(a.Name) {
		return state.Plan{Comment: fmt.Sprintf("Archive %s existing source sum is the same as the expected one and "+
			"skip_files_list_verify argument was set to True. Extraction is not needed", job.source)}, nil
	}
	if err := job.open(options); err != nil {
		return state.Plan{}, err
	}
	plan, err := job.plan()
	if a.KeepSource {
		return plan, err
	}
	return plan.Finally(err, func() error { return choice.Forget(step.Call) })
}

func (a extractedArgs) choose(step *state.Step) (fetch.Choice, fetch.Options, error) {
	options := fetch.Options{UseETag: a.UseETag, Insecure: !a.VerifySSL, Signing: a.Signing}
	choice, err := fetch.Choose(step.Call, a.Source, a.Hash, step.Env, options)
	if err == nil {
		err = choice.RequireCheck(a.SkipVerify || a.UseETag)
	}
	if err == nil && !a.SkipVerify {
		options.Sum, err = choice.Sum(step.Call, step.Env, fetch.Names{HashName: a.HashName}, options)
	}
	return choice, options, err
}

// open fetches and lists the archive, and refuses one that is not fit to extract.
func (e *extraction) open(options fetch.Options) error {
	format, err := chooseFormat(e.Format, e.source.Path)
	if err != nil {
		return err
	} else if e.Password != "" && format != "zip" {
		return errors.New("'password' is only for zip archives")
	} else if e.Options.S != "" && format == "rar" {
		return errors.New("'options' is only for tar and zip archives")
	}
	words, err := shell.SplitOptions(e.step.Call, format, e.Options)
	if err == nil {
		e.options, err = parseOptions(format, words)
	}
	if err != nil {
		return err
	}
	found, err := e.source.Get(e.step.Call, options)
	if err == nil {
		err = options.CheckSignature(e.step.Call, e.step.Env, found.Path)
	}
	if err != nil {
		return err
	}
	e.step.Want(found.Identity())
	e.options.defaultPerms = format == "zip" && !e.ExtractPerms
	e.archive = archive{
		path: hostfs.Realpath(found.Path), format: format, password: e.Password, strip: e.options.strip,
		exclude: e.options.exclude,
	}
	if e.members, err = e.archive.list(e.step.Context); err != nil {
		return fmt.Errorf("%s: %w", e.source, err)
	}
	return e.vet()
}

func (e *extraction) vet() error {
	if err := confine(e.members); err != nil {
		return err
	}
	if len(e.members) == 0 {
		return fmt.Errorf("%s has no files to extract", e.source)
	}
	if contents := listingOf(e.members); e.TopLevel && (len(contents.topDirs()) > 1 || len(topLevel(contents.files)) > 0) {
		return errors.New(
			"the archive does not have a single top-level directory; set 'enforce_toplevel' to False, " +
				"and give it a directory of its own in 'name'")
	}
	return nil
}

// tops returns the first part of each member's path.
func tops(members []member) (names []string) {
	for _, m := range members {
		name, _, _ := strings.Cut(m.path(), "/")
		names = append(names, name)
	}
	return slices.Compact(slices.Sorted(slices.Values(names)))
}
