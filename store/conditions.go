package store

import (
	"fmt"
	"strconv"
	"strings"
)

// conditions builds a WHERE clause from the filters that are set, so that each mix gets a plan of its own.
type conditions struct {
	terms []string
	args  []any
}

// bind returns the placeholder for a new parameter.
func (c *conditions) bind(arg any) string {
	c.args = append(c.args, arg)
	return "$" + strconv.Itoa(len(c.args))
}

// addText adds a term whose %s stands for text, unless text is empty.
func (c *conditions) addText(term, text string) {
	if text != "" {
		c.terms = append(c.terms, fmt.Sprintf(term, c.bind(CleanText(text))))
	}
}

func (c *conditions) clause() string {
	if len(c.terms) == 0 {
		return ""
	}
	return " WHERE " + strings.Join(c.terms, " AND ")
}

// likePattern turns a glob's * and ? into LIKE's wildcards.
func likePattern(glob string) string {
	return strings.NewReplacer(`\`, `\\`, `%`, `\%`, `_`, `\_`, `*`, `%`, `?`, `_`).Replace(glob)
}

// looseLikePattern matches all that a glob does, and more if it has a set of characters.
func looseLikePattern(glob string) string {
	if before, _, hasSet := strings.Cut(glob, "["); hasSet {
		glob = before + "*"
	}
	return likePattern(CleanText(glob))
}
