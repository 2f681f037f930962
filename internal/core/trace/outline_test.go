package trace

import (
	"testing"

	"github.com/stretchr/testify/assert"

	"github.com/brine-sh/brine/store"
)

type poster struct {
	Viewer
	name string
}

func (p poster) Posted(event store.Event) bool { return event.Poster == p.name }

func TestAnothersEventThatTookAPostsPlaceIsNotItsChain(t *testing.T) {
	for by, isOwn := range map[string]bool{"ldap:ada": true, "pam:ada": false} {
		job := &Node{Kind: KindJob}
		later := &Node{event: &store.Event{Poster: by}, onlyFile: "a.sls", Children: []*Node{{Children: []*Node{job}}}}
		top := &Node{event: &store.Event{Poster: "ldap:ada"}, Children: []*Node{{Children: []*Node{later}}}}
		assert.Equal(t, isOwn, ownChain(poster{name: "ldap:ada"}, top)[job], by)
	}
}
