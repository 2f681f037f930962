// Package textedit holds the edits that the file states make within a text. Nothing here touches a file.
package textedit

import (
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/data/pyre"
)

func splitLines(text string) []string { return slices.Collect(strings.Lines(text)) }

// lineEnd returns the line's own ending, or nothing.
func lineEnd(line string) string { return line[len(chomp(line)):] }

func chomp(line string) string { return strings.TrimSuffix(strings.TrimSuffix(line, "\n"), "\r") }

// terminated ends the text's last line, if it has one.
func terminated(text, ending string) string {
	if text == "" || strings.HasSuffix(text, "\n") {
		return text
	}
	return text + ending
}

// Search tells whether a pattern matches anywhere in text.
func Search(pattern string, flags pyre.Flags, text string) (bool, error) {
	re, err := pyre.Compile(pattern, flags)
	if err != nil {
		return false, err
	}
	match, err := re.Search(text)
	return match != nil, err
}

// HasLines tells whether text has the lines of chunk in a row, whatever the white space around their words.
func HasLines(text, chunk string) (bool, error) {
	words := strings.Fields(chunk)
	for i, word := range words {
		if !strings.Contains(text, word) {
			return false, nil
		}
		words[i] = pyre.Escape(word)
	}
	return Search(`^[^\S\n]*`+strings.Join(words, `\s*`)+`[^\S\n]*$`, pyre.Multiline, text)
}

// AsLines returns the lines of the chunks, each ended by one newline.
func AsLines(chunks []string) (text string, count int) {
	var lines strings.Builder
	for _, chunk := range chunks {
		for line := range strings.Lines(chunk) {
			lines.WriteString(chomp(line) + "\n")
			count++
		}
	}
	return lines.String(), count
}
