package shell

import (
	"errors"
	"fmt"
	"strconv"
	"strings"

	"github.com/brine-sh/brine/internal/data/value"
)

// Split divides a line into words as Python's shlex.split does: quotes and backslashes count, and nothing expands.
func Split(line string) ([]string, error) {
	var words []string
	var word strings.Builder
	var quote byte
	inWord := false
	for i := 0; i < len(line); i++ {
		switch c := line[i]; {
		case quote != 0 && c == quote:
			quote = 0
		case c == '\\' && quote != '\'':
			i++
			if i == len(line) {
				return nil, errors.New("nothing follows the last backslash")
			}
			if quote == '"' && line[i] != '"' && line[i] != '\\' {
				word.WriteByte(c)
			}
			word.WriteByte(line[i])
			inWord = true
		case quote == 0 && (c == '\'' || c == '"'):
			quote, inWord = c, true
		case quote == 0 && strings.IndexByte(" \t\r\n", c) >= 0:
			if inWord {
				words = append(words, word.String())
			}
			word.Reset()
			inWord = false
		default:
			word.WriteByte(c)
			inWord = true
		}
	}
	if quote != 0 {
		return nil, errors.New("a quotation is not closed")
	}
	if inWord {
		words = append(words, word.String())
	}
	return words, nil
}

// ParseUmask reads a umask as users write it: the digits are octal, whether they came as text or as a number.
// None gives nil.
func ParseUmask(v any) (*int, error) {
	if v == nil {
		return nil, nil
	}
	mask, err := strconv.ParseUint(strings.TrimPrefix(value.Str(v), "0o"), 8, 9)
	if err != nil {
		return nil, fmt.Errorf("invalid umask: %s", value.Str(v))
	}
	return new(int(mask)), nil
}
