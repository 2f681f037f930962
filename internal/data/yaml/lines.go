package yaml

import (
	"sync"

	"github.com/brine-sh/brine/internal/data/value"
)

// Lines holds the line of every key and item of a document. A nil Lines, like an unknown place, gives 0.
type Lines struct {
	items map[*value.List][]int

	// Keys are only noted at first, and indexed when one is asked for. Of a pillar's thousands, hardly any ever is.
	mutex sync.Mutex
	noted []keyLine
	keys  map[keyPlace]int
}

type keyLine struct {
	dict *value.Dict
	key  any
	line int
}

func (l *Lines) note(dict *value.Dict, key any, line int) {
	l.noted = append(l.noted, keyLine{dict, key, line})
}

type keyPlace struct {
	dict *value.Dict
	key  string
}

// Key returns the line of a key in a dict.
func (l *Lines) Key(dict *value.Dict, key any) int {
	if l == nil {
		return 0
	}
	l.mutex.Lock()
	defer l.mutex.Unlock()
	for _, each := range l.noted {
		l.keys[keyPlace{each.dict, value.Str(each.key)}] = each.line
	}
	l.noted = nil
	return l.keys[keyPlace{dict, value.Str(key)}]
}

// Item returns the line of an item in a list.
func (l *Lines) Item(list *value.List, index int) int {
	if l == nil || index >= len(l.items[list]) {
		return 0
	}
	return l.items[list][index]
}
