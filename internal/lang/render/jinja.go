package render

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/brine-sh/brine/internal/data/tree"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/lang/jinja"
)

func (r *rendering) jinja(text value.Text) (value.Text, error) {
	options, err := r.jinjaOptions()
	if err != nil {
		return value.Text{}, err
	}
	if err := options.ReadHeader(text); err != nil {
		return value.Text{}, fmt.Errorf("%s:%d: %w", r.source.Name, options.HeaderLine, err)
	}
	unlimited := r.call
	ctx, cancel := WithTimeout(unlimited.Context, unlimited.Opts())
	r.call = unlimited.WithContext(ctx)
	defer func() {
		cancel()
		r.call = unlimited
	}()
	vars := r.variables()
	output, err := jinja.Render(r.call.Context, r.source.Name, withoutEventText(text, vars, options), vars, options)
	if fault, ok := errors.AsType[*jinja.Error](err); ok && strings.Contains(fault.Source, eventVariable) {
		fault.Cause, fault.Source = eventTextInTag, ""
	}
	if err != nil {
		return value.Text{}, err
	}
	if text.IsMarked() && strings.Contains(output.Text.S, eventVariable) {
		return value.Text{}, fmt.Errorf("%s: %s", r.source.Name, eventTextInTag)
	}
	r.document.output = &output
	return output.Text, nil
}

const (
	eventVariable  = "brine_event_text_"
	eventTextInTag = "text from an event is never read as a template, so it cannot stand inside a Jinja tag; " +
		"pass it in context or pillar"
)

// withoutEventText returns template source in which each marked span is a variable, which it adds to vars.
func withoutEventText(text value.Text, vars *value.Dict, options jinja.Options) string {
	if !text.IsMarked() {
		return text.S
	}
	opening, closing := cmp.Or(options.VariableStart, "{{"), cmp.Or(options.VariableEnd, "}}")
	var source strings.Builder
	from := 0
	for i, span := range text.Spans {
		// A brace just before the span, as in ${…}, would join the opening delimiter.
		own := text.S[from:span.Start]
		kept := own
		if !strings.HasSuffix(own, opening) {
			kept = strings.TrimSuffix(own, opening[:1])
		}
		var content value.Builder
		content.Add(own[len(kept):])
		content.AddText(spanText(text, i))
		name := fmt.Sprint(eventVariable, i)
		vars.Set(name, content.Text())
		// The second item makes a syntax error of a span that stands inside either kind of string literal.
		fmt.Fprintf(&source, `%s%s (%s, "?'?")[0] %s`, kept, opening, name, closing)
		from = span.End
	}
	return source.String() + text.S[from:]
}

func (r *rendering) jinjaOptions() (jinja.Options, error) {
	opts := r.call.Opts()
	options := jinja.Options{
		Loader:         r.load,
		AllowUndefined: value.Truth(opts.Get("allow_undefined")),
		TextIsTrue:     r.source.IsReactor,
		Profile: func(label string, took time.Duration) {
			r.call.Host.Log.Debug("profiled a template block", "file", r.source.Name, "block", label, "took", took)
		},
	}
	setting := "jinja_env"
	if r.asData && r.source.SLS != "" {
		setting = "jinja_sls_env"
	}
	if _, err := options.Configure(opts.GetDict(setting)); err != nil {
		return options, fmt.Errorf("%s: %w", setting, err)
	}
	options.TrimBlocks = options.TrimBlocks || value.Truth(opts.Get("jinja_trim_blocks"))
	options.LstripBlocks = options.LstripBlocks || value.Truth(opts.Get("jinja_lstrip_blocks"))
	limits, err := jinjaLimits(opts)
	options.Limits = limits
	return options, err
}

func jinjaLimits(opts *value.Dict) (jinja.Limits, error) {
	seconds, timeErr := positiveSetting(opts, "render_timeout")
	size, sizeErr := positiveSetting(opts, "render_max_size")
	return jinja.Limits{Time: time.Duration(seconds) * time.Second, Bytes: size}, errors.Join(timeErr, sizeErr)
}

// positiveSetting returns 0 for a setting that is absent.
func positiveSetting(opts *value.Dict, name string) (int, error) {
	setting := opts.Get(name)
	n, _ := setting.(int)
	if setting != nil && n <= 0 {
		return 0, fmt.Errorf("the setting %s must be a whole number above 0, not %s", name, value.Repr(setting))
	}
	return n, nil
}

// load is the template's jinja.Loader.
func (r *rendering) load(path string) (string, error) {
	text, err := r.read(path)
	if err == nil {
		r.document.texts[path] = text
		r.noteImport(path, text)
	}
	return text, err
}

func (r *rendering) read(path string) (string, error) {
	if filepath.IsAbs(path) {
		return r.readAbsolute(path)
	}
	source, err := Find(r.call, r.source.Env, path)
	switch {
	case !errors.Is(err, tree.ErrNotFound):
		return source.Text.S, err
	case filepath.IsAbs(r.source.Name):
		return readUnder(filepath.Dir(r.source.Name), path)
	}
	return "", fs.ErrNotExist
}

// readAbsolute reads a file that a template names by its full path, if that is under a root or beside the source.
func (r *rendering) readAbsolute(path string) (string, error) {
	var folders []string
	if filepath.IsAbs(r.source.Name) {
		folders = append(folders, filepath.Dir(r.source.Name))
	}
	for _, setting := range []string{"file_roots", "pillar_roots"} {
		folders = append(folders, value.Strings(r.call.Opts().GetDict(setting).Get(r.source.Env))...)
	}
	for _, folder := range folders {
		if relative, err := filepath.Rel(folder, path); err == nil && filepath.IsLocal(relative) {
			return readUnder(folder, relative)
		}
	}
	if _, err := os.Stat(path); err != nil {
		return "", err
	}
	return "", fmt.Errorf("%s is outside the tree; read it with salt['file.read']", path)
}

func readUnder(folder, path string) (string, error) {
	root, err := os.OpenRoot(folder)
	if err != nil {
		return "", err
	}
	content, err := root.ReadFile(path)
	return string(content), errors.Join(err, root.Close())
}
