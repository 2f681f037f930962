package reactor

import (
	"fmt"
	"maps"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/brine-sh/brine/store"
)

// Headers that carry credentials stay out of a hook's event. A file that checks one itself, as Salt's users do, would
// find it missing and do nothing, with the verdict "succeeded". So it fails, and says how to have brine do the check.
// The file's text is searched, so that one rule serves Jinja, Python and brine check.

// SecretHeaders carry credentials, whatever the hook.
var SecretHeaders = []string{"Authorization", "Proxy-Authorization", "Cookie", "X-Auth-Token", "X-Gitlab-Token"}

// WithheldHeader is the entry of an event's headers that lists those which the request had and the event lacks.
const WithheldHeader = "Withheld-Headers"

var (
	comments = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?s:\{#.*?#\})|(?m:^\s*#[^{\n]*$)`) })
	// A name that is quoted or follows "headers" is being read, unless it is a mapping's key or is assigned to.
	headerNames = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`(?:['"]([\w-]+)['"]|headers[.:]([\w-]+))(:|\s*\]\s*=[^=])?`)
	})
)

// FindHeader returns the first of headers that a reactor file's text reads, and the line. It returns "" if none is
// read.
func FindHeader(text string, headers []string) (header string, line int) {
	// Most hooks have a token and most files name no header, so this spares them the search.
	lower := strings.ToLower(text)
	if !slices.ContainsFunc(headers,
		func(header string) bool { return strings.Contains(lower, strings.ToLower(header)) }) {
		return "", 0
	}
	text = comments().ReplaceAllStringFunc(text, func(comment string) string {
		return strings.Repeat("\n", strings.Count(comment, "\n"))
	})
	for i, written := range strings.Split(text, "\n") {
		for _, found := range headerNames().FindAllStringSubmatch(written, -1) {
			isNamed := func(header string) bool { return strings.EqualFold(header, found[1]+found[2]) }
			if at := slices.IndexFunc(headers, isNamed); at >= 0 && found[3] == "" {
				return headers[at], i + 1
			}
		}
	}
	return "", 0
}

// HeaderAdvice tells the author of a file that reads a withheld header what replaces that, for the hook at path.
func HeaderAdvice(header, path string) string {
	verify := "bearer, header: " + header
	switch header {
	case "X-Gitlab-Token":
		verify = "gitlab"
	case "Authorization":
		verify = "bearer (or basic)"
	}
	return fmt.Sprintf("the file reads the header %s, which is a secret and stays out of events; take that check out, "+
		"and have brine make it with the setting webhooks: {%s: {verify: %s, secret_file: FILE}}", header, path, verify)
}

// checkWithheld fails if one of the texts, which are by their files' names, reads a header that the event has lost.
func checkWithheld(event store.Event, texts map[string]string) error {
	withheld := event.Data.GetDict("headers").GetString(WithheldHeader)
	if withheld == "" {
		return nil
	}
	for _, name := range slices.Sorted(maps.Keys(texts)) {
		if header, line := FindHeader(texts[name], strings.Split(withheld, ", ")); header != "" {
			return fmt.Errorf("%s:%d: %s", name, line,
				HeaderAdvice(header, strings.TrimPrefix(event.Tag, store.HookTag+"/")))
		}
	}
	return nil
}
