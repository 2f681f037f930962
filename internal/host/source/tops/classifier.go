package tops

import (
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/data/yaml"
	"github.com/brine-sh/brine/internal/host/shell"
	"github.com/brine-sh/brine/internal/lang/module"
)

const classifierTimeout = time.Minute

// fromClassifier runs an external node classifier, with the agent's id as its last argument.
func fromClassifier(call *module.Call, options any) (*value.Dict, error) {
	line, _ := value.AsString(options)
	argv, err := shell.Split(line)
	if err != nil {
		return nil, fmt.Errorf("its command cannot be read: %w", err)
	}
	if len(argv) == 0 {
		return nil, errors.New("its value must be a command")
	}
	id := call.Host.ID
	if strings.HasPrefix(id, "-") {
		return nil, fmt.Errorf("%s would take the id %q for an option", argv[0], id)
	}
	output, err := shell.Checked(call.Context, shell.Command{
		Argv: append(argv, id), Timeout: classifierTimeout, KeepLocale: true,
	})
	if err != nil {
		return nil, err
	}
	assigned, err := readNode(output)
	if err != nil {
		return nil, fmt.Errorf("the output of %s cannot be used: %w", argv[0], err)
	}
	return assigned, nil
}

// readNode reads Puppet's form of a node, whose classes are a list, or the keys of a mapping.
func readNode(output string) (*value.Dict, error) {
	parsed, err := yaml.Load("output", value.Text{S: output})
	if err != nil {
		return nil, err
	}
	node, ok := parsed.(*value.Dict)
	if !ok && parsed != nil {
		return nil, fmt.Errorf("it is a %s, not a mapping", value.TypeName(parsed))
	}
	env, classes := node.Get("environment"), node.Get("classes")
	if !value.Truth(env) {
		env = "base"
	}
	if classes == nil {
		return nil, nil
	}
	if byName, ok := classes.(*value.Dict); ok {
		classes = value.NewList(byName.Keys()...)
	}
	return value.DictOf(env, classes), nil
}
