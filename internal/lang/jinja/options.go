package jinja

import (
	"fmt"
	"strings"
	"time"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/lang/jinja/syntax"
)

// Loader reads the template at a path from the tree's root; "./" and "../" are already resolved.
// An error that wraps fs.ErrNotExist means that there is no such template.
type Loader func(path string) (string, error)

// Options say how to render. The zero value is Salt's default set-up, with nothing to import from.
type Options struct {
	syntax.Settings
	Loader Loader
	// AllowUndefined is Salt's allow_undefined: an undefined name prints as nothing.
	AllowUndefined bool
	// TextIsTrue lets event text such as "no" count as true. It is for reactors, where Salt has it as text too.
	TextIsTrue bool
	// Filters adds those that need the host, such as http_query. The filtered value is the first argument.
	Filters map[string]Func
	// Profile, if set, is told how long each profile block took.
	Profile func(label string, took time.Duration)
	Limits  Limits
}

// Limits bound one rendering, with all that it imports. A zero field takes its default.
type Limits struct {
	// Steps counts statements, expressions and loop turns.
	Steps int
	// Depth counts macro calls, includes and imports that are under way.
	Depth int
	// Bytes bounds the output and each value. All values together, kept or not, may take eight times as much.
	Bytes int
	Time  time.Duration
}

// Configure applies Salt's jinja_env or jinja_sls_env, and returns the keys that mean nothing to Jinja.
func (o *Options) Configure(env *value.Dict) (unknown []string, err error) {
	if env.Len() == 0 {
		return nil, o.Validate()
	}
	switches := map[string]*bool{
		"trim_blocks": &o.TrimBlocks, "lstrip_blocks": &o.LstripBlocks, "keep_trailing_newline": &o.KeepTrailingNewline,
	}
	texts := map[string]*string{
		"block_start_string": &o.BlockStart, "block_end_string": &o.BlockEnd,
		"variable_start_string": &o.VariableStart, "variable_end_string": &o.VariableEnd,
		"comment_start_string": &o.CommentStart, "comment_end_string": &o.CommentEnd,
		"line_statement_prefix": &o.LineStatementPrefix, "line_comment_prefix": &o.LineCommentPrefix,
		"newline_sequence": &o.NewlineSequence,
	}
	for key, setting := range env.All() {
		name := strings.ToLower(value.Str(key))
		text, isText := value.AsString(setting)
		switch {
		case switches[name] != nil:
			*switches[name] = value.Truth(setting)
		case texts[name] == nil:
			unknown = append(unknown, name)
		case isText || setting == nil:
			*texts[name] = text
		default:
			return nil, fmt.Errorf("the Jinja setting %s must be a string, not a %s", name, value.TypeName(setting))
		}
	}
	return unknown, o.Validate()
}

// ReadHeader applies a template's own settings: a line such as #jinja2: {"trim_blocks": true}, which stands first or
// after a #! line. One that holds no JSON object is left as text, since Ansible's templates have such a line too.
func (o *Options) ReadHeader(source value.Text) error {
	number := 1
	line, rest, _ := strings.Cut(source.S, "\n")
	if strings.HasPrefix(line, "#!") {
		number = 2
		line, rest, _ = strings.Cut(rest, "\n")
	}
	written, isHeader := strings.CutPrefix(line, "#jinja2:")
	if !isHeader || source.IsMarked() && source.Spans[0].Start < len(source.S)-len(rest) {
		return nil
	}
	parsed, _ := value.FromJSON([]byte(written))
	settings, isObject := parsed.(*value.Dict)
	if !isObject {
		return nil
	}
	o.HeaderLine = number
	_, err := o.Configure(settings)
	return err
}
