package slsutil

import (
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/lang/module"
)

const widestBanner = 10_000

// The default words are Salt's, since other words would change every file that has a banner.
type bannerArgs struct {
	Width   int        `arg:"width" default:"72" help:"The width of the box."`
	Comment string     `arg:"commentchar" default:"#" help:"What starts and ends each line."`
	Border  string     `arg:"borderchar" default:"#" help:"The character of the top and bottom lines."`
	Start   *string    `arg:"blockstart" help:"A line before the box."`
	End     *string    `arg:"blockend" help:"A line after the box."`
	Title   value.Text `arg:"title" default:"THIS FILE IS MANAGED BY SALT - DO NOT EDIT" help:"The centred heading."`
	Text    value.Text `arg:"text" default:"The contents of this file are managed by Salt. Any changes to this file may be overwritten automatically and without warning." help:"The paragraph."`
	Newline bool       `arg:"newline" help:"End with a line break."`
}

func banner(_ *module.Call, args bannerArgs) (any, error) {
	left, right := strings.TrimRight(args.Comment, " \t"), strings.TrimSpace(args.Comment)
	inner := args.Width - length(left) - length(right) - 2
	if inner <= 0 || args.Width > widestBanner {
		return nil, fmt.Errorf("'width' must leave room for text, and be at most %d", widestBanner)
	}
	_, size := utf8.DecodeRuneInString(args.Border)
	border := args.Comment + strings.Repeat(args.Border[:size], inner+2) + right
	spacer := args.Comment + spaces(args.Width-2*length(args.Comment)) + args.Comment
	lines := append(optionalLine(args.Start), border, spacer)
	for _, line := range wrap(args.Title.S, inner) {
		// Python's center puts an odd space on the left when the width is odd.
		room := inner - length(line)
		before := room/2 + room&inner&1
		lines = append(lines, left+" "+spaces(before)+line+spaces(room-before)+" "+right)
	}
	lines = append(lines, spacer)
	for _, line := range wrap(args.Text.S, inner) {
		lines = append(lines, left+" "+line+spaces(inner-length(line))+" "+right)
	}
	text := strings.Join(append(append(lines, border), optionalLine(args.End)...), "\n")
	if args.Newline {
		text += "\n"
	}
	if args.Title.IsMarked() {
		return args.Title.Derive(text), nil
	}
	return args.Text.Derive(text), nil
}

func optionalLine(line *string) []string {
	if line == nil {
		return nil
	}
	return []string{*line}
}

func length(text string) int { return utf8.RuneCountInString(text) }

func spaces(count int) string { return strings.Repeat(" ", max(count, 0)) }

// wrap fills lines with words, and cuts a word that is longer than a line.
func wrap(text string, width int) (lines []string) {
	var line []rune
	for word := range strings.FieldsSeq(text) {
		if len(line) > 0 && len(line)+1+length(word) > width && length(word) <= width {
			lines, line = append(lines, string(line)), nil
		} else if len(line) > 0 {
			line = append(line, ' ')
		}
		for line = append(
			line, []rune(word)...); len(line) > width; line = []rune(strings.TrimSpace(string(line[width:]))) {
			lines = append(lines, strings.TrimSpace(string(line[:width])))
		}
	}
	if len(line) > 0 {
		lines = append(lines, string(line))
	}
	return lines
}
