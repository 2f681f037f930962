package cli

import (
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/data/yaml"
	"github.com/brine-sh/brine/internal/wire"
)

// exitBadInput is Salt's code for arguments that do not fit their functions, and for a file that is not there.
const exitBadInput = 42

// severalCalls reads "a.b,c.d" and the words after it.
func (f *cmdFlags) severalCalls(functions string, words []string) ([]wire.Call, error) {
	if f.separator == "" {
		return nil, usageError("--args-separator may not be empty")
	}
	names := strings.Split(functions, ",")
	groups := groupWords(words, f.separator, len(names))
	if len(groups) < len(names) {
		return nil, exit(exitBadInput, "Cannot execute compound command without defining all arguments.")
	} else if len(groups) > len(names) {
		return nil, exit(exitBadInput, "Cannot execute compound command with more arguments than commands.")
	}
	calls := make([]wire.Call, len(names))
	for i, name := range names {
		args, kwargs := yaml.ParseArgWords(groups[i], f.noParse...)
		calls[i] = wire.Call{Function: name, Args: value.NewList(args...), Kwargs: kwargs}
	}
	return calls, nil
}

// groupWords parts the words at each separator. If just enough separators stand alone, those inside words are text.
func groupWords(words []string, separator string, wanted int) [][]string {
	others := slices.DeleteFunc(slices.Clone(words), func(word string) bool { return word == separator })
	standAlone := len(words)-len(others) == wanted-1
	groups := [][]string{nil}
	for _, word := range words {
		if word != separator && (standAlone || !strings.Contains(word, separator)) {
			groups[len(groups)-1] = append(groups[len(groups)-1], word)
			continue
		}
		for i, part := range strings.Split(word, separator) {
			if i > 0 {
				groups = append(groups, nil)
			}
			if part != "" {
				groups[len(groups)-1] = append(groups[len(groups)-1], part)
			}
		}
	}
	return groups
}
