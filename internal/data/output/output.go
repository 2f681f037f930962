// Package output formats results as Salt's outputters do, byte for byte, since scripts read them.
package output

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"unicode"

	"github.com/brine-sh/brine/internal/data/suggest"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/data/yaml"
)

// Options are the settings and flags that shape output.
type Options struct {
	Color bool
	// Indent replaces the usual indent of json and yaml. If negative, they print on one line.
	Indent *int
	// Failed shows nested's keys in red.
	Failed bool
	StateOptions
}

// StateOptions are Salt's settings for the highstate outputter.
type StateOptions struct {
	_ struct{} `topic:"output" by:"both"`

	StateOutput  string   `arg:"state_output" default:"full" help:"How states' results are shown: 'full', 'terse', 'mixed', 'changes' or 'filter'. With _id after it, a state goes by its ID."`
	StateVerbose bool     `arg:"state_verbose" default:"true" help:"Show the states that were already right."`
	StateDiff    bool     `arg:"state_output_diff" help:"Show only the states that changed or failed."`
	StateProfile bool     `arg:"state_output_profile" default:"true" help:"Show when each state started, and how long it took."`
	StatePercent bool     `arg:"state_output_pct" help:"Add the shares of successes and failures to the summary."`
	StateTabular bool     `arg:"state_tabular" help:"Line terse results up in columns."`
	StateExclude []string `arg:"state_output_exclude" help:"For filter: the results to leave out, such as True."`
	StateTerse   []string `arg:"state_output_terse" help:"For filter: the results to show on one line."`
}

// Names lists the outputters.
func Names() []string {
	return []string{
		"highstate", "json", "key", "nested", "newline_values_only", "no_return", "quiet", "raw", "txt", "yaml",
	}
}

// Check says why name is no outputter, if it is none.
func Check(name string) error {
	if name == "text" || slices.Contains(Names(), name) {
		return nil
	}
	return fmt.Errorf("'%s' is not one of the outputters %s%s", name, strings.Join(Names(), ", "),
		suggest.Hint(name, Names()))
}

// Format returns data as the named outputter shows it, with no final newline. Data that does not suit the outputter,
// and any data under an unknown name, is shown as by nested.
func Format(name string, data any, o Options) (string, error) {
	text, err := format(name, value.Unmark(data), o)
	return strings.TrimRightFunc(text, unicode.IsSpace), err
}

func format(name string, data any, o Options) (string, error) {
	switch name {
	case "quiet":
		return "", nil
	case "json":
		return asJSON(data, o)
	case "yaml":
		return asYAML(data, o)
	case "raw":
		return Harmless(value.Str(data)), nil
	case "txt", "text":
		return asText(data), nil
	case "highstate":
		if text, ok := o.highstate(data, 1); ok {
			return text, nil
		}
	}
	if dict, ok := data.(*value.Dict); ok {
		switch name {
		case "newline_values_only":
			return valuesOnly(dict), nil
		case "no_return":
			return o.noReturn(dict), nil
		case "key":
			if text, ok := o.keys(dict); ok {
				return text, nil
			}
		}
	}
	return o.nested(data, 0), nil
}

// JSON allows these unescaped, and some terminals obey them.
var highControls = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[\x{7f}-\x{9f}]`) })

func asJSON(data any, o Options) (string, error) {
	layout := value.JSONOptions{Multiline: true, Indent: "    ", ItemSeparator: ",", AllowNaN: true}
	if o.Indent != nil && *o.Indent < 0 {
		layout = value.JSONOptions{AllowNaN: true}
	} else if o.Indent != nil {
		layout.Indent = strings.Repeat(" ", *o.Indent)
	}
	text, err := value.ToJSON(data, layout)
	return highControls().ReplaceAllStringFunc(string(text), func(control string) string {
		return fmt.Sprintf(`\u%04x`, []rune(control)[0])
	}), err
}

func asYAML(data any, o Options) (string, error) {
	layout := yaml.DumpOptions{Style: yaml.Block}
	if o.Indent != nil && *o.Indent < 0 {
		layout.Style = yaml.Flow
	} else if o.Indent != nil {
		layout.Indent = *o.Indent
	}
	return yaml.Dump(data, layout)
}

func asText(data any) string {
	dict, ok := data.(*value.Dict)
	if !ok {
		return Harmless(value.Str(data))
	}
	var text strings.Builder
	for key, item := range dict.All() {
		for _, line := range splitLines(value.Str(item)) {
			text.WriteString(Harmless(value.Str(key)+": "+line) + "\n")
		}
	}
	return text.String()
}

func valuesOnly(dict *value.Dict) string {
	var lines []string
	for _, item := range dict.Values() {
		if _, isList := value.AsSlice(item); isList {
			lines = append(lines, value.Strings(item)...)
		} else {
			lines = append(lines, value.Str(item))
		}
	}
	return Harmless(strings.Join(lines, "\n"))
}
