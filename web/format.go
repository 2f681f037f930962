package web

import (
	"fmt"
	"html/template"
	"strconv"
	"strings"
	"time"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/sys/version"
	"github.com/brine-sh/brine/internal/wire"
	"github.com/brine-sh/brine/store"
)

// functions are the templates'. None returns markup: all that a page shows passes through html/template's escaping.
func (d *dashboard) functions() template.FuncMap {
	return template.FuncMap{
		"link":      d.link,
		"asset":     func(name string) string { return d.link("assets", name) + "?v=" + assetVersion() },
		"version":   version.String,
		"list":      func(items ...any) []any { return items },
		"shorten":   func(limit int, text string) string { return value.Shorten(text, limit) },
		"tone":      toneOf,
		"number":    number,
		"count":     count,
		"plural":    plural,
		"lasted":    lasted,
		"arguments": arguments,
		"target":    targetOf,
		"default":   defaultOf,
	}
}

// toneOf picks the shape and the colour of a status's mark.
func toneOf(status string) string {
	switch status {
	case "succeeded", "ok", "up", "accepted", "dispatched", "unchanged", "right", stepKept, store.HookTaken:
		return "good"
	case "failed", "down", "expired", "interrupted", "lost", "denied", "refused", "missing", "no answer",
		"not rolled back", "failed, rolled back":
		return "bad"
	case "waiting", "suppressed", "rolled back", "drifted", "corrective":
		return "attention"
	case "changed", "would change", "intended":
		return "changed"
	case "running", "applied":
		return "busy"
	case "pending", "queued":
		return "idle"
	}
	return "off"
}

func number(n int) string {
	if n < 1000 {
		return strconv.Itoa(n)
	}
	return fmt.Sprintf("%s,%03d", number(n/1000), n%1000)
}

func plural(n int, noun string) string {
	if n == 1 {
		return noun
	}
	return noun + "s"
}

func count(n int, noun string) string { return number(n) + " " + plural(n, noun) }

// lasted is the time from start to end, or to now if there is no end yet.
func lasted(start time.Time, end *time.Time) string {
	if end == nil {
		return duration(max(time.Since(start), 0).Truncate(time.Second))
	}
	return duration(end.Sub(start))
}

func duration(d time.Duration) string {
	switch {
	case d <= 0:
		return "0 s"
	case d < time.Second:
		return fmt.Sprintf("%d ms", max(d.Milliseconds(), 1))
	case d < time.Minute:
		return strings.TrimSuffix(fmt.Sprintf("%.1f", d.Seconds()), ".0") + " s"
	case d < time.Hour:
		return strings.TrimSuffix(fmt.Sprintf("%d min %d s", d/time.Minute, d%time.Minute/time.Second), " 0 s")
	}
	return strings.TrimSuffix(fmt.Sprintf("%d h %d min", d/time.Hour, d%time.Hour/time.Minute), " 0 min")
}

// arguments writes a job's arguments much as on a command line. It leaves pillar data to the job's own page.
func arguments(job store.Job) string {
	var words []string
	for _, item := range value.Listify(job.Args) {
		words = append(words, value.Str(item))
	}
	for key, item := range job.Kwargs.All() {
		if key != "pillar" {
			words = append(words, value.Str(key)+"="+value.Str(item))
		}
	}
	return value.Shorten(strings.Join(words, " "), 160)
}

func targetOf(job store.Job) string {
	if job.Kind != wire.KindModule || job.TargetType == "" {
		return ""
	}
	return value.Shorten(strings.Join(value.Strings(job.Target), ", "), 160)
}
