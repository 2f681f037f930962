package render

import (
	"context"

	"github.com/brine-sh/brine/internal/lang/module"
)

type importsKey struct{}

// NoteImports returns a call under which a rendering adds each file that its template imports to texts, by name, even
// if it then fails. Renderings that the template's functions start add nothing.
func NoteImports(call *module.Call, texts map[string]string) *module.Call {
	return call.WithContext(context.WithValue(call.Context, importsKey{}, texts))
}

func (r *rendering) noteImport(name, text string) {
	texts, wanted := r.call.Context.Value(importsKey{}).(map[string]string)
	if wanted && r.call.Context.Value(nestingKey{}) == 1 {
		texts[name] = text
	}
}
