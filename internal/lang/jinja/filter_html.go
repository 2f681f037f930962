package jinja

import (
	"html"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/lang/jinja/syntax"
)

// isMarkup tells whether an expression gives HTML that must not be escaped again. Jinja carries that fact in the
// value; here strings are plain, so it is read from how the expression ends.
func (r *renderer) isMarkup(expr syntax.Expr, s *scope) bool {
	switch n := expr.(type) {
	case *syntax.Filter:
		return slices.Contains([]string{"safe", "e", "escape", "forceescape", "json", "yaml", "xml", "python"}, n.Name) ||
			r.autoescape && (n.Name == "urlize" || n.Name == "xmlattr")
	case *syntax.Call:
		if name, ok := n.Callee.(*syntax.Name); ok && r.autoescape {
			switch r.lookUp(name.Name, s).(type) {
			case *macro, *block, *loop:
				return true
			}
		}
	}
	return false
}

// printable returns what {{ expr }} writes.
func (r *renderer) printable(expr syntax.Expr, s *scope) value.Text {
	v := r.eval(expr, s)
	if r.autoescape && !r.isMarkup(expr, s) {
		v = r.convert(r.str(v), escapeHTML)
	}
	return r.str(v)
}

// applyToMarkup runs the filter `escape` or the test `escaped`.
func (r *renderer) applyToMarkup(n *syntax.Filter, s *scope) any {
	v, isMarkup := r.eval(n.Of, s), r.isMarkup(n.Of, s)
	switch {
	case n.IsTest:
		return isMarkup
	case isMarkup:
		return v
	}
	return r.applyFilter(n, v, s)
}

// escapeHTML writes the same entities as Jinja.
func escapeHTML(s string) string { return html.EscapeString(s) }

func addHTMLFilters(t table) {
	t.tracing("escape|e|forceescape()", func(c *call) any { return c.convert(c.printed(), escapeHTML) })
	t.deriving("striptags()", func(c *call) any {
		return html.UnescapeString(strings.Join(strings.Fields(patterns().tag.ReplaceAllString(c.printed().S, "")), " "))
	})
	t.deriving("xmlattr(autospace=)", func(c *call) any {
		var attributes strings.Builder
		for key, item := range c.dict().All() {
			if item == nil || isUndefined(item) {
				continue
			}
			if strings.ContainsAny(value.Str(key), " \t\n\r\f\v/>=") {
				fail("%s cannot be an attribute's name", quoted(key))
			}
			attributes.WriteString(" " + escapeHTML(value.Str(key)) + `="` + escapeHTML(value.Str(item)) + `"`)
		}
		if c.flag(0, true) {
			return attributes.String()
		}
		return strings.TrimPrefix(attributes.String(), " ")
	})
	t.deriving("urlize(trim_url_limit=, nofollow=, target=, rel=, extra_schemes=)", urlize)
}

type htmlPatterns struct {
	tag, word, link, email *regexp.Regexp
}

var patterns = sync.OnceValue(func() htmlPatterns {
	const (
		label     = `[\pL\pN_%-]`
		namedHost = `(https?://|www\.)(` + label + `+\.)*([a-z]{2,63}|xn--` + label + `{2,59})`
		bareHost  = `(` + label + `{2,63}\.)+(com|net|int|edu|gov|org|info|mil)`
		address   = `https?://(\d{1,3}(\.\d{1,3}){3}|\[[\da-f:]{2,39}\])`
	)
	return htmlPatterns{
		tag:   regexp.MustCompile(`(?s)<!--.*?-->|<.*?>`),
		word:  regexp.MustCompile(`((?:[(]|&lt;)*)(\S*?)((?:[).,]|&gt;)*)(\s+|$)`),
		link:  regexp.MustCompile(`(?i)^(` + namedHost + `|` + bareHost + `|` + address + `)(:\d{1,5})?([/?#]\S*)?$`),
		email: regexp.MustCompile(`^\S+@\w[\w.-]*\.\w+$`),
	}
})

func urlize(c *call) any {
	source, linked := escapeHTML(c.printed().S), c.newBuilder()
	c.spend(len(source))
	rel := append(strings.Fields(c.textArg(3, "").S), "noopener")
	if c.flag(1, false) {
		rel = append(rel, "nofollow")
	}
	slices.Sort(rel)
	attributes := ` rel="` + escapeHTML(strings.Join(slices.Compact(rel), " ")) + `"`
	if target := c.textArg(2, "").S; target != "" {
		attributes += ` target="` + escapeHTML(target) + `"`
	}
	for _, parts := range patterns().word.FindAllStringSubmatch(source, -1) {
		word, tail := parts[2], parts[3]
		// A closing bracket belongs to the address if it opened there.
		for _, pair := range [][2]string{{"(", ")"}, {"&lt;", "&gt;"}} {
			end := 0
			for open := strings.Count(word, pair[0]) - strings.Count(word, pair[1]); open > 0 &&
				strings.Contains(tail[end:], pair[1]); open-- {
				end += strings.Index(tail[end:], pair[1]) + len(pair[1])
			}
			word, tail = word+tail[:end], tail[end:]
		}
		linked.add(parts[1] + c.anchor(word, attributes) + tail + parts[4])
	}
	return linked.value()
}

func (c *call) anchor(word, attributes string) string {
	target, label := word, word
	address := strings.TrimPrefix(word, "mailto:")
	switch {
	case patterns().link.MatchString(word):
		if !strings.HasPrefix(word, "http://") && !strings.HasPrefix(word, "https://") {
			target = "https://" + word
		}
		if limit := c.intArg(0, len(word)); width(word) > limit {
			label = word[:byteOffset(word, limit)] + "..."
		}
	case patterns().email.MatchString(address) &&
		(address != word || !strings.HasPrefix(word, "www.") && !strings.Contains(word, ":")):
		target, label, attributes = "mailto:"+address, address, ""
	case !slices.ContainsFunc(value.Strings(c.arg(4, nil)), func(scheme string) bool {
		return word != scheme && strings.HasPrefix(word, scheme)
	}):
		return word
	}
	return `<a href="` + target + `"` + attributes + `>` + label + `</a>`
}
