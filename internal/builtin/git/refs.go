package git

import (
	"fmt"
	"maps"
	"slices"
	"strings"
)

const (
	headsPrefix = "refs/heads/"
	tagsPrefix  = "refs/tags/"
	peeled      = "^{}"
)

// refs is a repository's references.
type refs struct {
	objects map[string]string
	// head is the full name of the default branch, if that is known.
	head string
}

// parseRefs reads the output of ls-remote or show-ref.
func parseRefs(text string) refs {
	parsed := refs{objects: map[string]string{}}
	for _, line := range lines(text) {
		switch fields := strings.Fields(line); {
		case len(fields) == 2:
			parsed.objects[fields[1]] = fields[0]
		case len(fields) == 3 && fields[2] == "HEAD":
			parsed.head = fields[1]
		}
	}
	return parsed
}

// under returns the objects of the refs with a prefix, by the rest of their names.
func (r refs) under(prefix string) map[string]string {
	found := map[string]string{}
	for ref, object := range r.objects {
		if name, ok := strings.CutPrefix(ref, prefix); ok && !strings.HasSuffix(name, peeled) {
			found[name] = object
		}
	}
	return found
}

// revision is what a state's rev stands for.
type revision struct {
	// commit may be abbreviated if there is no ref. It is "" for the HEAD of an empty repository.
	commit, ref string
}

func (v revision) branch() (string, bool) { return strings.CutPrefix(v.ref, headsPrefix) }

func (r refs) resolve(rev string) (revision, error) {
	if rev == "HEAD" && (r.objects[rev] != "" || len(r.objects) == 0) {
		return revision{r.objects[rev], r.head}, nil
	}
	for _, ref := range []string{headsPrefix + rev, tagsPrefix + rev, rev, "refs/" + rev} {
		for _, name := range []string{ref + peeled, ref} {
			if commit := r.objects[name]; commit != "" {
				return revision{commit, ref}, nil
			}
		}
	}
	if isCommitID(rev) {
		return revision{commit: strings.ToLower(rev)}, nil
	}
	return revision{}, noRevision(rev)
}

func isCommitID(rev string) bool {
	return len(rev) >= 4 && strings.Trim(rev, "0123456789abcdefABCDEF") == ""
}

func noRevision(rev string) error {
	return fmt.Errorf("no revision matching '%s' exists in the remote repository", rev)
}

// differing lists the names whose objects in have are not those in want.
func differing(want, have map[string]string) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(want)), func(name string) bool { return want[name] == have[name] })
}

// surplus lists the names that only have holds.
func surplus(want, have map[string]string) []string {
	return slices.DeleteFunc(slices.Sorted(maps.Keys(have)), func(name string) bool { return want[name] != "" })
}
