package docker

import (
	"cmp"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/fetch"
	"github.com/brine-sh/brine/internal/lang/module"
)

type transferArgs struct {
	Image    string `arg:"image,required" help:"The image."`
	Insecure bool   `arg:"insecure_registry" help:"Has no effect: the daemon's own settings list insecure registries."`
	Raw      bool   `arg:"api_response" help:"Return Docker's own messages too."`
	timeoutArg
}

type referenceArgs struct {
	Repository string `arg:"repository" help:"The image's repository."`
	Tag        string `arg:"tag" default:"latest" help:"Its tag."`
}

func (a referenceArgs) reference() string {
	if a.Repository == "" {
		return ""
	}
	return withTag(a.Repository, a.Tag)
}

func imageFunctions() []*module.Function {
	const image, named = "{image: 'nginx:1.27'}", "{name: 'nginx:1.27'}"
	return []*module.Function{
		about("inspect_image", "Describe an image.", engine.image, whole),
		declare("images", "Describe images, by their ids.", "{all: true}", images),
		declare("list_tags", "List every image's tags.", "", func(e engine, _ module.NoArgs) (any, error) {
			return e.tags()
		}),
		declare("resolve_image_id", "Return an image's id, or False.", named, func(e engine, args nameArg) (any, error) {
			found, err := e.image(args.Name)
			if found == nil {
				return false, err
			}
			return found.Get("Id"), nil
		}),
		declare("resolve_tag", "Return an image's tag, or else its id, or False.", named, resolveTag),
		declare("history", "Describe the steps that made an image, from the first.", named, history),
		declare("layers", "List the ids of an image's layers, from the first.", named,
			func(e engine, args nameArg) (any, error) {
				steps, err := e.steps(args.Name)
				ids := value.NewList()
				for _, step := range steps {
					ids.Append(short(step.GetString("Id")))
				}
				return ids, err
			}),
		declare("search", "Search Docker Hub.", "{name: nginx}", search),
		declare("pull", "Pull an image.", image, func(e engine, args transferArgs) (any, error) {
			return args.engine(e.call).pull(args.Image, args.Raw)
		}).
			Order("image,insecure_registry,api_response,client_timeout"),
		declare("push", "Push an image.", image, func(e engine, args transferArgs) (any, error) {
			return args.engine(e.call).push(args.Image, args.Raw)
		}).
			Order("image,insecure_registry,api_response,client_timeout"),
		declare("build", "Build an image from a Dockerfile.", "{path: /srv/app, repository: app, tag: '2'}",
			func(e engine, args struct {
				Path string `arg:"path,required" help:"A directory or URL with a Dockerfile."`
				referenceArgs
				buildOptions
				_ struct{} `unsupported:"fileobj"`
			}) (any, error) {
				return e.build(args.Path, args.reference(), args.buildOptions)
			}).Order("path,repository,tag,cache,rm,api_response,fileobj,dockerfile,buildargs,logfile"),
		declare("sls_build", "Build an image by applying SLS files to another.",
			"{repository: app, base: 'debian:12', mods: app}", slsBuild),
		declare("load", "Load an archive from docker save.", "{path: 'salt://images/app.tar'}", func(e engine, args struct {
			Path string `arg:"path,required" help:"The archive: a path, a URL or a salt:// source."`
			referenceArgs
		}) (any, error) {
			return e.load(args.Path, fetch.Env(e.call, ""), args.reference())
		}),
		declare("commit", "Make an image of a container.", "{name: web, repository: snapshot}", func(e engine, args struct {
			nameArg
			referenceArgs
			Message string `arg:"message" help:"A comment for it."`
			Author  string `arg:"author" help:"Its author."`
		}) (any, error) {
			return e.commit(args.Name, args.reference(), args.Message, args.Author, nil)
		}),
		declare("tag", "Give an image another name.", "{name: 'app:2', repository: app, tag: stable}",
			func(e engine, args struct {
				nameArg
				referenceArgs
				_ struct{} `ignored:"force"`
			}) (any, error) {
				if args.Repository == "" {
					return nil, errors.New("'repository' is required")
				}
				return true, e.tag(args.Name, args.reference())
			}).Order("name,repository,tag,force"),
		declare("rmi", "Remove images. An image's other names are kept.", "{force: false}", removeImages),
		declare("dangling", "List the images that have no tag, or remove them.", "{prune: true}", dangling),
	}
}

func tagsOf(image *value.Dict) []string {
	return slices.DeleteFunc(value.Strings(image.Get("RepoTags")), func(tag string) bool { return tag == "<none>:<none>" })
}

func images(e engine, args struct {
	verboseArg
	allArg
}) (any, error) {
	listed, err := e.list(withQuery("/images/json", "all", args.All))
	if err != nil {
		return nil, err
	}
	listed = slices.DeleteFunc(listed, func(image *value.Dict) bool { return !args.All && len(tagsOf(image)) == 0 })
	for _, image := range listed {
		for _, key := range []string{"Size", "VirtualSize"} {
			if bytes, ok := image.Get(key).(int); ok {
				image.Set(key+"_Human", humanSize(bytes))
			}
		}
	}
	return byID(listed, args.using(e.image))
}

