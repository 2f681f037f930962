package yaml

import (
	"slices"
	"strings"
	"unicode"

	"github.com/brine-sh/brine/internal/data/value"
)

// ParseArgs splits words into positional arguments and keywords, which is never nil. A mapping with `__kwarg__: true`
// holds keywords too. The keywords named in noParse keep their text. Text from an event is never syntax.
func ParseArgs(words []any, noParse ...string) (args []any, kwargs *value.Dict) {
	kwargs = value.NewDict()
	for _, word := range words {
		switch word := word.(type) {
		case string:
			if key, text, ok := splitKeyword(word); !ok {
				args = append(args, ParseArgValue(word))
			} else if slices.Contains(noParse, key) || losesDigits(key, text) {
				kwargs.Set(key, text)
			} else {
				kwargs.Set(key, ParseArgValue(text))
			}
		case value.Text:
			if key, text, ok := splitAuthorsKeyword(word); !ok {
				args = append(args, word)
			} else if slices.Contains(noParse, key) {
				kwargs.Set(key, text.Value())
			} else {
				kwargs.Set(key, parseMarkedValue(text))
			}
		case *value.Dict:
			if word.Get("__kwarg__") == true && !value.HasMarks(word.Keys()[slices.IndexFunc(word.Keys(), isKwargFlag)]) {
				kwargs.Update(word)
				kwargs.Delete("__kwarg__")
			} else {
				args = append(args, word)
			}
		default:
			args = append(args, word)
		}
	}
	return args, kwargs
}

// ParseArgWords is ParseArgs for the words of a command line.
func ParseArgWords(words []string, noParse ...string) (args []any, kwargs *value.Dict) {
	return ParseArgs(value.Listify(value.From(words)), noParse...)
}

// losesDigits tells whether a keyword names a version that would be another as a number, as 1.10 would be 1.1.
func losesDigits(key, text string) bool {
	lastWord := key[strings.LastIndexAny(key, "_-")+1:]
	if !slices.Contains([]string{"version", "release", "rev", "ref", "tag", "branch"}, lastWord) {
		return false
	}
	number, isFloat := ParseArgValue(text).(float64)
	return isFloat && value.Str(number) != text
}

func isKwargFlag(key any) bool { return value.Equal(key, "__kwarg__") }

// splitKeyword takes "a==b" for no keyword, since it is a version or a comparison. Nor is text of several lines one.
func splitKeyword(word string) (key, text string, ok bool) {
	key, text, ok = strings.Cut(word, "=")
	text = strings.TrimSuffix(text, "\n")
	return key, text, ok && isName(key) && !strings.HasPrefix(text, "=") && !strings.Contains(text, "\n")
}

// splitAuthorsKeyword reads `name={{ data.name }}` as a keyword, since its author wrote the name and the sign. The
// event's text has no say in that, and stays text.
func splitAuthorsKeyword(word value.Text) (key string, text value.Text, ok bool) {
	authors := word.S
	if word.IsMarked() {
		authors = word.S[:word.Spans[0].Start]
	}
	if key, _, ok = splitKeyword(authors); !ok {
		return "", word, false
	}
	return key, word.Slice(len(key)+1, len(word.S)), true
}

// parseMarkedValue reads the quotes, brackets or braces that the author put around marked text, and a list or mapping
// that the author printed whole. Any other word stays as it is.
func parseMarkedValue(word value.Text) any {
	if !word.IsMarked() {
		return ParseArgValue(word.S)
	}
	first := word.Spans[0]
	if first.Mark == value.Encoded && first.Start == 0 && strings.TrimSpace(word.S[first.End:]) == "" {
		return value.Copy(first.Value)
	}
	if first.Start == 0 || !strings.ContainsRune(`{["'`, rune(word.S[0])) {
		return word
	}
	parsed, err := Load("argument", word)
	if _, isMapping := parsed.(*value.Dict); err != nil || isMapping && word.S[0] != '{' {
		return word
	}
	return parsed
}

func isName(key string) bool {
	for i, r := range key {
		if r != '_' && !unicode.IsLetter(r) && (i == 0 || !unicode.IsDigit(r) && r != '.' && r != '-') {
			return false
		}
	}
	return key != ""
}

// ParseArgValue reads one word as YAML where that was plainly meant: a number, a boolean, None, quoted text, or a list
// or mapping in brackets. Any other word stays as it is.
func ParseArgValue(word string) any {
	if word == "None" {
		return nil
	}
	if staysText(word) {
		return word
	}
	parsed, err := Load("argument", value.Text{S: word})
	if err != nil {
		return word
	}
	switch parsed.(type) {
	case *value.Dict:
		if word[0] != '{' {
			return word
		}
	case *value.List:
		if word[0] != '[' {
			return word
		}
	case []byte, value.Tuple, value.Object:
		return word
	default:
		// YAML would drop all that follows as a comment.
		if strings.Contains(word, "#") {
			return word
		}
	}
	return parsed
}

// jidLength is the number of digits in a job's id, which is text although it looks like a number.
const jidLength = 20

func staysText(word string) bool {
	trimmed := strings.TrimSpace(word)
	digitsOnly := strings.Trim(trimmed, "0123456789_") == ""
	return slices.Contains([]string{"", "---", "...", "|", "!"}, trimmed) ||
		digitsOnly && (strings.Contains(word, "_") || len(word) == jidLength) ||
		strings.ContainsAny(word, "\t\r\n")
}
