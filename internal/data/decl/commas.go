package decl

import (
	"strings"

	"github.com/brine-sh/brine/internal/data/value"
)

// CommaList is a parameter that is a list, or text with commas between its items.
type CommaList []string

// UnmarshalValue implements Unmarshaler.
func (l *CommaList) UnmarshalValue(given any) error {
	if text, isText := value.AsString(given); isText {
		*l = SplitCommas(text)
	} else {
		*l = value.Strings(given)
	}
	return nil
}

// SplitCommas trims the items, and drops empty ones: as a pattern or a name, empty text would match everything.
func SplitCommas(texts ...string) (items []string) {
	for item := range strings.SplitSeq(strings.Join(texts, ","), ",") {
		if item = strings.TrimSpace(item); item != "" {
			items = append(items, item)
		}
	}
	return items
}
