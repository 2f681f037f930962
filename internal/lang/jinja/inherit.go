package jinja

import (
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/lang/jinja/syntax"
)

// instance is one run of a template together with those that it extends. It is the `self` variable.
type instance struct {
	top *scope
	// lineage lists the templates from the child up.
	lineage []*file
	// parent is the template to run once the current one, whose output is dropped, has ended.
	parent *file
}

// runFile runs a template, and returns the scope of its top level.
func (r *renderer) runFile(f *file, context *scope) *scope {
	in := &instance{lineage: []*file{f}, parent: f}
	in.top = &scope{parent: context, instance: in}
	out, outerEscape := r.out, r.autoescape
	for r.autoescape = false; in.parent != nil; r.out = out {
		r.file, in.parent = in.parent, nil
		r.run(r.file.Body, in.top)
	}
	r.autoescape = outerEscape
	return in.top
}

func (r *renderer) extend(n *syntax.Extends, s *scope) {
	in := s.instance
	if in.parent != nil {
		fail("a template can extend only one other")
	}
	if len(in.lineage) > r.limits.Depth {
		fail("templates extend one another deeper than the limit of %d", r.limits.Depth)
	}
	in.parent = r.load(r.eval(n.Template, s), "extended", false)
	in.lineage = append(in.lineage, in.parent)
	r.out = r.newWriter()
}

// block is one template's version of a block. Calling it renders it.
type block struct {
	*syntax.Block
	instance *instance
	level    int
	context  *scope
}

// findBlock returns the first version of a block from the given level of the lineage up, or nil.
func (in *instance) findBlock(name string, level int, context *scope) *block {
	for ; level < len(in.lineage); level++ {
		if node := in.lineage[level].Blocks[name]; node != nil {
			return &block{node, in, level, context}
		}
	}
	return nil
}

func (in *instance) TypeName() string { return "TemplateReference" }
func (in *instance) Repr() string     { return "<TemplateReference>" }

func (in *instance) Attr(name string) (any, bool) {
	found := in.findBlock(name, 0, in.top)
	return found, found != nil
}

func (r *renderer) placeBlock(n *syntax.Block, s *scope) {
	in := s.instance
	if in.parent != nil {
		return
	}
	if !n.Scoped {
		s = in.top
	}
	chosen := in.findBlock(n.Name, 0, s)
	if chosen.Required {
		fail("the required block '%s' is not defined", n.Name)
	}
	chosen.run(r)
}

func (b *block) run(r *renderer) {
	r.enter("in block '" + b.Name + "', placed")
	r.file = b.instance.lineage[b.level]
	s := b.context.child()
	s.set("super", b.super(r))
	r.run(b.Body, s)
	r.leave()
}

func (b *block) super(r *renderer) any {
	if above := b.instance.findBlock(b.Name, b.level+1, b.context); above != nil {
		return above
	}
	return r.undefinedf("there is no parent block called '%s'", b.Name)
}

func (b *block) TypeName() string { return "BlockReference" }
func (b *block) Repr() string     { return "<BlockReference>" }

func (b *block) attribute(r *renderer, name string) (any, bool) {
	return b.super(r), name == "super"
}

func (b *block) invoke(r *renderer, args []any, kwargs *value.Dict) any {
	if len(args)+kwargs.Len() > 0 {
		fail("a block takes no arguments")
	}
	return r.capture(func() { b.run(r) }).value()
}
