package jinja

import (
	"fmt"
)

// undefined is what a missing name, key or attribute gives. It can be passed around and tested; a strict one fails
// at any other use.
type undefined struct {
	// explain is put off, since most undefined values only meet `default` or `is defined`.
	explain func() string
	strict  bool
	// used notes that code outside this package, which must not be unwound, printed, compared or tested the value.
	used bool
}

func (r *renderer) undefined(explain func() string) *undefined {
	return &undefined{explain: explain, strict: !r.options.AllowUndefined}
}

func (r *renderer) undefinedf(format string, args ...any) *undefined {
	return r.undefined(func() string { return fmt.Sprintf(format, args...) })
}

func (u *undefined) TypeName() string { return "Undefined" }
func (u *undefined) Repr() string     { return "Undefined" }

func (u *undefined) String() string {
	u.used = true
	return ""
}

func (u *undefined) Truth() bool {
	u.used = true
	return false
}

func (u *undefined) Equal(other any) bool {
	u.used = true
	return isUndefined(other)
}

func isUndefined(v any) bool {
	_, is := v.(*undefined)
	return is
}

// mustExist fails if any of the values is undefined.
func mustExist(values ...any) {
	for _, v := range values {
		if u, ok := v.(*undefined); ok {
			fail("%s", u.explain())
		}
	}
}

// usable fails if v is strictly undefined.
func usable(v any) any {
	if u, ok := v.(*undefined); ok && u.strict {
		mustExist(u)
	}
	return v
}
