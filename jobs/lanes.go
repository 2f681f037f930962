package jobs

import (
	"sync"
	"time"

	"github.com/brine-sh/brine/store"
)

// lanes holds the tags that wait for a turn on this server. A tag is in one lane, once, and has one worker at a time.
type lanes struct {
	mutex  sync.Mutex
	byName map[string]*lane
	// again has each tag that waits or has its turn. It is true if more may have come since that turn began.
	again map[string]bool
}

// lane holds the tags that one set of rules matches. Their senders take turns, so one with many delays no other.
type lane struct {
	senders  []string
	bySender map[string][]store.PendingTag
	waiting  int
	workers  int
	// slowAt is when a slow turn last ended.
	slowAt time.Time
}

func (l *lane) isSlow() bool { return time.Since(l.slowAt) < slowFor }

func (l *lane) push(tag store.PendingTag) {
	if len(l.bySender[tag.Sender]) == 0 {
		l.senders = append(l.senders, tag.Sender)
	}
	l.bySender[tag.Sender] = append(l.bySender[tag.Sender], tag)
	l.waiting++
}

func (l *lane) pop() store.PendingTag {
	sender := l.senders[0]
	tags := l.bySender[sender]
	l.senders = l.senders[1:]
	delete(l.bySender, sender)
	if len(tags) > 1 {
		l.senders, l.bySender[sender] = append(l.senders, sender), tags[1:]
	}
	l.waiting--
	return tags[0]
}

// add has a tag take a turn that begins from now on.
func (ls *lanes) add(name string, tag store.PendingTag) {
	ls.mutex.Lock()
	defer ls.mutex.Unlock()
	if ls.byName == nil {
		ls.byName, ls.again = map[string]*lane{}, map[string]bool{}
	}
	_, known := ls.again[tag.Tag]
	ls.again[tag.Tag] = true
	if known {
		return
	}
	if ls.byName[name] == nil {
		ls.byName[name] = &lane{bySender: map[string][]store.PendingTag{}}
	}
	ls.byName[name].push(tag)
}

// enter takes a place in a lane, if one is free and a tag waits. It is held until next finds nothing.
func (ls *lanes) enter(name string, onlyIfQuick bool) bool {
	ls.mutex.Lock()
	defer ls.mutex.Unlock()
	l := ls.byName[name]
	if l == nil || l.waiting == 0 || l.workers == placesInLane || onlyIfQuick && l.isSlow() {
		return false
	}
	l.workers++
	return true
}

// next begins a tag's turn, if the worker wants one. Otherwise the worker has left, with so many tags still waiting.
func (ls *lanes) next(name string, wanted bool) (tag store.PendingTag, found bool, left int) {
	ls.mutex.Lock()
	defer ls.mutex.Unlock()
	l := ls.byName[name]
	if wanted && l.waiting > 0 {
		tag = l.pop()
		ls.again[tag.Tag] = false
		return tag, true, l.waiting
	}
	l.workers--
	if l.workers+l.waiting == 0 && !l.isSlow() {
		delete(ls.byName, name)
	}
	return tag, false, l.waiting
}

// finish ends a tag's turn, and puts it last in line if it needs another.
func (ls *lanes) finish(name string, tag store.PendingTag, more, slow bool) {
	ls.mutex.Lock()
	defer ls.mutex.Unlock()
	if slow {
		ls.byName[name].slowAt = time.Now()
	}
	if more || ls.again[tag.Tag] {
		ls.byName[name].push(tag)
	} else {
		delete(ls.again, tag.Tag)
	}
}

// vacancies returns a waiting tag of its lane for each place that is free and has work.
func (ls *lanes) vacancies() (tags []store.PendingTag) {
	ls.mutex.Lock()
	defer ls.mutex.Unlock()
	for _, l := range ls.byName {
		for range min(placesInLane-l.workers, l.waiting) {
			tags = append(tags, l.bySender[l.senders[0]][0])
		}
	}
	return tags
}
