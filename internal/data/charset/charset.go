// Package charset reads text in encodings other than UTF-8.
package charset

import (
	"fmt"
	"strings"

	"golang.org/x/text/encoding/ianaindex"
)

// Decode returns text as UTF-8. The encoding's name is IANA's or Python's.
func Decode(name, text string) (string, error) {
	lower := strings.ToLower(name)
	pythonSpelling := strings.NewReplacer("latin-", "latin", "latin_", "latin", "utf8", "utf-8", "cp125", "windows-125", "_", "-")
	for _, spelling := range []string{lower, pythonSpelling.Replace(lower)} {
		if encoding, err := ianaindex.IANA.Encoding(spelling); err == nil && encoding != nil {
			return encoding.NewDecoder().String(text)
		}
	}
	return "", fmt.Errorf("'%s' is not a known encoding", name)
}
