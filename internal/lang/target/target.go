// Package target decides which agents an expression names: in jobs, top files, access rules and the mine.
package target

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/data/suggest"
	"github.com/brine-sh/brine/internal/data/value"
)

// The kinds of target, by Salt's names.
const (
	Glob        = "glob"
	PCRE        = "pcre"
	List        = "list"
	Grain       = "grain"
	GrainPCRE   = "grain_pcre"
	Pillar      = "pillar"
	PillarPCRE  = "pillar_pcre"
	PillarExact = "pillar_exact"
	IPCIDR      = "ipcidr"
	Nodegroup   = "nodegroup"
	Compound    = "compound"
	// CompoundPillarExact is Compound with no patterns in pillar values, so that an agent cannot probe another's.
	CompoundPillarExact = "compound_pillar_exact"
)

// Kinds lists the kinds of target.
func Kinds() []string {
	return []string{
		Glob, PCRE, List, Grain, GrainPCRE, Pillar, PillarPCRE, PillarExact, IPCIDR, Nodegroup, Compound,
		CompoundPillarExact,
	}
}

// Options are what an expression may depend on.
type Options struct {
	// Nodegroups is the setting of that name.
	Nodegroups *value.Dict
	// Delimiter replaces the colon in a grain or pillar target. A compound one names its own, as in G|@a|b.
	Delimiter string
}

// AllGrains is the name by which a target asks a Subject for every grain.
const AllGrains = "*"

// AllKeys is the key by which a target asks a Subject for its whole pillar.
const AllKeys = "*"

// Subject is an agent as a target sees it.
type Subject struct {
	ID string
	// Grains is nil if they are unknown.
	Grains *value.Dict
	// Grain, if set, stands in for Grains. It returns a mapping with at least the grain of that name, if there is one,
	// or with all of them for AllGrains.
	Grain func(name string) *value.Dict
	// Pillar is called at most once in a match, and only if the outcome depends on it. The pillar is unknown if this
	// is nil or returns nil.
	Pillar func() (*value.Dict, error)
	// PillarKeys, if set, stands in for Pillar. It returns a mapping with at least these top-level keys, if they are
	// there.
	PillarKeys func(keys []string) (*value.Dict, error)
}

// Error reports an expression that cannot be compiled.
type Error struct {
	Expression string
	Cause      error
}

func (e *Error) Error() string {
	return fmt.Sprintf("invalid target %.200q: %v", e.Expression, e.Cause)
}

func (e *Error) Unwrap() error { return e.Cause }

// Target is a compiled expression. It is safe for concurrent use.
type Target struct {
	root        node
	needsGrains bool
	pillarKeys  []string
}

// Compile reads an expression of the given kind; "" means Glob. Its error is an *Error.
func Compile(expr any, kind string, o Options) (*Target, error) {
	c := compiler{Options: o}
	root, err := c.compile(expr, cmp.Or(kind, Glob))
	if err != nil {
		return nil, &Error{Expression: value.Str(expr), Cause: err}
	}
	return &Target{root: root, needsGrains: c.needsGrains, pillarKeys: c.pillarKeys}, nil
}

// Match tells whether the target names the subject. If that depends on grains or pillar that are unknown, it does not.
func (t *Target) Match(subject Subject) (bool, error) {
	if load := subject.PillarKeys; load != nil && t.NeedsPillar() {
		subject.Pillar = func() (*value.Dict, error) { return load(t.pillarKeys) }
	}
	outcome, err := t.root.judge(&candidate{Subject: subject})
	return outcome == yes && err == nil, err
}

// NeedsGrains tells whether Match may read a subject's grains.
func (t *Target) NeedsGrains() bool { return t.needsGrains }

// NeedsPillar tells whether Match may read a subject's pillar.
func (t *Target) NeedsPillar() bool { return len(t.pillarKeys) > 0 }

// Literal returns the ids, each once, if the target does no more than spell them out.
func (t *Target) Literal() (ids []string, ok bool) {
	list, ok := t.root.(*idList)
	if !ok {
		return nil, false
	}
	return slices.Clone(list.ids), true
}

type compiler struct {
	Options
	needsGrains, exactPillar bool
	pillarKeys               []string
	// open holds the nodegroups being expanded, and groups those that are done.
	open   []string
	groups map[string]node
	depth  int
}

func (c *compiler) compile(expr any, kind string) (node, error) {
	if !slices.Contains(Kinds(), kind) {
		return nil, fmt.Errorf("there is no target type '%s'%s", kind, suggest.Hint(kind, Kinds()))
	}
	if _, isMapping := expr.(*value.Dict); isMapping || expr == nil {
		return nil, fmt.Errorf("a target is text or a list, not a %s", value.TypeName(expr))
	}
	_, isList := value.AsSlice(expr)
	switch {
	case kind == Compound || kind == CompoundPillarExact:
		c.exactPillar = kind == CompoundPillarExact
		return c.compound(wordsOf(expr))
	case isList && kind == List:
		return newIDList(value.Strings(expr)), nil
	case isList:
		return nil, fmt.Errorf("a list of ids needs the target type 'list', not '%s'", kind)
	}
	return c.term(kind, value.Str(expr), cmp.Or(c.Delimiter, value.DefaultDelimiter))
}

// wordsOf splits text at spaces. A list's items are words already, and so may hold spaces.
func wordsOf(expr any) []string {
	if _, isList := value.AsSlice(expr); isList {
		return value.Strings(expr)
	}
	return strings.Fields(value.Str(expr))
}
