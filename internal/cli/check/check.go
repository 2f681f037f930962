// Package check reads a config and its trees offline, and reports what would go wrong under brine. It runs no
// template, and none of the users' own code.
//
// A check is a function of a *Subject, in a file of its own, with a line in checks.
package check

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"

	"github.com/brine-sh/brine/internal/host/state"
	"github.com/brine-sh/brine/internal/lang/module"
)

// check is one kind of finding, by the name that users see and can skip.
type check struct {
	name string
	run  func(s *Subject, report reporter)
}

func checks() []check {
	return []check{
		{"settings", checkSettings},
		{"access", checkAccess},
		{"missing-file", checkMissingFiles},
		{"syntax", checkSyntax},
		{"unsupported", checkSupport},
		{"imports", checkImports},
		{"arguments", checkArguments},
		{"event-text", checkEventText},
		{"secret-header", checkSecretHeaders},
		{"watch-on-step", checkWatchOnSteps},
		{"onfail", checkOnFail},
		{"approvers", checkApprovers},
		{"manages-salt", checkManagesSalt},
		{"autoscale", checkAutoscale},
	}
}

// Names lists the checks.
func Names() (names []string) {
	for _, each := range checks() {
		names = append(names, each.name)
	}
	return names
}

// Options say what to check.
type Options struct {
	// ConfigDir holds the files master and minion. With Trees it may be "", for no config.
	ConfigDir string
	// Trees replace file_roots.
	Trees []string
	// Moved says where the folders that the config names are to be found here, as in a checkout.
	Moved map[string]string
	Skip  []string
	// Functions holds the built-in functions by their kind of task, and States the built-in states and steps.
	Functions map[string]*module.Registry
	States    *state.Registry
}

// Place is a line of a file.
type Place struct {
	File string `json:"file"`
	Line int    `json:"line"`
}

// Finding is one thing that would go wrong.
type Finding struct {
	Place
	Check   string `json:"check"`
	Message string `json:"message"`
}

func (f Finding) String() string {
	return fmt.Sprintf("%s:%d: %s [%s]", f.File, f.Line, f.Message, f.Check)
}

// Report is the outcome of a run.
type Report struct {
	// Files counts what was read.
	Files    int       `json:"files"`
	Findings []Finding `json:"findings"`
}

type reporter func(at Place, format string, details ...any)

var placeInFront = sync.OnceValue(func() *regexp.Regexp { return regexp.MustCompile(`(?s)^(\S[^\n]*?):(\d+): (.*)`) })

// splitPlace takes the "file:line: " off a message. If it has none, the place is the one given.
func splitPlace(at Place, message string) (Place, string) {
	if parts := placeInFront().FindStringSubmatch(message); parts != nil {
		at.File, message = parts[1], parts[3]
		at.Line, _ = strconv.Atoi(parts[2])
	}
	return at, strings.TrimPrefix(message, at.File+": ")
}

// fault reports a message that may name its own place.
func (report reporter) fault(at Place, message string) {
	at, message = splitPlace(at, message)
	report(at, "%s", message)
}

// Run returns the findings, by file and line. It fails only if there is nothing to check.
func Run(ctx context.Context, options Options) (Report, error) {
	subject, err := read(ctx, options)
	if err != nil {
		return Report{}, err
	}
	if subject.python, err = openInterpreter(ctx, subject.Configs); err != nil {
		return Report{}, err
	}
	defer subject.python.close()
	findings, seen := []Finding{}, map[Finding]bool{}
	for _, each := range checks() {
		if slices.Contains(options.Skip, each.name) {
			continue
		}
		each.run(subject, func(at Place, format string, details ...any) {
			message, _, _ := strings.Cut(fmt.Sprintf(format, details...), "\n")
			// Several branches, and several checks, can lead to one fault.
			if said := (Finding{Place: at, Message: message}); !seen[said] && !subject.isWaived(at) {
				seen[said], findings = true, append(findings, Finding{at, each.name, message})
			}
		})
	}
	slices.SortFunc(findings, func(a, b Finding) int {
		return cmp.Or(cmp.Compare(a.File, b.File), cmp.Compare(a.Line, b.Line), cmp.Compare(a.Check, b.Check),
			cmp.Compare(a.Message, b.Message))
	})
	return Report{Files: len(subject.texts), Findings: findings}, nil
}

// waiver, in a comment on a line or alone on the one above it, silences that line's findings.
const waiver = "brine-check: ignore"

func (s *Subject) isWaived(at Place) bool {
	lines := strings.Split(s.texts[at.File], "\n")
	if at.Line < 1 || at.Line > len(lines) {
		return false
	}
	above := strings.TrimSpace(lines[max(at.Line-2, 0)])
	return strings.Contains(lines[at.Line-1], waiver) || strings.HasPrefix(strings.TrimPrefix(above, "{"), "#") &&
		strings.Contains(above, waiver)
}
