package file

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"strings"

	"github.com/brine-sh/brine/internal/data/charset"
	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/serialize"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/hostfs"
	"github.com/brine-sh/brine/internal/host/state"
	"github.com/brine-sh/brine/internal/lang/module"
	"github.com/brine-sh/brine/internal/lang/render"
)

type serializeArgs struct {
	nameArg
	Dataset any    `arg:"dataset" help:"The data to write."`
	Pillar  string `arg:"dataset_pillar" help:"The pillar key that holds the data."`
	ownership
	Mode     hostfs.Mode `arg:"mode" help:"The file's mode."`
	Backup   any         `arg:"backup" help:"minion keeps a copy of the old content in the cache."`
	MakeDirs bool        `arg:"makedirs" help:"Create missing parent directories."`
	showChangesArg
	Create bool `arg:"create" default:"true" help:"False manages the file only if it exists."`
	Merge  bool `arg:"merge_if_exists" help:"Merge the data into what the file holds."`
	encodingArgs
	Serializer   string        `arg:"serializer" alias:"formatter" help:"yaml (the default), json, toml, configparser, keyvalue, python, or one written in Python, such as Salt's plist, msgpack and yamlex."`
	WriteOptions []*value.Dict `arg:"serializer_opts" help:"Options for the serializer, such as indent."`
	ReadOptions  []*value.Dict `arg:"deserializer_opts" help:"Options for reading the file, under merge_if_exists."`
	vetting

	_ struct{} `unknown:"warn" ignored:"env"`
}

func serializeState() *state.Function {
	return state.Declare(decl.Doc{
		Name: "file.serialize",
		Summary: "Keep a file holding some data, as YAML, JSON or another format. Unlike Salt's, it sets the owner " +
			"and mode even if merge_if_exists finds the data in place.",
		Example: "{name: /etc/docker/daemon.json, serializer: json, dataset: {log-driver: journald}, merge_if_exists: true}",
	}, func(step *state.Step, args serializeArgs) (state.Plan, error) { return args.plan(step) })
}

func (a serializeArgs) plan(step *state.Step) (state.Plan, error) {
	a.Serializer = strings.ToLower(cmp.Or(a.Serializer, "yaml"))
	if len(a.ReadOptions) > 0 && !a.Merge {
		step.Warn("The 'deserializer_opts' option is ignored unless merge_if_exists is set to True.")
	}
	path, err := hostfs.Absolute(a.Name)
	file := destination{
		name: path, perms: a.perms(a.Mode), makeDirs: a.MakeDirs, backup: a.Backup, showChanges: a.ShowChanges,
		vetting: a.vetting,
	}
	if err == nil {
		err = file.inspect(true)
	}
	if err != nil {
		return state.Plan{}, err
	} else if file.info == nil && !a.Create {
		return nothingToDo("File %s is not present and is not set for creation", path)
	}
	data, err := a.dataset(step)
	if err != nil {
		return state.Plan{}, err
	}
	step.Want(value.Repr(data))
	var merged *value.Dict
	if a.Merge && file.isRegular() {
		if data, merged, err = a.mergeInto(step, file.path, data); err != nil {
			return state.Plan{}, err
		} else if merged != nil && merged.Len() == 0 {
			return file.plan(step, nil)
		}
	}
	text, err := a.write(step, data)
	if err != nil {
		return state.Plan{}, err
	}
	plan, err := file.plan(step, &content{data: text})
	if merged != nil && a.ShowChanges && plan.Changes.Has("diff") {
		plan.Changes.Set("diff", merged)
	}
	return plan, err
}

// write returns the file's content. A binary format, such as msgpack, gets no line break and no encoding.
func (a serializeArgs) write(step *state.Step, data any) (string, error) {
	var dumped any
	custom, err := a.custom(step, "serialize")
	if custom != nil {
		dumped, err = step.Run(custom, []any{data}, a.writeOptions())
	} else if err == nil {
		dumped, err = a.dump(step, data)
	}
	if binary, ok := dumped.([]byte); ok || err != nil {
		return string(binary), err
	}
	return a.encode(value.Str(dumped) + "\n")
}

