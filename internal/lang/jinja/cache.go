package jinja

import (
	"container/list"
	"errors"
	"sync"

	"github.com/brine-sh/brine/internal/lang/jinja/syntax"
)

const (
	// cacheBytes bounds the sources in the cache. Their trees take a few times as much.
	cacheBytes = 16 << 20
	entryBytes = 512
	// maxSource keeps a source's tokens and tree within a rendering's share of memory.
	maxSource = 16 << 20
)

// file is a parsed template under the name that it was loaded by.
type file struct {
	*syntax.Template
	name, source string
}

type cacheKey struct {
	source   string
	settings syntax.Settings
}

type cacheEntry struct {
	key      cacheKey
	template *syntax.Template
}

// templateCache keeps the most recently used trees, by their text.
type templateCache struct {
	sync.Mutex
	entries map[cacheKey]*list.Element
	recent  list.List
	bytes   int
}

var templates templateCache

func (c *templateCache) parse(key cacheKey) (*syntax.Template, error) {
	if template := c.get(key); template != nil {
		return template, nil
	}
	template, err := syntax.Parse(key.source, key.settings)
	if err == nil {
		c.put(key, template)
	}
	return template, err
}

func (c *templateCache) get(key cacheKey) *syntax.Template {
	c.Lock()
	defer c.Unlock()
	element := c.entries[key]
	if element == nil {
		return nil
	}
	c.recent.MoveToFront(element)
	return element.Value.(cacheEntry).template
}

func (c *templateCache) put(key cacheKey, template *syntax.Template) {
	c.Lock()
	defer c.Unlock()
	if c.entries[key] != nil {
		return
	}
	if c.entries == nil {
		c.entries = map[cacheKey]*list.Element{}
	}
	c.entries[key] = c.recent.PushFront(cacheEntry{key, template})
	for c.bytes += len(key.source) + entryBytes; c.bytes > cacheBytes; {
		oldest := c.recent.Remove(c.recent.Back()).(cacheEntry).key
		delete(c.entries, oldest)
		c.bytes -= len(oldest.source) + entryBytes
	}
}

// parse reads a template and makes it the current file.
func (r *renderer) parse(name, source string) *file {
	r.file, r.line = &file{name: name, source: source}, 1
	if len(source) > maxSource {
		fail("the template is larger than the limit of %s", sizeName(maxSource))
	}
	template, err := templates.parse(cacheKey{source, r.options.Settings})
	if mistake, ok := errors.AsType[*syntax.Error](err); ok {
		r.line = mistake.Line
		fail("%s", mistake.Cause)
	}
	for _, need := range template.Needs {
		r.line = need.Line()
		r.findFilter(need.Name, need.IsTest)
	}
	r.file.Template = template
	return r.file
}