func humanSize(bytes int) string {
	amount, unit := float64(bytes), 0
	for ; amount >= 1024 && unit < 4; unit++ {
		amount /= 1024
	}
	if unit == 0 {
		return fmt.Sprintf("%d bytes", bytes)
	}
	return fmt.Sprintf("%.1f %ciB", amount, " KMGT"[unit])
}

func (e engine) tags() (tags []string, err error) {
	listed, err := e.list("/images/json")
	for _, image := range listed {
		tags = append(tags, tagsOf(image)...)
	}
	slices.Sort(tags)
	return tags, err
}

func resolveTag(e engine, args struct {
	nameArg
	All bool `arg:"all,keyword" help:"Return a list of every tag."`
}) (any, error) {
	found, err := e.image(args.Name)
	if found == nil {
		return false, err
	}
	tags := tagsOf(found)
	if len(tags) == 0 {
		tags = []string{found.GetString("Id")}
	}
	if args.All {
		return tags, nil
	}
	return tags[0], nil
}

func (e engine) steps(image string) ([]*value.Dict, error) {
	steps, err := e.list(imagePath(image) + "/history")
	slices.Reverse(steps)
	return steps, err
}

func history(e engine, args struct {
	nameArg
	Quiet bool `arg:"quiet" help:"Return only the commands."`
}) (any, error) {
	steps, err := e.steps(args.Name)
	var commands []string
	for _, step := range steps {
		command := cmp.Or(strings.TrimPrefix(strings.TrimPrefix(step.GetString("CreatedBy"), "/bin/sh -c "),
			"#(nop) "), "FROM scratch")
		bytes, _ := step.Get("Size").(int)
		step.Delete("CreatedBy")
		step.Update(value.DictOf("Command", command, "Size_Human", humanSize(bytes)))
		dated(step)
		commands = append(commands, command)
	}
	if args.Quiet {
		return commands, err
	}
	return steps, err
}

func search(e engine, args struct {
	Name     string `arg:"name,required" help:"What to look for."`
	Official bool   `arg:"official" help:"Only official images."`
	Trusted  bool   `arg:"trusted" help:"Only trusted images."`
}) (any, error) {
	listed, err := e.list(withQuery("/images/search", "term", args.Name))
	found := value.NewDict()
	for _, each := range listed {
		official, trusted := each.Get("is_official") == true, each.Get("is_trusted") == true
		if args.Official && official || args.Trusted && trusted || !args.Official && !args.Trusted {
			found.Set(each.Get("name"), value.DictOf("Description", each.Get("description"), "Official", official,
				"Trusted", trusted, "Stars", each.Get("star_count")))
		}
	}
	return found, err
}

func slsBuild(e engine, args struct {
	referenceArgs
	stateOptions
	Mods    words    `arg:"mods,required" help:"The SLS files."`
	DryRun  bool     `arg:"dryrun" help:"Only return what the states would do."`
	Saltenv string   `arg:"saltenv,keyword" help:"Their environment."`
	_       struct{} `ignored:"extra_filerefs"`
}) (any, error) {
	build := stateBuild{args.stateOptions, args.Mods, fetch.Env(e.call, args.Saltenv), args.DryRun}
	if args.Repository == "" {
		return nil, errors.New("'repository' is required")
	}
	if err := build.check(); err != nil {
		return nil, err
	}
	return build.run(e, args.reference())
}

// removeImage adds what went to a report's Tags and Layers.
func (e engine) removeImage(name string, force, keepParents bool, report *value.Dict) error {
	answer, err := e.ask(http.MethodDelete, withQuery(imagePath(name), "force", force, "noprune", keepParents), nil)
	for _, item := range value.Listify(answer) {
		for theirs, ours := range map[string]string{"Untagged": "Tags", "Deleted": "Layers"} {
			if step, _ := item.(*value.Dict); step.Has(theirs) {
				note(report, ours, step.Get(theirs))
			}
		}
	}
	return err
}

func emptyRemoval() *value.Dict {
	return value.DictOf("Layers", value.NewList(), "Tags", value.NewList(), "retcode", 0)
}

func removeImages(e engine, args struct {
	Names []any `arg:"names,rest" help:"The images."`
	Force bool  `arg:"force" help:"Remove them even if a stopped container uses them."`
	Prune bool  `arg:"prune" default:"true" help:"Remove their untagged parents too."`
}) (any, error) {
	report := emptyRemoval()
	for _, name := range args.Names {
		if err := e.removeImage(value.Str(name), args.Force, !args.Prune, report); err != nil {
			note(report, "Errors", err.Error())
			report.Set("retcode", 1)
			e.call.SetRetcode(1)
		}
	}
	return report, nil
}

func dangling(e engine, args struct {
	Prune bool `arg:"prune" help:"Remove them."`
	Force bool `arg:"force" help:"Remove them even if a stopped container uses them."`
}) (any, error) {
	listed, err := e.list(withQuery("/images/json", "filters", filtersOf(value.DictOf("dangling", true))))
	reports := value.NewDict()
	for _, image := range listed {
		id, report := image.GetString("Id"), emptyRemoval()
		reports.Set(short(id), value.DictOf("Removed", report))
		if !args.Prune {
			continue
		}
		if err := e.removeImage(id, args.Force, false, report); err != nil {
			reports.Set(short(id), value.DictOf("Removed", false, "Comment", err.Error()))
			e.call.SetRetcode(1)
		}
	}
	if !args.Prune {
		return reports.Keys(), err
	}
	return reports, err
}
