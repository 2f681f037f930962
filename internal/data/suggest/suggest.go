// Package suggest finds the name that a typo was meant to be.
package suggest

import (
	"fmt"
	"strings"

	"github.com/agnivade/levenshtein"
)

// No real name is longer, and the distance takes quadratic time.
const longestName = 200

// Nearest returns the candidate closest to name, or "" if none is close.
func Nearest(name string, candidates []string) string {
	if len(name) > longestName {
		return ""
	}
	nearest, least := "", min(len(name)/3+1, 3)+1
	for _, candidate := range candidates {
		distance := levenshtein.ComputeDistance(strings.ToLower(name), strings.ToLower(candidate))
		if distance < least && distance < len(name) && candidate != name {
			nearest, least = candidate, distance
		}
	}
	return nearest
}

// Hint returns "; did you mean 'x'?" to end a message with, or "" if no candidate is close.
func Hint(name string, candidates []string) string {
	if nearest := Nearest(name, candidates); nearest != "" {
		return fmt.Sprintf("; did you mean '%s'?", nearest)
	}
	return ""
}