func (a serializeArgs) dump(step *state.Step, data any) (string, error) {
	if a.Serializer != "python" {
		return serialize.Dump(a.Serializer, data, a.writeOptions())
	} else if len(a.WriteOptions) > 0 {
		return "", errors.New("the python serializer takes no options")
	}
	// As in Salt, the data goes through JSON, which makes every key text.
	source := render.Source{
		Name: "dataset", Text: value.Text{S: "{{ dataset | json | load_json | pprint }}"}, Env: step.Env,
	}
	text, err := render.Template(step.Call, source, "jinja", value.DictOf("dataset", value.Unmark(data)))
	return text.S, err
}

func (a serializeArgs) load(step *state.Step, path, text string) (any, error) {
	options := joinOptions(value.NewDict(), a.ReadOptions)
	if custom, err := a.custom(step, "deserialize"); err != nil {
		return nil, err
	} else if custom != nil && (a.Serializer == "msgpack" || a.Serializer == "plist") {
		binary, err := os.ReadFile(path)
		if err != nil {
			return nil, err
		}
		return step.Run(custom, []any{binary}, options)
	} else if custom != nil {
		return step.Run(custom, []any{text}, options)
	}
	return serialize.Load(a.Serializer, path, value.Text{S: text}, options)
}

// custom returns a function of a serializer that is written in Python, or nil for a built-in one.
func (a serializeArgs) custom(step *state.Step, verb string) (*module.Function, error) {
	if step.Host.Custom == nil {
		return nil, nil
	}
	builtIn := a.Serializer == "python" || serialize.Has(a.Serializer)
	found, err := step.Host.Custom.Find(step.Call, "serializers", a.Serializer+"."+verb, builtIn)
	if err != nil && !builtIn {
		_, unknown := serialize.Dump(a.Serializer, nil, nil)
		err = errors.Join(unknown, err)
	}
	return found, err
}

func (a serializeArgs) dataset(step *state.Step) (any, error) {
	switch {
	case a.Pillar != "" && value.Truth(a.Dataset):
		return nil, errors.New("only one of 'dataset' and 'dataset_pillar' is permitted")
	case a.Pillar != "":
		return pillarValue(step, a.Pillar)
	case a.Dataset == nil:
		return nil, errors.New("neither 'dataset' nor 'dataset_pillar' was defined")
	}
	return a.Dataset, nil
}

// mergeInto returns the data to write, and what that changes of the file's own, or nil if the file holds none.
func (a serializeArgs) mergeInto(step *state.Step, path string, data any) (any, *value.Dict, error) {
	text, err := charset.ReadFile(path)
	if err != nil || strings.TrimSpace(text) == "" {
		return data, nil, err
	}
	existing, err := a.load(step, path, text)
	if err != nil {
		return nil, nil, fmt.Errorf("failed to deserialize the existing data: %w", err)
	} else if existing == nil {
		return data, nil, nil
	}
	present, presentIsDict := existing.(*value.Dict)
	wanted, wantedIsDict := data.(*value.Dict)
	if !presentIsDict || !wantedIsDict {
		return nil, nil, errors.New("merge_if_exists needs a mapping, both in the file and as the dataset")
	}
	merged := value.Merge(present, wanted, value.MergeRecurse, false)
	return merged, dataDiff(present, merged), nil
}

// dataDiff gives the old and new value of each key that a merge set, in the shape of Salt's recursive_diff.
func dataDiff(old, merged *value.Dict) *value.Dict {
	diff := value.NewDict()
	for key, item := range merged.All() {
		before, existed := old.Lookup(key)
		switch {
		case !existed:
			diff.Set(key, value.DictOf("new", item, "old", "<_null_>"))
		case value.Equal(before, item):
		case old.GetDict(key) != nil && merged.GetDict(key) != nil:
			diff.Set(key, dataDiff(old.GetDict(key), merged.GetDict(key)))
		default:
			diff.Set(key, value.DictOf("new", item, "old", before))
		}
	}
	return diff
}

func (a serializeArgs) writeOptions() *value.Dict {
	options := value.NewDict()
	switch a.Serializer {
	case "yaml":
		options = value.DictOf("default_flow_style", false, "allow_unicode", !a.Encoding.IsZero())
	case "json":
		options = value.DictOf("indent", 2, "sort_keys", true)
	}
	return joinOptions(options, a.WriteOptions)
}

func joinOptions(options *value.Dict, given []*value.Dict) *value.Dict {
	for _, layer := range given {
		options.Update(layer)
	}
	return options
}
