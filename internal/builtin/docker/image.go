package docker

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/secret"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/fetch"
	"github.com/brine-sh/brine/internal/host/state"
)

func (e engine) tag(image, reference string) error {
	repository, tag := splitTag(reference)
	return e.post(withQuery(imagePath(image)+"/tag", "repo", repository, "tag", tag), nil)
}

func (e engine) upload(path, source, env string) (progress, error) {
	file, err := fetch.Path(e.call, source, env)
	if err != nil {
		return progress{}, err
	}
	archive, err := os.Open(file)
	if err != nil {
		return progress{}, err
	}
	defer archive.Close()
	return e.follow(path, archive, tarHeader())
}

// load reads an archive from docker save. With a reference, the image in it gets that name.
func (e engine) load(source, env, reference string) (*value.Dict, error) {
	began := time.Now()
	done, err := e.upload("/images/load?quiet=1", source, env)
	if err != nil {
		return nil, err
	}
	ids, err := e.loaded(done)
	if err == nil && reference != "" {
		err = e.nameLoaded(ids, reference)
	}
	return timed(nonEmpty(value.DictOf("Path", secret.HideLogins(source), "Layers", ids, "Image", reference)), began), err
}

// loaded returns the short ids of the images that a load announces.
func (e engine) loaded(done progress) (ids []string, err error) {
	for line := range strings.Lines(done.output()) {
		announcement, name, _ := strings.Cut(strings.TrimSpace(line), ": ")
		if !strings.HasPrefix(announcement, "Loaded image") {
			continue
		}
		image, err := existing(e.image, name)
		if err != nil {
			return nil, err
		}
		if id := short(image.GetString("Id")); !slices.Contains(ids, id) {
			ids = append(ids, id)
		}
	}
	return ids, nil
}

func (e engine) nameLoaded(ids []string, reference string) error {
	if named, err := e.image(reference); err != nil || slices.Contains(ids, short(named.GetString("Id"))) {
		return err
	}
	if len(ids) != 1 {
		return fmt.Errorf("the archive holds %d images, and none of them is %s", len(ids), reference)
	}
	return e.tag(ids[0], reference)
}

type imageArgs struct {
	Name  string `arg:"name,required" help:"The image."`
	Tag   string `arg:"tag" help:"Its tag, unless name has one. The default is latest."`
	Force bool   `arg:"force" help:"Pull, load or build it even if it is there."`
	Load  string `arg:"load" help:"An archive from docker save, to load instead of pulling. If it has several images, one must have the name."`
	Build string `arg:"build" help:"A directory or URL with a Dockerfile, to build instead of pulling. What its .dockerignore names is left out."`
	buildOptions
	Nested *value.Dict `arg:"kwargs" help:"buildargs, cache, rm, logfile and api_response, where Salt takes them."`
	SLS    words       `arg:"sls" help:"SLS files to apply to the image base, instead of pulling. Brine's binary, every file of the environment and the agent's pillar go into a temporary volume, which is no part of the image. Templates see the container's grains, and no mine. The image keeps the command of base."`
	stateOptions
	timeoutArg
	_ struct{} `unknown:"warn" ignored:"insecure_registry"`
}

// maker returns how the image comes about, and the word for that.
func (a imageArgs) maker(step *state.Step, image string) (verb string, run func() (*value.Dict, error), err error) {
	e := engineOf(step.Call)
	switch {
	case nonEmpty(value.DictOf("build", a.Build, "load", a.Load, "sls", a.SLS)).Len() > 1:
		return "", nil, errors.New("only one of 'build', 'load' and 'sls' is permitted")
	case a.Build != "":
		options := a.buildOptions
		if a.Nested != nil {
			written := step.Low.Clone()
			written.Update(a.Nested)
			if _, _, err = decl.Bind[buildOptions](nil, a.Nested); err == nil {
				options, err = decl.Pick[buildOptions](written)
			}
		}
		return "built", func() (*value.Dict, error) { return e.build(a.Build, image, options) }, err
	case len(a.SLS) > 0:
		build := stateBuild{stateOptions: a.stateOptions, mods: a.SLS, env: step.Env}
		return "built", func() (*value.Dict, error) { return build.run(e, image) }, build.check()
	case a.Load != "":
		return "loaded", func() (*value.Dict, error) { return e.load(a.Load, step.Env, image) }, nil
	}
	return "pulled", func() (*value.Dict, error) { return a.engine(step.Call).pull(image, a.Raw) }, nil
}

func planImage(step *state.Step, args imageArgs) (state.Plan, error) {
	e, image := engineOf(step.Call), withTag(args.Name, args.Tag)
	verb, run, err := args.maker(step, image)
	if err != nil {
		return state.Plan{}, err
	}
	before, err := e.image(image)
	if err != nil || before != nil && !args.Force {
		return state.Plan{Comment: "Image " + image + " already present"}, err
	}
	comment := "Image " + image + " will be " + verb
	return state.Plan{Comment: comment, Blind: before != nil, Apply: func() (state.Outcome, error) {
		changes, err := run()
		if err != nil {
			return state.Outcome{}, err
		}
		after, err := e.image(image)
		if after == nil {
			return state.Outcome{}, cmp.Or(err, fmt.Errorf("image %s is still missing", image))
		}
		if after.Get("Id") == before.Get("Id") {
			return state.Outcome{Comment: "Image '" + image + "' was " + verb + ", but there were no changes"}, nil
		}
		changes.Set("Id", cmp.Or(changes.Get("Id"), after.Get("Id")))
		return state.Outcome{Comment: "Image '" + image + "' was " + verb, Changes: changes}, nil
	}}, nil
}

func watchImage(step *state.Step, args imageArgs) (state.Plan, error) {
	args.Force = true
	return planImage(step, args)
}

func planImageAbsent(step *state.Step, args struct {
	Name   string   `arg:"name,required" help:"The image."`
	Images []string `arg:"images" help:"Several images, in place of name."`
	Force  bool     `arg:"force" help:"Remove it even if a stopped container uses it."`
}) (state.Plan, error) {
	if args.Images == nil {
		args.Images = []string{args.Name}
	}
	e := engineOf(step.Call)
	var present []string
	for _, name := range args.Images {
		reference := withTag(name, "")
		if isID(name) {
			reference = name
		}
		switch found, err := e.image(reference); {
		case err != nil:
			return state.Plan{}, err
		case found != nil:
			present = append(present, reference)
		}
	}
	if len(present) == 0 {
		return state.Plan{Comment: "All specified images are not present"}, nil
	}
	return state.Plan{Comment: "These images will be removed: " + strings.Join(present, ", "),
		Apply: func() (state.Outcome, error) {
			changes := emptyRemoval()
			for _, name := range present {
				if err := e.removeImage(name, args.Force, false, changes); err != nil {
					return state.Outcome{Changes: nonEmpty(changes)}, err
				}
			}
			return state.Outcome{
				Comment: "These images were removed: " + strings.Join(present, ", "), Changes: changes,
			}, nil
		}}, nil
}

// isID needs twelve digits, so that a name such as db is never taken for the start of an id.
func isID(name string) bool {
	return len(name) >= shortID && strings.Trim(name, "0123456789abcdef") == ""
}
