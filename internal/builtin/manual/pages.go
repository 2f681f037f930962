package manual

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

const generatedNotice = "<!-- Generated from the declarations by `go generate ./internal/builtin`. -->\n\n"

// Pages returns the reference in Markdown, by file name: a page for each subject, and an index.
func Pages(entries []Entry) map[string]string {
	bySubject := map[string][]Entry{}
	for _, entry := range slices.SortedStableFunc(slices.Values(entries), func(a, b Entry) int {
		return strings.Compare(a.Name, b.Name)
	}) {
		subject, _, _ := strings.Cut(entry.Name, ".")
		bySubject[subject] = append(bySubject[subject], entry)
	}
	pages := map[string]string{}
	var index strings.Builder
	index.WriteString(
		generatedNotice +
			"# Reference\n\n[Settings](settings.md) lists what the config files and the environment can say.\n\n" +
			"## Functions and states\n\n| Subject | States | Functions | Runners | Wheel |\n|---|---|---|---|---|\n")
	for _, subject := range slices.Sorted(maps.Keys(bySubject)) {
		page := generatedNotice + "# " + subject + "\n"
		fmt.Fprintf(&index, "| [%s](%[1]s.md) |", subject)
		for _, title := range []string{"States", "Functions", "Runners", "Wheel"} {
			part := slices.DeleteFunc(slices.Clone(bySubject[subject]), func(e Entry) bool {
				return e.sectionTitle() != title
			})
			page += section(title, part)
			fmt.Fprintf(&index, " %s |", shortNames(part))
		}
		pages[subject+".md"] = page
		index.WriteString("\n")
	}
	pages["README.md"] = index.String()
	return pages
}

func (e Entry) sectionTitle() string {
	if e.IsState {
		return "States"
	}
	return map[string]string{"": "Functions", "runner": "Runners", "wheel": "Wheel"}[e.Client]
}

func shortNames(entries []Entry) string {
	names := make([]string, len(entries))
	for i, entry := range entries {
		_, names[i], _ = strings.Cut(entry.Name, ".")
	}
	return codeList(names)
}

func codeList(names []string) string {
	if len(names) == 0 {
		return ""
	}
	return "`" + strings.Join(names, "`, `") + "`"
}

func section(title string, entries []Entry) string {
	if len(entries) == 0 {
		return ""
	}
	var out strings.Builder
	out.WriteString("\n## " + title + "\n")
	for _, entry := range entries {
		entry.writeMarkdown(&out)
	}
	return out.String()
}

func (e Entry) writeMarkdown(out *strings.Builder) {
	prose := strings.NewReplacer("|", `\|`, "<", "&lt;", "*", `\*`)
	fmt.Fprintf(out, "\n### %s\n\n%s", e.Name, prose.Replace(e.Summary))
	if len(e.Aliases) > 0 {
		fmt.Fprintf(out, " Also called %s.", codeList(e.Aliases))
	}
	out.WriteString("\n")
	if params := e.Params(); len(params) > 0 {
		out.WriteString("\n| Argument | Default | Meaning |\n|---|---|---|\n")
		for _, param := range params {
			usual := defaultOf(param)
			if usual != "" && !param.Required {
				usual = "`" + strings.ReplaceAll(usual, "|", `\|`) + "`"
			}
			fmt.Fprintf(out, "| %s | %s | %s |\n", codeList(append([]string{param.Name}, param.Aliases...)), usual,
				prose.Replace(param.Help))
		}
	}
	if note := e.orderNote(codeList); note != "" {
		out.WriteString("\n" + note + "\n")
	}
	if e.Signature != nil && len(e.Signature.Unsupported) > 0 {
		fmt.Fprintf(out, "\nNot supported: %s.\n", codeList(e.Signature.Unsupported))
	}
	language := "jinja"
	if e.IsState {
		language = "yaml"
	}
	fmt.Fprintf(out, "\n```%s\n%s\n```\n", language, e.Usage())
}

// IsGenerated tells whether a page came from Pages.
func IsGenerated(page string) bool {
	return strings.HasPrefix(page, generatedNotice)
}
