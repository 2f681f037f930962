package yaml

// A template may print a machine's list or mapping with `| yaml(False)` among items of its own. The parser is then
// shown one item, or one pair, with a splice token, and the builder puts the real ones in its place. Their marks stay.

import (
	"errors"
	"strconv"
	"strings"

	syntax "gopkg.in/yaml.v3"

	"github.com/brine-sh/brine/internal/data/value"
)

const tokenSplice = "+"

var errMisplacedSplice = errors.New("a list or mapping that is printed in block style must stand alone on its lines")

func (in *input) spliceToken() string { return in.fence + tokenSplice + in.fence }

// withSplice returns what the parser is shown of a span, given its token.
func (in *input) withSplice(token string, span value.Span, content string) string {
	if span.Mark != value.Encoded || span.Origin == value.FromEvent {
		return token
	}
	switch span.Value.(type) {
	case *value.List:
		if strings.HasPrefix(content, "- ") {
			return "- " + in.spliceToken() + token
		}
	case *value.Dict:
		if !strings.HasPrefix(content, "{") {
			return token + ": " + in.spliceToken()
		}
	}
	return token
}

// withoutSplices undoes withSplice inside a scalar, where the printed form is only text.
func (in *input) withoutSplices(scalar string) string {
	token := in.spliceToken()
	if !strings.Contains(scalar, token) {
		return scalar
	}
	// A list can follow the author's own ": ", so its form goes first.
	return strings.ReplaceAll(strings.ReplaceAll(scalar, "- "+token, ""), ": "+token, "")
}

func (in *input) splicedList(item *syntax.Node) (*value.List, bool) {
	if in.hidden == nil || item.Style != 0 {
		return nil, false
	}
	token, found := strings.CutPrefix(item.Value, in.spliceToken())
	if !found {
		return nil, false
	}
	list, ok := in.encodedBy(token).(*value.List)
	return list, ok
}

func (in *input) splicedDict(key, item *syntax.Node) (*value.Dict, bool) {
	if in.hidden == nil || !isPlain(item, in.spliceToken()) {
		return nil, false
	}
	dict, ok := in.encodedBy(key.Value).(*value.Dict)
	return dict, ok
}

// encodedBy returns a copy of the value that a token stands for, or nil if the text is more than one token.
func (in *input) encodedBy(token string) any {
	digits := strings.TrimSuffix(strings.TrimPrefix(token, in.fence), in.fence)
	index, err := strconv.Atoi(digits)
	if err != nil || in.fence+digits+in.fence != token {
		return nil
	}
	return value.Copy(in.hidden[index].text.Spans[0].Value)
}
