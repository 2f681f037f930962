package pip

import (
	"fmt"
	"regexp"
	"strings"
	"sync"

	pep440 "github.com/aquasecurity/go-pep440-version"
	"github.com/brine-sh/brine/internal/data/secret"
)

// lineBreaks are all at which pip ends a line of a requirements file, where the next could hold options.
const lineBreaks = "\r\n\v\f\x1c\x1d\x1e\u0085\u2028\u2029"

// requirement is one package as a user names it.
type requirement struct {
	text string
	// name is canonical, and "" where only pip can tell, as for a path.
	name       string
	specifiers *pep440.Specifiers
}

var (
	namedPattern = sync.OnceValue(func() *regexp.Regexp {
		return regexp.MustCompile(`^([A-Za-z0-9][\w.-]*)\s*(?:\[[^\]]*\])?\s*(?:([<>=!~][^;]*)|@.*)?(?:;.*)?$`)
	})
	// Salt lets a semicolon stand for the comma between specifiers.
	semicolonPattern = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`;\s*([<>=!~])`) })
	eggPattern       = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`[#&]egg=([\w.-]+)`) })
)

func parseRequirement(text string) (requirement, error) {
	r := requirement{text: semicolonPattern().ReplaceAllString(strings.TrimSpace(text), ",$1")}
	if r.text == "" || r.text[0] == '-' || strings.ContainsAny(r.text, lineBreaks) {
		return r, fmt.Errorf("'%s' is not a package", secret.HideLogins(text))
	}
	if egg := eggPattern().FindStringSubmatch(r.text); egg != nil {
		r.name = canonical(egg[1])
	}
	parts := namedPattern().FindStringSubmatch(r.text)
	if parts == nil {
		return r, nil
	}
	r.name = canonical(parts[1])
	if parts[2] == "" {
		return r, nil
	}
	specifiers, err := pep440.NewSpecifiers(strings.ReplaceAll(parts[2], " ", ""))
	if err != nil || parts[2][0] == '=' && !strings.HasPrefix(parts[2], "==") {
		return r, fmt.Errorf("invalid version specification in package %s", r.text)
	}
	r.specifiers = &specifiers
	return r, nil
}

func (r requirement) metBy(installed inventory) bool {
	found, ok := installed[r.name]
	if !ok || r.specifiers == nil {
		return ok
	}
	version, err := pep440.Parse(found.Version)
	return err == nil && r.specifiers.Check(version)
}
