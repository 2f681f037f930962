package main

import (
	_ "embed"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"text/template"

	"github.com/brine-sh/brine/internal/data/config"
	"github.com/brine-sh/brine/internal/wire"
)

//go:embed page.md
var outline string

func render(code *source) (string, error) {
	unplaced := map[string][]setting{}
	for _, s := range code.declared {
		if s.Get("help") != "" {
			unplaced[s.table()] = append(unplaced[s.table()], s)
		}
	}
	var page strings.Builder
	err := template.Must(template.New("page.md").Funcs(template.FuncMap{
		"code": codeList, "prose": prose, "salts": saltRows, "stateSettings": wire.StateSettings,
		"table": func(name string, first ...string) (string, error) {
			settings := unplaced[name]
			if len(settings) == 0 {
				return "", fmt.Errorf("no setting belongs in the table '%s'", name)
			}
			delete(unplaced, name)
			return table(settings, first), nil
		},
	}).Parse(outline)).Execute(&page, nil)
	for name, settings := range unplaced {
		err = errors.Join(err, fmt.Errorf("%s: tools/settings/page.md has no table '%s'", settings[0].file, name))
	}
	return page.String(), err
}

// table keeps the order of the source, since one meaning may lean on the last. The files that declare the settings
// named in first go to the top.
func table(settings []setting, first []string) string {
	for _, name := range slices.Backward(first) {
		at := slices.IndexFunc(settings, func(s setting) bool { return s.names()[0] == name })
		file := settings[at].file
		settings = slices.Concat(
			slices.DeleteFunc(slices.Clone(settings), func(s setting) bool { return s.file != file }),
			slices.DeleteFunc(settings, func(s setting) bool { return s.file == file }))
	}
	rows := []string{"| Setting | Read by | Default | Meaning |\n|---|---|---|---|"}
	if under := settings[0].Get("under"); under != "" {
		rows[0] = "| Under `" + under + "` | Default | Meaning |\n|---|---|---|"
	}
	for _, s := range settings {
		cells := []string{codeList(s.names()), s.Get("by"), defaultCell(s), prose(s.Get("help"))}
		if shared := s.sharedNames(); len(shared) > 0 {
			cells[3] += " For all: " + codeList(shared) + "."
		}
		if s.Get("under") != "" {
			cells = slices.Delete(cells, 1, 2)
		}
		rows = append(rows, "| "+strings.Join(cells, " | ")+" |")
	}
	return strings.Join(rows, "\n")
}

func defaultCell(s setting) string {
	switch texts := s.defaults(); {
	case s.Get("unset") != "":
		return prose(s.Get("unset"))
	case len(texts) > 1:
		return codeList(texts[:1]) + " on a server, " + codeList(texts[1:]) + " on an agent"
	case texts[0] != "":
		return codeList(texts)
	case strings.Contains(s.Get("arg"), ",required"):
		return "required"
	}
	return ""
}

func saltRows(class string) []config.SaltRow {
	return slices.DeleteFunc(config.SaltTable(), func(row config.SaltRow) bool { return row.Class != class })
}

func codeList(names []string) string {
	return "`" + strings.ReplaceAll(strings.Join(names, "`, `"), "|", `\|`) + "`"
}

// codeWord matches what is quoted, and a word that plain English would not have. A tag cannot hold backticks.
var codeWord = regexp.MustCompile("`[^`]*`|" + `\B'[^']+'\B|\$?\{+[^}]+\}+|\B(--|[/@])\w[\w./-]*\w|` +
	`[\w./:@-]*(\w_|_\w|[$*]|://|[a-z]\.[a-z]|\w/\w)([\w./:@-]*[\w/])?`)

func prose(text string) string {
	return codeWord.ReplaceAllStringFunc(text, func(word string) string {
		return codeList([]string{strings.Trim(word, "`'")})
	})
}
