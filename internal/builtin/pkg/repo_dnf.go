package pkg

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/data/value"
)

func (a repoArgs) repoFolders() []string {
	if len(a.BaseDirs) == 0 {
		return []string{"/etc/yum.repos.d"}
	}
	return splitNames(a.BaseDirs...)
}

type dnfRepos struct{ *files }

// A section is the lines from start, which is its heading, up to end.
type section struct {
	id, path   string
	start, end int
}

func (r dnfRepos) sections() (found []section) {
	for _, path := range sortedKeys(r.lines) {
		for i, line := range r.lines[path] {
			text := strings.TrimSpace(line)
			if last := len(found) - 1; strings.HasPrefix(line, "[") && strings.HasSuffix(text, "]") {
				found = append(found, section{text[1 : len(text)-1], path, i, i + 1})
			} else if last >= 0 && found[last].path == path && text != "" && !strings.HasPrefix(text, "#") {
				found[last].end = i + 1
			}
		}
	}
	return found
}

func (r dnfRepos) find(id string) (section, bool) {
	sections := r.sections()
	if i := slices.IndexFunc(sections, func(s section) bool { return s.id == id }); i >= 0 {
		return sections[i], true
	}
	return section{}, false
}

// A setting may go on over indented lines.
type setting struct {
	key, text  string
	start, end int
}

func (r dnfRepos) settings(s section) (found []setting) {
	for i := s.start + 1; i < s.end; i++ {
		line := r.lines[s.path][i]
		key, text, assigns := strings.Cut(line, "=")
		switch last := len(found) - 1; {
		case strings.TrimSpace(line) == "" || strings.ContainsAny(line[:1], "#;"):
		case last >= 0 && strings.ContainsAny(line[:1], " \t"):
			found[last].text, found[last].end = found[last].text+" "+strings.TrimSpace(line), i+1
		case assigns:
			found = append(found, setting{strings.TrimSpace(key), strings.TrimSpace(text), i, i + 1})
		}
	}
	return found
}

func (r dnfRepos) describe(s section) *value.Dict {
	described := value.NewDict()
	for _, item := range r.settings(s) {
		described.Set(item.key, item.text)
	}
	described.Set("file", s.path)
	return described
}

func (r dnfRepos) list() *value.Dict {
	byID := value.NewDict()
	for _, s := range r.sections() {
		byID.Set(s.id, r.describe(s))
	}
	return byID
}

func (r dnfRepos) get(args repoArgs) (*value.Dict, error) {
	if s, found := r.find(args.Name); found {
		return r.describe(s), nil
	}
	return value.NewDict(), nil
}

// set changes one setting, or with empty text removes it.
func (r dnfRepos) set(id, key, text string) {
	s, _ := r.find(id)
	current, lines := setting{start: s.end, end: s.end}, []string{key + "=" + text}
	for _, item := range r.settings(s) {
		if item.key == key {
			current = item
		}
	}
	if text == "" {
		lines = nil
	}
	if current.text != text {
		r.lines[s.path] = slices.Replace(r.lines[s.path], current.start, current.end, lines...)
	}
}

// comment writes above a section those of the comments that its file lacks.
func (r dnfRepos) comment(id string, comments []string) {
	bare := func(text string) string { return strings.TrimLeft(settingText(text), "# ") }
	for _, comment := range comments {
		s, _ := r.find(id)
		if !slices.ContainsFunc(r.lines[s.path],
			func(line string) bool { return strings.HasPrefix(line, "#") && bare(line) == bare(comment) }) {
			r.lines[s.path] = slices.Insert(r.lines[s.path], s.start, "# "+bare(comment))
		}
	}
}

func settingText(v any) string {
	switch v {
	case true:
		return "1"
	case false:
		return "0"
	}
	return strings.Join(strings.Fields(strings.Join(value.Strings(v), " ")), " ")
}

func (r dnfRepos) put(args repoArgs) error {
	// dnf passes over a section named main.
	if checkName(args.Name, false) != nil || args.Name == "main" {
		return fmt.Errorf("%s is not the id of a repository", value.Repr(args.Name))
	}
	if _, found := r.find(args.Name); !found {
		path := cmp.Or(args.File, filepath.Join(args.repoFolders()[0], args.Name+".repo"))
		r.lines[path] = append(r.lines[path], "["+args.Name+"]", "name="+args.Name)
	}
	r.comment(args.Name, args.Comments)
	wanted := args.Settings.Clone()
	if args.HumanName != "" {
		wanted.Set("name", args.HumanName)
	}
	if current, _ := r.get(args); current.Has("enabled") || !args.enabled() {
		wanted.Set("enabled", args.enabled())
	}
	for _, rivals := range [][2]string{{"baseurl", "mirrorlist"}, {"mirrorlist", "baseurl"}} {
		if value.Truth(wanted.Get(rivals[0])) && !wanted.Has(rivals[1]) {
			wanted.Set(rivals[1], nil)
		}
	}
	for key, item := range wanted.All() {
		if name := value.Str(key); checkName(name, false) == nil {
			r.set(args.Name, name, settingText(item))
		} else if !strings.HasPrefix(name, "__") {
			return fmt.Errorf("%s is not a setting of a repository", value.Repr(key))
		}
	}
	if made, _ := r.get(args); !made.Has("baseurl") && !made.Has("mirrorlist") && !made.Has("metalink") {
		return errors.New("a repository needs baseurl, mirrorlist or metalink")
	}
	return nil
}

func (r dnfRepos) drop(args repoArgs) error {
	if s, found := r.find(args.Name); found {
		r.lines[s.path] = slices.Delete(r.lines[s.path], s.start, s.end)
		if strings.HasPrefix(s.id, coprPrefix) {
			r.dropCompanions(s)
		}
	}
	return nil
}
