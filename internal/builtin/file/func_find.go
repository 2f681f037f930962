package file

import (
	"cmp"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/brine-sh/brine/internal/builtin/file/textedit"
	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/glob"
	"github.com/brine-sh/brine/internal/data/pyre"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/fetch"
	"github.com/brine-sh/brine/internal/host/hostfs"
	"github.com/brine-sh/brine/internal/host/shell"
	"github.com/brine-sh/brine/internal/lang/module"
)

type findArgs struct {
	pathArg
	Words    []any      `arg:"args,rest" help:"The word delete, or print."`
	Glob     string     `arg:"name" help:"A glob for the name."`
	IGlob    string     `arg:"iname" help:"A glob for the name, whatever its case."`
	Regex    string     `arg:"regex" help:"A regular expression for the start of the name."`
	IRegex   string     `arg:"iregex" help:"The same, whatever its case."`
	Type     string     `arg:"type" help:"Letters for the types: f, d, l, b, c, p, s."`
	Owner    string     `arg:"owner" alias:"user" help:"The owners, separated by commas."`
	Group    string     `arg:"group" help:"The groups, separated by commas."`
	Size     string     `arg:"size" help:"A size such as 10k, or +10m for at least and -1g for at most."`
	Mtime    string     `arg:"mtime" help:"Unchanged for this long, such as 7d or 1w2h; with a leading -, changed within it."`
	Grep     string     `arg:"grep" help:"A regular expression for the content."`
	MinDepth int        `arg:"mindepth" help:"The first level to look at; the path itself is 0."`
	MaxDepth *int       `arg:"maxdepth" help:"The last level to look at."`
	Print    string     `arg:"print" help:"What to return of each: path, name, size, type, mode, mtime, user, group, md5."`
	Delete   string     `arg:"delete" help:"Delete the matches of these types; a is for all."`
	Test     bool       `arg:"test" help:"Only list what delete would remove, or exec would run on."`
	Exec     value.Text `arg:"exec" help:"A command to run on each, with {} for its path. No shell reads it. Inside the script of sh -c, a path with shell syntax is refused."`
}

func findFunctions() []*module.Function {
	return []*module.Function{module.Declare(decl.Doc{
		Name: "file.find", Summary: "List, or delete, the files under a path that meet some conditions.",
		Example: "{path: /var/log, name: '*.gz', type: f, mtime: 30d}",
	}, find)}
}

func find(call *module.Call, a findArgs) (any, error) {
	if value.Contains(a.Words, "delete") {
		a.Delete = "f"
	}
	if strings.Contains(a.Delete, "a") {
		a.Delete = "fdlbcps"
	}
	entries, err := a.candidates()
	if err != nil {
		return nil, err
	}
	var found []any
	// Children come first, so that each is still there when its turn comes to be deleted.
	for _, entry := range slices.Backward(entries) {
		if matches, err := a.matches(entry); err != nil {
			return nil, err
		} else if !matches {
			continue
		}
		runs := a.Exec.S != "" && !a.Test
		if !runs || a.Print != "" {
			found = append(found, a.describe(entry))
		}
		if runs {
			report, err := a.execute(call, entry.Path)
			if err != nil {
				return nil, err
			}
			found = append(found, report)
		}
		if a.Delete != "" && !a.Test {
			if err := hostfs.Remove(entry.Path); err != nil {
				return nil, err
			}
		}
	}
	slices.SortFunc(found, value.CompareKeys)
	return value.NewList(found...), nil
}

// execute puts the path into the command's words, so that no name of a file can add one.
func (a findArgs) execute(call *module.Call, path string) (string, error) {
	if err := shell.Guard(call, a.Exec); err != nil {
		return "", err
	}
	words, err := shell.Split(a.Exec.S)
	if err != nil || len(words) == 0 {
		return "", errors.Join(errors.New("'exec' must be a command"), err)
	}
	if strings.HasPrefix(path, "-") {
		path = "./" + path
	}
	if err := checkPathIsData(words, path); err != nil {
		return "", err
	}
	for i, word := range words {
		words[i] = strings.ReplaceAll(word, "{}", path)
	}
	result, err := shell.Run(shell.JobContext(call), shell.Command{Argv: words})
	if result.Code != 0 {
		call.SetRetcode(result.Code)
	}
	return strings.ReplaceAll(a.Exec.S, "{}", path) + ":\n" + result.Stdout + "\n", err
}

// checkPathIsData holds a file's name to the rules for an event's text where a shell would read it, as after sh -c.
func checkPathIsData(words []string, path string) error {
	argv := []value.Text{{S: words[0]}}
	for _, word := range words[1:] {
		var filled value.Builder
		for i, piece := range strings.Split(word, "{}") {
			if i > 0 {
				filled.AddText(value.Marked(path, value.Raw))
			}
			filled.Add(piece)
		}
		argv = append(argv, filled.Text())
	}
	if shell.CheckArgv(argv) != nil {
		return fmt.Errorf(
			`'exec' would run the name %q as code; hand it over as an argument, as in sh -c 'gzip "$1"' sh {}`, path)
	}
	return nil
}

