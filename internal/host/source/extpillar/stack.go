package extpillar

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"

	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/data/yaml"
	"github.com/brine-sh/brine/internal/lang/jinja"
	"github.com/brine-sh/brine/internal/lang/module"
	"github.com/brine-sh/brine/internal/lang/render"
)

type stackArgs struct {
	Configs []any `arg:"args,rest"`
	// Chosen has keys such as grains:tier, each with the configs for that value.
	Chosen *value.Dict `arg:"kwargs,extra"`
}

// fromStack merges the YAML templates that its configs list. Each template can read what the earlier ones made.
func fromStack(call *module.Call, soFar *value.Dict, args stackArgs) (*value.Dict, error) {
	configs, err := args.configs(call, soFar)
	if err != nil {
		return nil, err
	}
	stack := value.NewDict()
	for _, config := range configs {
		if _, err := os.Stat(config); errors.Is(err, fs.ErrNotExist) {
			call.Host.Log.Info("a config of the stack pillar does not exist", "path", config)
			continue
		}
		if stack, err = addConfig(call, soFar, config, stack); err != nil {
			return nil, fmt.Errorf("%s: %w", config, err)
		}
	}
	return stack, nil
}

func (a stackArgs) configs(call *module.Call, soFar *value.Dict) ([]string, error) {
	configs, opts := value.Strings(value.Tuple(a.Configs)), call.Opts()
	env := cmp.Or(opts.GetString("pillarenv"), opts.GetString("saltenv"), "base")
	for key, table := range a.Chosen.All() {
		where, path, _ := strings.Cut(value.Str(key), ":")
		data, known := map[string]*value.Dict{"pillar": soFar, "grains": call.Grains(), "opts": opts}[where]
		choices, isMapping := table.(*value.Dict)
		if !known || path == "" || !isMapping {
			return nil, fmt.Errorf("'%v' must be pillar:KEY, grains:KEY or opts:KEY, and hold a mapping", key)
		}
		found, _ := value.Traverse(data, path, ":")
		if !value.Hashable(found) {
			return nil, fmt.Errorf("%v is a %s, which cannot choose a config", key, value.TypeName(found))
		}
		if !choices.Has(found) && value.Equal(found, env) {
			found = "__env__"
		}
		for _, config := range value.Strings(choices.Get(found)) {
			if strings.Contains(config, "__env__") && !filepath.IsLocal(env) {
				return nil, fmt.Errorf("the environment '%s' leads out of its folder", env)
			}
			configs = append(configs, strings.ReplaceAll(config, "__env__", env))
		}
	}
	return configs, nil
}

func addConfig(call *module.Call, soFar *value.Dict, config string, stack *value.Dict) (*value.Dict, error) {
	folder, opts := filepath.Dir(config), call.Opts()
	vars := value.DictOf(
		"__opts__", opts, "__grains__", call.Grains(), "__stack__", value.DictOf("cfg_path", config),
		"minion_id", opts.Get("id"), "pillar", soFar, "pillarenv", opts.Get("pillarenv"), "stack", stack,
	)
	vars.GetDict("__stack__").Set("traverse", jinja.Func(traverse))
	listed, err := render.InFolder(call, folder, filepath.Base(config), vars)
	if err != nil {
		return nil, err
	}
	names, err := stackFiles(folder, listed)
	if err != nil {
		return nil, err
	}
	for _, name := range names {
		vars.Set("stack", stack)
		vars.Set("ymlpath", filepath.Join(folder, name))
		text, err := render.InFolder(call, folder, name, vars)
		if err != nil {
			return nil, err
		}
		loaded, err := yaml.Load(name, text)
		if err != nil {
			return nil, err
		}
		if layer, ok := loaded.(*value.Dict); ok {
			if stack, err = stackDicts(stack, layer); err != nil {
				return nil, fmt.Errorf("%s: %w", name, err)
			}
		} else if loaded != nil {
			call.Host.Log.Warn("a file of the stack pillar is not a mapping, and is passed over", "file", name)
		}
	}
	return stack, nil
}

func traverse(args []any, kwargs *value.Dict) (any, error) {
	a, _, err := decl.Bind[struct {
		Data      any    `arg:"data,required"`
		Key       any    `arg:"key,required"`
		Default   any    `arg:"default"`
		Delimiter string `arg:"delimiter" default:":"`
	}](args, kwargs)
	if found, ok := value.TraverseValue(a.Data, a.Key, a.Delimiter); ok {
		return found, err
	}
	return a.Default, err
}
