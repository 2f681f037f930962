package secret

import (
	"cmp"
	"regexp"
	"slices"
	"strings"
	"sync"
)

// Redacted stands for what is secret by its place, such as the login of a URL, as it does in Salt.
const Redacted = "<redacted>"

// A web URL's user name is often a token. In other URLs only a login with a password is secret.
var loginInURL = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`(?i)(https?://)[^/\s"]+@|(://)[^/\s":@]*:[^/\s"]*@`)
})

// A value that has been masked already stays as it is.
var secretInQuery = sync.OnceValue(func() *regexp.Regexp {
	const names = `[\w-]*(?:token|signature|secret|password|credential|api_?key)|sig|key`
	return regexp.MustCompile(`(?i)([?&](?:` + names + `)=)[^&#\s'"\\*<][^&#\s'"\\]*`)
})

// HideLogins hides the login of every URL in text, and the tokens and signatures in its query. They are secret by
// their place, so this needs no Set.
func HideLogins(text string) string {
	if !strings.Contains(text, "://") {
		return text
	}
	if strings.Contains(text, "@") {
		text = loginInURL().ReplaceAllString(text, "${1}${2}"+Redacted+"@")
	}
	if strings.Contains(text, "?") {
		text = secretInQuery().ReplaceAllString(text, "${1}"+Redacted)
	}
	return text
}

// HideLoginsInEach returns the texts, each with its logins hidden.
func HideLoginsInEach(texts []string) []string {
	hidden := make([]string, len(texts))
	for i, text := range texts {
		hidden[i] = HideLogins(text)
	}
	return hidden
}

// Text masks the secrets in a text, and hides the logins of its URLs.
func (s *Set) Text(text string) string {
	return HideLogins(s.maskText(text))
}

var colourCode = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`\x1b\[[0-9;:]*[mK]`) })

// maskText takes the colours out of a text if one begins in the middle of a secret, as grep's do. Whatever shows the
// colours would show that secret whole.
func (s *Set) maskText(text string) string {
	masked := s.maskExact(text)
	if strings.Contains(masked, "\x1b[") {
		plain := colourCode().ReplaceAllString(masked, "")
		if again := s.maskExact(plain); again != plain {
			return again
		}
	}
	return masked
}

func (s *Set) maskExact(text string) string {
	found := s.search(text)
	if strings.Contains(text, "\n+") || strings.Contains(text, hunkStart) {
		found = s.addHunks(text, found)
	}
	return cover(text, found)
}

// cover puts one mask in the place of each run of spans that touch.
func cover(text string, spans []span) string {
	if len(spans) == 0 {
		return text
	}
	var masked strings.Builder
	end := 0
	for _, each := range joined(spans) {
		masked.WriteString(text[end:each.start])
		masked.WriteString(Mask)
		end = each.end
	}
	masked.WriteString(text[end:])
	return masked.String()
}

// joined sorts spans, and returns one for each run of them that touch.
func joined(spans []span) (runs []span) {
	slices.SortFunc(spans, byStart)
	for _, each := range spans {
		if last := len(runs) - 1; last >= 0 && each.start <= runs[last].end {
			runs[last].end = max(runs[last].end, each.end)
		} else {
			runs = append(runs, each)
		}
	}
	return runs
}

func byStart(a, b span) int { return cmp.Compare(a.start, b.start) }

const hunkStart = "@@ -"

// addHunks adds, to the secrets found in a diff, the removed lines of each hunk that holds one. They hold the secret's
// old value, which may be known nowhere. Some states write a diff with no hunk's header; it counts as one hunk.
func (s *Set) addHunks(text string, found []span) []span {
	slices.SortFunc(found, byStart)
	ahead, all := found, slices.Clone(found)
	var removed []span
	inHunk, holdsSecret := false, false
	endHunk := func() {
		if holdsSecret {
			all = append(all, removed...)
		}
		removed, holdsSecret = removed[:0], false
	}
	end := 0
	for line := range strings.Lines(text) {
		body := span{end + 1, end + len(strings.TrimRight(line, "\r\n"))}
		end += len(line)
		if strings.HasPrefix(line, hunkStart) {
			endHunk()
			inHunk = true
		}
		counts := inHunk || line[0] == '+'
		for ; len(ahead) > 0 && ahead[0].start < end; ahead = ahead[1:] {
			holdsSecret = holdsSecret || counts
		}
		if body.start >= body.end {
			continue
		}
		if line[0] == '-' {
			removed = append(removed, body)
		}
		// Without its sign, a line may be the whole of a short secret.
		short := strings.TrimSpace(text[body.start:body.end])
		if counts && len(short) < shortestInside && len(s.search(short)) > 0 {
			all, holdsSecret = append(all, body), true
		}
	}
	endHunk()
	return all
}
