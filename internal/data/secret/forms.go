package secret

import (
	"encoding/base64"
	"encoding/json"
	"fmt"
	"html"
	"math"
	"net/url"
	"slices"
	"strings"
	"unicode"

	"github.com/brine-sh/brine/internal/data/value"
)

const (
	// A shorter line of a secret, such as a closing brace, is found in too much else.
	shortestLine = 4
	// The program base64 and Python's encodebytes break their lines here.
	base64Line = 76
)

// formsOf lists the ways in which a secret may be written.
func formsOf(secret string) []string {
	text := strings.TrimSpace(secret)
	if strings.Trim(text, "*") == "" {
		return nil
	}
	forms := slices.Concat([]string{text}, base64Forms(secret), base64Forms(text), quotedForms(text), urlForms(text))
	for line := range strings.Lines(text) {
		if line = strings.TrimSpace(line); len(line) >= shortestLine {
			forms = append(forms, line)
		}
	}
	slices.Sort(forms)
	return slices.Compact(forms)
}

// base64Forms also has what a secret becomes inside a longer text that is encoded, such as user:password. That
// depends on where it falls in a group of three bytes, and leaves out the letters that its neighbours share.
func base64Forms(text string) []string {
	whole := base64.StdEncoding.EncodeToString([]byte(text))
	forms := []string{whole}
	for shift := 0; shift < 3 && len(text) >= shortestInside; shift++ {
		encoded := base64.StdEncoding.EncodeToString(append(make([]byte, shift), text...))
		forms = append(forms, encoded[(shift*8+5)/6:(shift+len(text))*8/6])
	}
	for _, standard := range forms {
		forms = append(forms, strings.ReplaceAll(strings.ReplaceAll(standard, "+", "-"), "/", "_"))
	}
	for start := 0; start+shortestInside <= len(whole); start += base64Line {
		forms = append(forms, whole[start:min(start+base64Line, len(whole))])
	}
	return forms
}

// quotedForms has the text as it stands between the quotes of JSON, Python, YAML, XML and a shell.
func quotedForms(text string) []string {
	// No string fails to encode.
	plain, _ := value.ToJSON(text, value.JSONOptions{})
	ascii, _ := value.ToJSON(text, value.JSONOptions{ASCII: true})
	forHTML, _ := json.Marshal(text)
	var forms []string
	for _, quoted := range []string{string(plain), string(ascii), string(forHTML), value.Repr(text)} {
		forms = append(forms, quoted[1:len(quoted)-1])
	}
	if strings.ContainsAny(text, `<>&'`) {
		// Jinja's tojson.
		escapes := strings.NewReplacer("<", `\u003c`, ">", `\u003e`, "&", `\u0026`, "'", `\u0027`)
		forms = append(forms, escapes.Replace(forms[1]))
	}
	for _, quote := range []string{`''`, `'"'"'`, `'\''`} {
		forms = append(forms, strings.ReplaceAll(text, "'", quote))
	}
	return append(forms, yamlEscaped(forms[0]), html.EscapeString(text))
}

// yamlEscaped writes what is not ASCII as YAML does between double quotes.
func yamlEscaped(text string) string {
	var escaped strings.Builder
	for _, letter := range text {
		switch {
		case letter <= unicode.MaxASCII:
			escaped.WriteRune(letter)
		case letter <= unicode.MaxLatin1:
			fmt.Fprintf(&escaped, `\x%02X`, letter)
		case letter <= math.MaxUint16:
			fmt.Fprintf(&escaped, `\u%04X`, letter)
		default:
			fmt.Fprintf(&escaped, `\U%08X`, letter)
		}
	}
	return escaped.String()
}

// urlForms has what Python's quote_plus and quote give, the latter with and without its slashes.
func urlForms(text string) []string {
	inQuery := url.QueryEscape(text)
	inPath := strings.ReplaceAll(inQuery, "+", "%20")
	return []string{inQuery, inPath, strings.ReplaceAll(inPath, "%2F", "/")}
}
