package httpquery

import (
	"cmp"
	"fmt"
	"regexp"
	"strconv"
	"strings"
	"sync"
	"time"
)

// The two formats of Python's http.cookiejar. curl and wget read the second.
const (
	lwpHeader     = "#LWP-Cookies-2.0"
	lwpLine       = "Set-Cookie3:"
	lwpTime       = "2006-01-02 15:04:05Z"
	mozillaHeader = "# Netscape HTTP Cookie File"
)

// lwpField is a name, with any value: quoted, or bare.
var lwpField = sync.OnceValue(func() *regexp.Regexp {
	return regexp.MustCompile(`([^\s=;]+)(?:=(?:"((?:[^"\\]|\\.)*)"|([^;]*)))?`)
})

func (f cookieFile) parse(text string) (cookies []cookie, ok bool) {
	first, _, _ := strings.Cut(text, "\n")
	parseLine, known := parseLWP, strings.HasPrefix(first, "#LWP-Cookies-")
	if f.mozilla {
		parseLine, known = parseMozilla, strings.Contains(first, "HTTP Cookie File")
	}
	for line := range strings.Lines(text) {
		if found := parseLine(strings.TrimRight(line, "\r\n")); found.Name != "" {
			cookies = append(cookies, found)
		}
	}
	return cookies, known
}

func parseLWP(line string) (c cookie) {
	fields, ok := strings.CutPrefix(line, lwpLine)
	if !ok {
		return c
	}
	unescape := strings.NewReplacer(`\"`, `"`, `\\`, `\`)
	for i, field := range lwpField().FindAllStringSubmatch(fields, -1) {
		switch name, content := field[1], cmp.Or(unescape.Replace(field[2]), field[3]); {
		case i == 0:
			c.Name, c.Value = name, content
		case name == "path":
			c.Path = content
		case name == "domain":
			c.Domain = strings.Replace(content, "localhost.local", "localhost", 1) // Python adds that.
		case name == "secure":
			c.Secure = true
		case name == "expires":
			c.Expires, _ = time.Parse(lwpTime, content) // Without a time, it is a session's.
		}
	}
	return c
}

func parseMozilla(line string) cookie {
	const columns = 7
	fields := strings.SplitN(strings.TrimPrefix(line, "#HttpOnly_"), "\t", columns)
	if len(fields) < columns || strings.HasPrefix(fields[0], "#") {
		return cookie{}
	}
	c := cookie{
		Domain: strings.TrimPrefix(fields[0], "."), Path: fields[2], Secure: fields[3] == "TRUE", Name: fields[5],
		Value: fields[6],
	}
	if fields[1] == "TRUE" {
		c.Domain = "." + c.Domain
	}
	if seconds, _ := strconv.ParseInt(fields[4], 10, 64); seconds > 0 {
		c.Expires = time.Unix(seconds, 0)
	}
	return c
}

func (f cookieFile) format(cookies []cookie) string {
	lines, formatLine := []string{lwpHeader}, formatLWP
	if f.mozilla {
		lines, formatLine = []string{mozillaHeader}, formatMozilla
	}
	for _, each := range cookies {
		lines = append(lines, formatLine(each))
	}
	return strings.Join(lines, "\n") + "\n"
}

func formatLWP(c cookie) string {
	line := fmt.Sprintf("%s %s=%q; path=%q; domain=%q; path_spec", lwpLine, c.Name, c.Value, c.Path, c.Domain)
	if c.Secure {
		line += "; secure"
	}
	if c.Expires.IsZero() {
		return line + "; discard; version=0"
	}
	return fmt.Sprintf("%s; expires=%q; version=0", line, c.Expires.UTC().Format(lwpTime))
}

func formatMozilla(c cookie) string {
	truth := func(b bool) string { return strings.ToUpper(strconv.FormatBool(b)) }
	expires := strconv.FormatInt(max(c.Expires.Unix(), 0), 10)
	return strings.Join([]string{
		c.Domain, truth(strings.HasPrefix(c.Domain, ".")), c.Path, truth(c.Secure), expires, c.Name, c.Value,
	}, "\t")
}
