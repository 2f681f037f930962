package textedit

import (
	"cmp"
	"errors"
	"slices"
	"strings"
)

// Block is file.blockreplace's edit.
type Block struct {
	Start        string `arg:"marker_start" default:"#-- start managed zone --" help:"Text on the line that opens the block."`
	End          string `arg:"marker_end" default:"#-- end managed zone --" help:"The text that closes the block."`
	Content      string `arg:"content" help:"What goes between the markers."`
	Append       bool   `arg:"append_if_not_found" help:"If there is no block, add one at the end."`
	Prepend      bool   `arg:"prepend_if_not_found" help:"If there is no block, add one at the start."`
	InsertBefore string `arg:"insert_before_match,keyword" help:"If there is no block, add one before the first line that matches this."`
	InsertAfter  string `arg:"insert_after_match,keyword" help:"If there is no block, add one after the first line that matches this."`
	// Newline adds a newline after the content.
	Newline bool
}

// Apply returns the edited text.
func (b Block) Apply(text string) (string, error) {
	places := []bool{b.Append, b.Prepend, b.InsertBefore != "", b.InsertAfter != ""}
	if len(slices.DeleteFunc(places, func(given bool) bool { return !given })) > 1 {
		return "", errors.New(
			"only one of append_if_not_found, prepend_if_not_found, insert_before_match and insert_after_match is permitted")
	}
	if b.Start == "" || b.End == "" || strings.Contains(b.Content, b.End) {
		return "", errors.New("the markers cannot be empty, and the content cannot hold marker_end")
	}
	lines, ending := splitLines(text), "\n"
	if len(lines) > 0 {
		ending = cmp.Or(lineEnd(lines[0]), ending)
	}
	body := strings.ReplaceAll(strings.ReplaceAll(b.Content, "\r\n", "\n"), "\n", ending)
	if b.Newline {
		body += ending
	}
	if strings.Contains(text, b.Start) {
		return b.refill(lines, body, ending)
	}
	at, err := b.place(lines)
	if err != nil {
		return "", err
	}
	return terminated(strings.Join(lines[:at], ""), ending) + b.Start + ending + body + chomp(b.End) + ending +
		strings.Join(lines[at:], ""), nil
}

func (b Block) refill(lines []string, body, ending string) (string, error) {
	var edited strings.Builder
	inside := false
	for _, line := range lines {
		end := strings.Index(line, b.End)
		switch {
		case !inside:
			inside = strings.Contains(line, b.Start)
			edited.WriteString(line)
		case end >= 0:
			inside = false
			edited.WriteString(body + chomp(line[end:]) + ending)
		}
	}
	if inside {
		return "", errors.New("unterminated marked block: the file ends before marker_end")
	}
	return edited.String(), nil
}

// place returns the line before which a new block goes.
func (b Block) place(lines []string) (int, error) {
	switch {
	case b.Prepend:
		return 0, nil
	case b.Append:
		return len(lines), nil
	}
	if pattern := b.InsertBefore + b.InsertAfter; pattern != "" {
		for i, line := range lines {
			if found, err := Search(pattern, 0, line); err != nil || found && b.InsertBefore != "" {
				return i, err
			} else if found {
				return i + 1, nil
			}
		}
	}
	return 0, errors.New("cannot edit marked block: the markers were not found in the file")
}
