package pyre

import (
	"errors"
	"fmt"
	"strings"

	"github.com/brine-sh/brine/internal/data/value"
)

// templatePart is text followed by a group, or by none if group is -1.
type templatePart struct {
	text  value.Text
	group int
}

// Sub is re.subn: it replaces up to count matches (all, for 0), and says how many. The template may hold \1, \g<name>
// and escapes such as \n.
func (re *Regexp) Sub(template, text string, count int) (string, int, error) {
	result, replaced, err := re.SubText(value.Text{S: template}, value.Text{S: text}, count)
	return result.S, replaced, err
}

// SubText is Sub for text with marks, which it keeps. A backslash in the template's marked text is ordinary.
func (re *Regexp) SubText(template, text value.Text, count int) (value.Text, int, error) {
	parts, err := re.parseTemplate(template)
	if err != nil {
		return value.Text{}, 0, fmt.Errorf("bad replacement: %w", err)
	}
	matches, err := re.FindAll(text.S, count)
	if err != nil || len(matches) == 0 {
		return text, 0, err
	}
	var result value.Builder
	done := 0
	for _, match := range matches {
		start, end := match.Span(0)
		result.AddText(text.Slice(done, start))
		for _, part := range parts {
			result.AddText(part.text)
			if part.group >= 0 && match.Matched(part.group) {
				result.AddText(text.Slice(match.Span(part.group)))
			}
			if result.Len() > value.MaxPrinted {
				return value.Text{}, 0, errors.New("the result of the replacement is too large")
			}
		}
		done = end
	}
	result.AddText(text.Slice(done, len(text.S)))
	return result.Text(), len(matches), nil
}

func (re *Regexp) parseTemplate(template value.Text) ([]templatePart, error) {
	var parts []templatePart
	done := 0
	for at := 0; at < len(template.S); at++ {
		if template.S[at] != '\\' || markedAt(template, at) {
			continue
		}
		part, size, err := re.templateEscape(template.S[at+1:])
		if err != nil {
			return nil, err
		}
		parts = append(parts, templatePart{template.Slice(done, at), -1}, part)
		at += size
		done = at + 1
	}
	return append(parts, templatePart{template.Slice(done, len(template.S)), -1}), nil
}

func markedAt(text value.Text, at int) bool {
	for _, span := range text.Spans {
		if span.Start <= at && at < span.End {
			return span.Mark != value.Safe
		}
	}
	return false
}

// templateEscape reads what follows a backslash, and returns how many bytes that took.
func (re *Regexp) templateEscape(text string) (part templatePart, size int, err error) {
	if text == "" {
		return part, 0, errTrailingBackslash
	}
	if reference, ok := strings.CutPrefix(text, "g<"); ok {
		name, _, closed := strings.Cut(reference, ">")
		if !closed {
			return part, 0, errors.New("missing >, unterminated name")
		}
		part.group, err = groupNumber(re.names, name)
		return part, len("g<>") + len(name), err
	}
	if digits := groupDigits(text); digits != "" {
		part.group, err = groupNumber(re.names, digits)
		return part, len(digits), err
	}
	part.group, part.text.S = -1, `\`
	if r, length := controlCharacter(text); length > 0 {
		part.text.S, size = string(r), length
	} else if text[0] == '\\' {
		size = 1
	} else if isASCIILetter(rune(text[0])) {
		err = fmt.Errorf(`bad escape \%c`, text[0])
	}
	return part, size, err
}
