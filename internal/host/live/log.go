// Package live gathers what a job does while it runs: the state under way, and what its commands print.
//
// Writing to a Log only copies bytes, and never waits for a reader. They are masked when they are first read, so a job
// that ends before that pays for nothing more.
package live

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"
	"sync"

	"github.com/brine-sh/brine/internal/data/secret"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/wire"
)

// longestState bounds the name of a state, which is often a whole script.
const longestState = 120

// Log is one job's progress. Past its limit it keeps only the end, where a failure is explained, and adds that when
// it is closed.
type Log struct {
	secrets *secret.Set
	closed  chan struct{}

	mutex sync.Mutex
	// states are those under way, in the order in which they began.
	states []*scope
	// unread is within the limit, of which room is left. late is the newest of what came after, up to mostLate.
	unread, late       []chunk
	room               int
	lateSize, mostLate int
	leftOut            int
	full, isClosed     bool
	// wanted says that the output is to be sent, however soon the job ended.
	wanted bool

	// reading is apart from mutex, so that masking holds up no command.
	reading sync.Mutex
	pieces  []wire.Piece
}

// chunk is bytes as a command wrote them.
type chunk struct {
	from *pipe
	data []byte
	// last ends its pipe, and afterGap follows bytes that were left out.
	last, afterGap bool
}

// New returns a log of up to limit bytes. With no secrets it masks none.
func New(secrets *secret.Set, limit int) *Log {
	return &Log{secrets: secrets, closed: make(chan struct{}), room: limit - limit/8, mostLate: limit / 8}
}

// scope is what a context says about the work under it.
type scope struct {
	log   *Log
	state string
}

type scopeKey struct{}

func scopeOf(ctx context.Context) *scope {
	found, _ := ctx.Value(scopeKey{}).(*scope)
	return found
}

// With returns a context whose work is noted in a log.
func With(ctx context.Context, log *Log) context.Context {
	return context.WithValue(ctx, scopeKey{}, &scope{log: log})
}

// Hidden returns a context whose work is noted nowhere.
func Hidden(ctx context.Context) context.Context {
	return context.WithValue(ctx, scopeKey{}, (*scope)(nil))
}

// BeginState notes that a state is under way, and returns the context for its work.
func BeginState(ctx context.Context, id, function string) (_ context.Context, end func()) {
	outer := scopeOf(ctx)
	if outer == nil {
		return ctx, func() {}
	}
	l := outer.log
	begun := &scope{log: l, state: id + " (" + function + ")"}
	l.mutex.Lock()
	defer l.mutex.Unlock()
	l.states = append(l.states, begun)
	return context.WithValue(ctx, scopeKey{}, begun), func() {
		l.mutex.Lock()
		defer l.mutex.Unlock()
		l.states = slices.DeleteFunc(l.states, func(other *scope) bool { return other == begun })
	}
}

// Writer returns where to copy one of a command's outputs, or nil if ctx has no log. Close it when the command ends.
func Writer(ctx context.Context, source string) io.WriteCloser {
	if in := scopeOf(ctx); in != nil {
		return &pipe{scope: in, source: source}
	}
	return nil
}

func (l *Log) add(from *pipe, data []byte, last bool) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.isClosed {
		return
	}
	if !l.full {
		fits := min(len(data), max(l.room, 0))
		l.room -= appendTo(&l.unread, chunk{from: from, data: data[:fits], last: last})
		if data = data[fits:]; len(data) == 0 {
			return
		}
		l.full = true
		l.unread = append(l.unread, l.note("The output has reached its limit. Its end follows when the job ends."))
	}
	l.lateSize += appendTo(&l.late, chunk{from: from, data: data, last: last})
	for l.lateSize > l.mostLate {
		l.dropOldest()
	}
}

// appendTo copies a chunk to the end of a queue, and returns by how much that has grown.
func appendTo(queue *[]chunk, next chunk) int {
	if newest := len(*queue) - 1; newest >= 0 && (*queue)[newest].from == next.from {
		(*queue)[newest].data, (*queue)[newest].last = append((*queue)[newest].data, next.data...), next.last
		return len(next.data)
	}
	next.data = slices.Clone(next.data)
	*queue = append(*queue, next)
	return next.size()
}

func (c chunk) size() int {
	return wire.Piece{}.Size() + min(len(c.from.state), longestState) + len(c.data)
}

func (l *Log) dropOldest() {
	oldest, excess := &l.late[0], l.lateSize-l.mostLate
	dropped := min(excess, len(oldest.data))
	oldest.from.hasGap = oldest.from.hasGap || dropped > 0
	oldest.data, l.lateSize, l.leftOut = oldest.data[dropped:], l.lateSize-dropped, l.leftOut+dropped
	if len(oldest.data) == 0 {
		l.lateSize, l.late = l.lateSize-oldest.size(), l.late[1:]
	}
}

func (l *Log) note(text string) chunk {
	from := &pipe{scope: &scope{log: l}, source: wire.SourceNote}
	return chunk{from: from, data: []byte("[" + text + "]\n"), last: true}
}

// Close ends the log with its job. If the job was cut short, its output is sent even if none has been so far.
func (l *Log) Close(cutShort bool) {
	l.mutex.Lock()
	defer l.mutex.Unlock()
	if l.leftOut > 0 {
		l.unread = append(l.unread, l.note(fmt.Sprintf("%d bytes are left out.", l.leftOut)))
	}
	for _, each := range l.late {
		each.afterGap, each.from.hasGap = each.from.hasGap, false
		l.unread = append(l.unread, each)
	}
	l.late, l.states, l.isClosed, l.wanted = nil, nil, true, cutShort
	close(l.closed)
}

// read returns the newest state under way, and all the pieces so far.
func (l *Log) read() (state string, pieces []wire.Piece) {
	l.reading.Lock()
	defer l.reading.Unlock()
	l.mutex.Lock()
	unread := l.unread
	l.unread = nil
	if len(l.states) > 0 {
		state = l.states[len(l.states)-1].state
	}
	l.mutex.Unlock()
	for _, each := range unread {
		for _, text := range split(each.from.show(each)) {
			l.pieces = append(l.pieces, wire.Piece{State: l.name(each.from.state), Source: each.from.source, Text: text})
		}
	}
	return l.name(state), l.pieces
}

// name masks a state's name, and only then shortens it, so that no part of a secret is left.
func (l *Log) name(state string) string {
	if at := strings.LastIndex(state, " ("); at >= 0 {
		id := strings.Join(strings.Fields(plain(l.secrets.Lines(state[:at]))), " ")
		return value.Shorten(id, longestState) + state[at:]
	}
	return ""
}

// Text returns all that has been printed, masked.
func (l *Log) Text() string {
	_, pieces := l.read()
	var text strings.Builder
	for i, piece := range pieces {
		if i > 0 && piece.Source != pieces[i-1].Source && !strings.HasSuffix(pieces[i-1].Text, "\n") {
			text.WriteString("\n")
		}
		text.WriteString(piece.Text)
	}
	return strings.TrimRight(text.String(), "\n")
}
