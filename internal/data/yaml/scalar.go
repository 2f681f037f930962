package yaml

import (
	"encoding/base64"
	"fmt"
	"math"
	"math/big"
	"regexp"
	"strconv"
	"strings"
	"sync"

	"github.com/brine-sh/brine/internal/data/value"
)

// Python refuses longer integers too, because converting them takes quadratic time.
const longestNumber = 4300

// YAML 1.1's numbers and times, as PyYAML has them.
var (
	integerForm = pattern(`[-+]?(0b[01_]+|0x[0-9a-fA-F_]+|0[0-7_]*|[1-9][0-9_]*(:[0-5]?\d)*)`)
	floatForm   = pattern(`([-+]?\d[0-9_]*\.|\.\d)[0-9_]*([eE][-+]\d+)?|[-+]?\d[0-9_]*(:[0-5]?\d)+\.[0-9_]*` +
		`|[-+]?\.(inf|Inf|INF)|\.(nan|NaN|NAN)`)
	timeForm = pattern(`\d{4}-\d\d-\d\d|` +
		`\d{4}-\d\d?-\d\d?([Tt]|[ \t]+)\d\d?:\d\d:\d\d(\.\d*)?([ \t]*(Z|[-+]\d\d?(:\d\d)?))?`)
)

func pattern(whole string) func() *regexp.Regexp {
	return sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`^(?:` + whole + `)$`) })
}

// Scalar returns what an unquoted word means to Salt: None, a bool, a number, or else the word.
func Scalar(word string) any {
	switch word {
	case "", "~", "null", "Null", "NULL":
		return nil
	case "true", "True", "TRUE", "yes", "Yes", "YES", "on", "On", "ON":
		return true
	case "false", "False", "FALSE", "no", "No", "NO", "off", "Off", "OFF":
		return false
	}
	if !startsLikeNumber(word) || len(word) > longestNumber {
		return word
	}
	if n, err := strconv.Atoi(word); err == nil && word[0] >= '1' {
		return n
	}
	if integerForm().MatchString(word) {
		if n, ok := parseInteger(word); ok {
			return n
		}
	} else if floatForm().MatchString(word) {
		if f, ok := parseFloat(word); ok {
			return f
		}
	}
	return word
}

func startsLikeNumber(word string) bool {
	return word != "" && strings.IndexByte("+-.0123456789", word[0]) >= 0
}

func cutSign(word string) (digits string, negative bool) {
	digits = strings.ReplaceAll(word, "_", "")
	if rest, ok := strings.CutPrefix(digits, "-"); ok {
		return rest, true
	}
	return strings.TrimPrefix(digits, "+"), false
}

func parseInteger(word string) (any, bool) {
	digits, negative := cutSign(word)
	base := 10
	switch {
	case strings.HasPrefix(digits, "0b"):
		base, digits = 2, digits[2:]
	case strings.HasPrefix(digits, "0x"):
		base, digits = 16, digits[2:]
	case strings.HasPrefix(digits, "0") && word[0] != '0':
		// Salt reads 0644 as 644, for file modes, but leaves a signed one octal.
		base = 8
	}
	total := new(big.Int)
	for group := range strings.SplitSeq(digits, ":") {
		n, ok := new(big.Int).SetString(group, base)
		if !ok {
			return nil, false
		}
		total.Mul(total, big.NewInt(60)).Add(total, n)
	}
	if negative {
		total.Neg(total)
	}
	return value.Integer(total), true
}

func parseFloat(word string) (float64, bool) {
	digits, negative := cutSign(strings.ToLower(word))
	if digits == ".inf" || digits == ".nan" {
		digits = digits[1:]
	}
	total := 0.0
	for group := range strings.SplitSeq(digits, ":") {
		f, err := strconv.ParseFloat(group, 64)
		if err != nil && !math.IsInf(f, 0) {
			return 0, false
		}
		total = total*60 + f
	}
	if negative {
		total = -total
	}
	return total, true
}

// taggedScalar reads a scalar whose author named its type.
func taggedScalar(tag string, text value.Text) (any, error) {
	short := len(text.S) <= longestNumber
	switch tag {
	case "!!str", "!!timestamp", "!!python/unicode":
		return text.Value(), nil
	case "!!null":
		return nil, nil
	case "!!bool":
		if truth, ok := Scalar(strings.ToLower(text.S)).(bool); ok {
			return truth, nil
		}
	case "!!int":
		if short {
			if n, ok := parseInteger(text.S); ok {
				return n, nil
			}
		}
	case "!!float":
		if f, ok := parseFloat(text.S); ok {
			return f, nil
		}
	case "!!binary":
		if data, err := base64.StdEncoding.DecodeString(strings.Join(strings.Fields(text.S), "")); err == nil {
			if text.IsMarked() {
				// Bytes carry no marks.
				return text.Derive(string(data)), nil
			}
			return data, nil
		}
	default:
		return nil, unknownTag(tag)
	}
	return nil, fmt.Errorf("%.40q is not a valid %s", text.S, tag)
}

func unknownTag(tag string) error {
	return fmt.Errorf("the tag '%s' is not supported here; quote text that starts with an exclamation mark", tag)
}
