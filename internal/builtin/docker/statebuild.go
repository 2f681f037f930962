package docker

import (
	"archive/tar"
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"os"
	"path"
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/data/yaml"
	"github.com/brine-sh/brine/internal/host/hostfs"
	"github.com/brine-sh/brine/internal/wire"
)

const (
	// stage is a volume in the build's container. A commit leaves volumes out, so the tree and pillar stay out of the
	// image.
	stage = "/.brine"
	// stageTop names the top file of both trees, as one setting does.
	stageTop = "brine-build-top.sls"
)

type stateOptions struct {
	Base      string      `arg:"base" default:"opensuse/python" help:"The image to apply the SLS files to. It needs no Python."`
	PillarEnv string      `arg:"pillarenv,keyword" help:"The environment of their pillar."`
	Pillar    *value.Dict `arg:"pillar,keyword" help:"Pillar data for them, over the agent's own. Event text in it needs the filter safe."`
}

// stateBuild makes an image by running this binary in a container, on a copy of the tree and the pillar.
type stateBuild struct {
	stateOptions
	mods   words
	env    string
	dryRun bool
}

func (b stateBuild) check() error {
	if holdsEventText(b.Pillar) {
		return errors.New(
			"'pillar' holds text from an event, which the container could not tell from the tree's own; " +
				"pass it through '| safe' if it is meant")
	}
	return nil
}

// holdsEventText does not count what the author has declared safe.
func holdsEventText(v any) bool {
	if mapping, ok := v.(*value.Dict); ok {
		v = value.Tuple(slices.Concat(mapping.Keys(), mapping.Values()))
	}
	if all, ok := value.AsSlice(v); ok {
		return slices.ContainsFunc(all, holdsEventText)
	}
	text, _ := value.AsText(v)
	return slices.ContainsFunc(text.WithoutPlainWords().Spans, func(span value.Span) bool {
		return span.Mark != value.Safe
	})
}

// run returns the image's Id, or in a dry run the states' results.
func (b stateBuild) run(e engine, reference string) (_ *value.Dict, err error) {
	base, err := e.obtain(b.Base)
	if err != nil {
		return nil, err
	}
	command := []string{
		stage + "/brine", "call", "--local", "--config-dir", stage, "--out", "json", "--retcode-passthrough",
		"state.highstate", fmt.Sprintf("test=%t", b.dryRun),
	}
	created, err := e.object(http.MethodPost, "/containers/create",
		value.DictOf("Image", b.Base, "Entrypoint", command, "HostConfig", value.DictOf(
			"Mounts", value.NewList(value.DictOf("Type", "volume",
				"Target", stage)), "LogConfig", value.DictOf("Type", "json-file"))))
	if err != nil {
		return nil, err
	}
	id := created.GetString("Id")
	defer func() { err = errors.Join(err, e.discard(id)) }()
	results, err := b.apply(e, id)
	if err != nil || b.dryRun {
		return results, err
	}
	// A commit takes from the container what it is not given, and an empty entry point must be given as a list.
	config := base.GetDict("Config").Clone()
	config.Set("Entrypoint", value.From(value.Strings(config.Get("Entrypoint"))))
	return e.commit(id, reference, "", "", config)
}

func (b stateBuild) apply(e engine, id string) (*value.Dict, error) {
	err := e.unpackInto(id, stage, func(archive *tar.Writer) error { return b.pack(e, archive) })
	if err == nil {
		err = e.post(containerPath(id)+"/start", nil)
	}
	if err != nil {
		return nil, err
	}
	code, err := e.wait(id)
	if err != nil {
		return nil, err
	}
	output, err := e.logs(id, logArgs{Stdout: true})
	if err != nil {
		return nil, err
	}
	parsed, _ := value.FromJSON([]byte(output)) // Anything else is reported below.
	byAgent, _ := parsed.(*value.Dict)
	results := byAgent.GetDict("local")
	failures := failuresOf(results)
	if results.Len() > 0 && (b.dryRun || code == 0 && failures == "") {
		return results, nil
	}
	if failures == "" {
		complaints, _ := e.logs(id, logArgs{Stderr: true}) // They only add to the error.
		failures = lastLines(strings.Join(append(value.Strings(byAgent.Get("local")), complaints), "\n"))
	}
	return nil, fmt.Errorf("applying %s to %s failed with exit code %s:%s", strings.Join(b.mods, ", "), b.Base,
		value.Str(code), failures)
}

func failuresOf(results *value.Dict) (failures string) {
	for tag := range results.All() {
		if result := results.GetDict(tag); result.Get("result") == false {
			failures += "\n" + cmp.Or(result.GetString("__id__"), value.Str(tag)) + ": " + result.GetString("comment")
		}
	}
	return failures
}

// pack writes the stage. All of it is readable by all, since the image's user need not be root.
func (b stateBuild) pack(e engine, archive *tar.Writer) error {
	pillar, err := e.call.Host.Pillar.Compile(e.call.Context, wire.PillarRequest{
		SaltEnv: b.env, PillarEnv: cmp.Or(b.PillarEnv, e.call.Opts().GetString("pillarenv")), Override: b.Pillar,
	})
	if err != nil {
		return err
	}
	settings := value.DictOf("id", e.call.Host.ID, "file_client", "local", "root_dir", stage+"/run", "state_top", stageTop,
		"file_roots", value.DictOf(b.env, []string{stage + "/states"}),
		"pillar_roots", value.DictOf("base", []string{stage + "/pillar"}))
	for _, key := range []string{"renderer", "jinja_env", "jinja_sls_env", "failhard", "state_auto_order"} {
		if content := e.call.Opts().Get(key); content != nil {
			settings.Set(key, content)
		}
	}
	documents := value.DictOf("minion", settings, "states/"+stageTop, value.DictOf(b.env, value.DictOf("*", b.mods)),
		"pillar/"+stageTop, value.DictOf("base", value.DictOf("*", []string{"compiled"})), "pillar/compiled.sls", pillar)
	for name, data := range documents.All() {
		text, err := yaml.Dump(data, yaml.DumpOptions{})
		if err != nil {
			return err
		}
		// The first line keeps data from being read as a template.
		if err := addContent(archive, value.Str(name), "#!yaml\n"+text); err != nil {
			return err
		}
	}
	self, err := os.Executable()
	if err != nil {
		return err
	}
	return cmp.Or(archive.WriteHeader(&tar.Header{Name: "run/", Typeflag: tar.TypeDir, Mode: 0o777}),
		addFile(archive, "brine", self, 0o555), b.packTree(e, archive))
}

func (b stateBuild) packTree(e engine, archive *tar.Writer) error {
	listing, err := e.call.Files().List(e.call.Context, b.env, "")
	if err != nil {
		return err
	}
	for _, name := range listing.EmptyDirs {
		if err := archive.WriteHeader(
			&tar.Header{Name: path.Join("states", name) + "/", Typeflag: tar.TypeDir, Mode: 0o755}); err != nil {
			return err
		}
	}
	for _, name := range listing.Files {
		file, err := e.call.Files().Find(e.call.Context, b.env, name)
		if err == nil {
			err = addFile(archive, path.Join("states", name), hostfs.Realpath(file.Path), file.Mode|0o444)
		}
		if err != nil {
			return fmt.Errorf("salt://%s: %w", name, err)
		}
	}
	return nil
}
