package textedit

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"
	"unicode"

	"github.com/brine-sh/brine/internal/data/pyre"
)

// Line is file.line's edit.
type Line struct {
	Content  *string `arg:"content" help:"The line."`
	Match    string  `arg:"match" help:"Text or a regular expression that finds the line to replace or delete. It defaults to content."`
	Mode     string  `arg:"mode,required" help:"ensure, insert, replace or delete."`
	Location string  `arg:"location" help:"For insert: start or end."`
	Before   string  `arg:"before" help:"Text or a regular expression that finds the one line that follows."`
	After    string  `arg:"after" help:"Text or a regular expression that finds the one line that comes first."`
	Indent   bool    `arg:"indent,keyword" default:"true" help:"Indent the line as its neighbour is."`
}

// Apply returns the edited text.
func (l Line) Apply(text string) (string, error) {
	mode := strings.ToLower(l.Mode)
	if l.Content == nil && mode != "delete" {
		return "", errors.New("content can only be left out if mode is delete")
	}
	// The place after the last newline counts as a line, as it does in Salt.
	lines := splitLines(text)
	if strings.HasSuffix(text, "\n") {
		lines = append(lines, "")
	}
	var err error
	switch mode {
	case "delete", "replace":
		lines, err = l.change(lines, mode == "delete")
	case "insert", "ensure":
		lines, err = l.add(lines, mode == "ensure")
	default:
		err = fmt.Errorf("mode must be ensure, insert, replace or delete, not '%s'", l.Mode)
	}
	return joinLines(lines), err
}

// joinLines gives each line but the last an ending like its neighbour's.
func joinLines(lines []string) string {
	for i, line := range lines[:max(len(lines)-1, 0)] {
		if neighbour := max(i-1, 1-i); !strings.HasSuffix(line, "\n") {
			lines[i] = strings.TrimRightFunc(line, unicode.IsSpace) + cmp.Or(lineEnd(lines[neighbour]), "\n")
		}
	}
	return strings.Join(lines, "")
}

// find returns the lines that match a pattern, or hold it as text.
func find(lines []string, pattern string) (found []int, err error) {
	if pattern == "" {
		return nil, nil
	}
	for i, line := range lines {
		matches, err := Search(pattern, pyre.DotAll, line)
		if err != nil {
			return nil, err
		}
		if matches || strings.Contains(line, pattern) {
			found = append(found, i)
		}
	}
	return found, nil
}

func (l Line) indentedAs(neighbour string) string {
	if !l.Indent {
		return *l.Content
	}
	indent := neighbour[:len(neighbour)-len(strings.TrimLeft(neighbour, " \t"))]
	return indent + strings.TrimLeftFunc(*l.Content, unicode.IsSpace)
}

// change replaces the first line that matches, or deletes it and its exact copies.
func (l Line) change(lines []string, remove bool) ([]string, error) {
	if l.Match == "" && l.Before == "" && l.After == "" && l.Content != nil {
		l.Match = *l.Content
	}
	found, err := find(lines, l.Match)
	if len(found) == 0 {
		return lines, err
	}
	first := lines[found[0]]
	if remove {
		return slices.DeleteFunc(lines, func(line string) bool { return line == first }), nil
	}
	lines[found[0]] = l.indentedAs(first)
	return lines, nil
}

// anchor returns the one line that a pattern finds, or -1.
func anchor(lines []string, pattern, name string) (int, error) {
	found, err := find(lines, pattern)
	if len(found) > 1 {
		return 0, fmt.Errorf("'%s' matches %d lines, and must match one", name, len(found))
	} else if len(found) == 0 {
		return -1, err
	}
	return found[0], nil
}

func (l Line) add(lines []string, ensure bool) ([]string, error) {
	if l.Location != "" && !ensure {
		return l.addAtEdge(lines)
	}
	after, afterErr := anchor(lines, l.After, "after")
	before, beforeErr := anchor(lines, l.Before, "before")
	switch err := errors.Join(afterErr, beforeErr); {
	case err != nil:
		return nil, err
	case ensure && after >= 0 && before >= 0:
		return l.addBetween(lines, after, before)
	case before >= 0 && ensure:
		return l.addUnlessAt(lines, before, before-1, lines[(before-1+len(lines))%len(lines)]), nil
	case before >= 0:
		return l.addUnlessAt(lines, before, before-1, lines[before]), nil
	case after >= 0:
		return l.addUnlessAt(lines, after+1, after+1, lines[after]), nil
	case l.After == "" && l.Before == "":
		return nil, errors.New("say where the line goes: give 'before' or 'after', or 'location' with mode insert")
	}
	return nil, errors.New("neither 'before' nor 'after' was found in the file")
}

func (l Line) addAtEdge(lines []string) ([]string, error) {
	switch {
	case l.Location != "start" && l.Location != "end":
		return nil, fmt.Errorf("location must be start or end, not '%s'", l.Location)
	case l.Location == "start" && len(lines) == 0:
		return []string{*l.Content + "\n"}, nil
	case l.Location == "start":
		return slices.Insert(lines, 0, strings.TrimRightFunc(*l.Content, unicode.IsSpace)), nil
	case len(lines) == 0:
		return []string{*l.Content}, nil
	}
	return append(lines, l.indentedAs(lines[len(lines)-1])), nil
}

// addUnlessAt inserts the line, unless it is already the one at present.
func (l Line) addUnlessAt(lines []string, at, present int, neighbour string) []string {
	if present >= 0 && present < len(lines) {
		there := chomp(lines[present])
		if there == chomp(*l.Content) || l.Indent && strings.TrimSpace(there) == strings.TrimSpace(*l.Content) {
			return lines
		}
	}
	return slices.Insert(lines, at, l.indentedAs(neighbour))
}

func (l Line) addBetween(lines []string, after, before int) ([]string, error) {
	switch {
	case slices.ContainsFunc(lines, func(line string) bool {
		return strings.TrimLeftFunc(line, unicode.IsSpace) == *l.Content
	}):
		return lines, nil
	case before == after+1 || before == after+2:
		return slices.Replace(lines, after+1, before, l.indentedAs(lines[after])), nil
	}
	return nil, errors.New("'before' must follow 'after', with at most one line between them")
}