func (a findArgs) candidates() (entries []hostfs.Entry, err error) {
	for _, root := range hostfs.Glob(a.path()) {
		if info, _ := hostfs.Stat(root, false); info != nil && a.MinDepth < 1 {
			entries = append(entries, hostfs.Entry{Path: root, Info: info})
		}
		depth := 0
		if a.MaxDepth != nil {
			if depth = *a.MaxDepth; depth < 1 {
				continue
			}
		}
		below, err := hostfs.Walk(root, depth)
		if err != nil {
			return nil, err
		}
		entries = append(entries, slices.DeleteFunc(below, func(entry hostfs.Entry) bool {
			relative, _ := filepath.Rel(root, entry.Path)
			return strings.Count(relative, "/")+1 < a.MinDepth
		})...)
	}
	// As in Salt, a link is judged by what it leads to.
	for i, entry := range entries {
		if hostfs.IsLink(entry.Info) && !strings.Contains(a.Type, "l") && hostfs.Exists(entry.Path) {
			entries[i].Info, err = os.Stat(entry.Path)
		}
		if err != nil {
			return nil, err
		}
	}
	return entries, nil
}

func (a findArgs) matches(entry hostfs.Entry) (bool, error) {
	name, raw := filepath.Base(entry.Path), hostfs.Raw(entry.Info)
	hasType := func(letters string) (bool, error) { return strings.Contains(letters, typeOf(entry.Info).letter), nil }
	conditions := []struct {
		given string
		holds func(given string) (bool, error)
	}{
		{a.Glob, func(pattern string) (bool, error) { return glob.Match(pattern, name), nil }},
		{a.IGlob, func(pattern string) (bool, error) {
			return glob.Match(strings.ToLower(pattern), strings.ToLower(name)), nil
		}},
		{a.Regex, func(pattern string) (bool, error) { return matchesStart([]string{pattern}, name) }},
		{a.IRegex, func(pattern string) (bool, error) { return matchesStart([]string{"(?i)" + pattern}, name) }},
		{a.Type, hasType},
		{a.Delete, hasType},
		{a.Owner, func(names string) (bool, error) { return namesID(names, int(raw.Uid), hostfs.UID) }},
		{a.Group, func(names string) (bool, error) { return namesID(names, int(raw.Gid), hostfs.GID) }},
		{a.Size, func(size string) (bool, error) { return sizeFits(size, entry.Info.Size()) }},
		{a.Mtime, func(interval string) (bool, error) { return ageFits(interval, time.Since(entry.Info.ModTime())) }},
		{a.Grep, func(pattern string) (bool, error) { return contentMatches(pattern, entry) }},
	}
	for _, condition := range conditions {
		if condition.given == "" {
			continue
		}
		if holds, err := condition.holds(condition.given); !holds || err != nil {
			return false, err
		}
	}
	return true, nil
}

func listedWords(list string) []string { return strings.Fields(strings.ReplaceAll(list, ",", " ")) }

func namesID(names string, id int, resolve func(any) (int, error)) (bool, error) {
	for _, name := range listedWords(names) {
		if named, err := resolve(name); named == id || err != nil {
			return err == nil, err
		}
	}
	return false, nil
}

func sizeFits(given string, size int64) (bool, error) {
	var limit, unit byteSize
	bare := strings.TrimLeft(given, "+-")
	err := errors.Join(limit.UnmarshalValue(bare), unit.UnmarshalValue("1"+strings.TrimLeft(bare, "0123456789.")))
	if err != nil {
		return false, fmt.Errorf("invalid size '%s'", given)
	}
	switch given[0] {
	case '+':
		return byteSize(size) >= limit, nil
	case '-':
		return byteSize(size) <= limit, nil
	}
	return byteSize(size) >= limit && byteSize(size) < limit+unit, nil
}

func ageFits(given string, age time.Duration) (bool, error) {
	units := map[string]float64{"": 86400, "w": 7 * 86400, "d": 86400, "h": 3600, "m": 60, "s": 1}
	limit := 0.0
	for rest := strings.ToLower(strings.ReplaceAll(strings.TrimLeft(given, "+-"), " ", "")); rest != ""; {
		after := strings.TrimLeft(rest, "0123456789.")
		count, err := strconv.ParseFloat(rest[:len(rest)-len(after)], 64)
		unit := after[:min(1, len(after))]
		if err != nil || units[unit] == 0 {
			return false, fmt.Errorf("invalid time interval '%s'", given)
		}
		limit, rest = limit+count*units[unit], after[len(unit):]
	}
	return (age.Seconds() <= limit) == (given[0] == '-'), nil
}

func contentMatches(pattern string, entry hostfs.Entry) (bool, error) {
	if !entry.Info.Mode().IsRegular() {
		return false, nil
	}
	data, err := os.ReadFile(entry.Path)
	if err != nil {
		return false, err
	}
	return textedit.Search(pattern, pyre.Multiline, string(data))
}

func (a findArgs) describe(entry hostfs.Entry) any {
	var details []any
	for _, field := range listedWords(cmp.Or(a.Print, "path")) {
		details = append(details, value.From(detailOf(entry, field)))
	}
	if len(details) == 1 {
		return details[0]
	}
	return value.NewList(details...)
}

func detailOf(entry hostfs.Entry, field string) any {
	switch raw := hostfs.Raw(entry.Info); field {
	case "name":
		return filepath.Base(entry.Path)
	case "size":
		return raw.Size
	case "type":
		return typeOf(entry.Info).letter
	case "mode":
		return raw.Mode & 0o777
	case "mtime":
		return raw.Mtim.Sec
	case "user":
		return hostfs.UserName(int(raw.Uid))
	case "group":
		return hostfs.GroupName(int(raw.Gid))
	case "md5":
		var sum fetch.Sum
		if entry.Info.Mode().IsRegular() {
			sum, _ = fetch.HashFile(entry.Path, "md5")
		}
		return sum.Hex
	}
	return entry.Path
}
