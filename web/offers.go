package web

import (
	"errors"
	"html"
	"net/url"
	"regexp"
	"slices"

	"github.com/brine-sh/brine/internal/core/dispatch"
	"github.com/brine-sh/brine/internal/core/roster"
	"github.com/brine-sh/brine/internal/wire"
)

// A page offers nothing that would then be refused.

var callKinds = []string{wire.KindModule, wire.KindRunner, wire.KindWheel}

// offers is what any page may need to know of its user's rights.
type offers struct {
	SeesAgents, SeesDrift, SeesKeys, SeesRefused bool
	HasActions                                   bool
	// Kinds are those of which the user may call some function.
	Kinds []string

	visit *visit
}

func (v *visit) offers() offers {
	return offers{
		SeesAgents: v.reader.MayCallAny(wire.KindModule), SeesDrift: v.reader.SeesAnyDrift(),
		SeesKeys: v.may(wire.KindWheel, "key.list_all", nil), SeesRefused: v.may(wire.KindRunner, "hooks.status", nil),
		HasActions: len(v.ownActions()) > 0, Kinds: v.kinds(), visit: v,
	}
}

func (v *visit) kinds() []string {
	return slices.DeleteFunc(slices.Clone(callKinds), func(kind string) bool { return !v.reader.MayCallAny(kind) })
}

// CommandLink returns the address of the command form, filled in from pairs of a field and its value. It is "" if the
// user would be refused that command.
func (o offers) CommandLink(pairs ...string) string {
	v, form := o.visit, url.Values{}
	for pair := range slices.Chunk(pairs, 2) {
		form.Set(pair[0], pair[1])
	}
	c := readCommand(form)
	switch {
	case !v.reader.MayCall(c.Kind, c.Function):
		return ""
	case c.Kind == wire.KindModule && !v.who.SeesAll():
		if _, _, err := v.prepare(c); errors.Is(err, dispatch.ErrForbidden) {
			return ""
		}
	}
	return v.link("command") + "?" + form.Encode()
}

// linkToOne finds the links to one job, event or agent. Escaped text cannot pass for one, since it has no quotes.
func linkToOne(base string) *regexp.Regexp {
	return regexp.MustCompile(` href="` + regexp.QuoteMeta(base) + `/(jobs|runs|events|agents)/([^"/?#]+)[^"]*"`)
}

// withoutDeadLinks leaves only the words of each link to what the user may not read, or has left the history. Doing so
// to the finished page takes a few queries in all, and no template can forget it.
func (v *visit) withoutDeadLinks(body []byte) ([]byte, error) {
	links := v.linkToOne.FindAllSubmatchIndex(body, -1)
	aimOf := func(link []int) (section, id string) {
		id, _ = url.PathUnescape(html.UnescapeString(string(body[link[4]:link[5]]))) // What fails names nothing.
		return string(body[link[2]:link[3]]), id
	}
	ids := map[string][]string{}
	for _, link := range links {
		section, id := aimOf(link)
		ids[section] = append(ids[section], id)
	}
	alive := map[[2]string]bool{}
	for section, linked := range ids {
		openable, err := v.openable(section, linked)
		if err != nil {
			return nil, err
		}
		for _, id := range openable {
			alive[[2]string{section, id}] = true
		}
	}
	kept, from := make([]byte, 0, len(body)), 0
	for _, link := range links {
		if section, id := aimOf(link); !alive[[2]string{section, id}] {
			kept, from = append(kept, body[from:link[0]]...), link[1]
		}
	}
	return append(kept, body[from:]...), nil
}

func (v *visit) openable(section string, ids []string) ([]string, error) {
	switch section {
	case "events":
		return v.reader.OpenableEvents(v.ctx, ids)
	case "agents":
		found, err := v.Roster.Lookup(v.ctx, ids...)
		return roster.Matches{Agents: v.reader.Agents(v.ctx, found)}.IDs(), err
	}
	return v.reader.OpenableJobs(v.ctx, ids)
}
