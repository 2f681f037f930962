// Package alternatives covers the links that choose between programs with one purpose.
package alternatives

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/brine-sh/brine/internal/decl"
	"github.com/brine-sh/brine/internal/module"
)

// Functions returns the alternatives functions.
func Functions() []*module.Function {
	return []*module.Function{
		module.Declare(decl.Doc{Name: "alternatives.show_current", Summary: "Return the path that an alternative points to, or False.", Example: "{name: editor}"}, current),
	}
}

func current(_ *module.Call, args struct {
	Name string `arg:"name,required" help:"The alternative."`
}) (any, error) {
	if args.Name != filepath.Base(args.Name) || !filepath.IsLocal(args.Name) {
		return nil, fmt.Errorf("'%s' is not the name of an alternative", args.Name)
	}
	path, err := os.Readlink(filepath.Join("/etc/alternatives", args.Name))
	if errors.Is(err, fs.ErrNotExist) {
		return false, nil
	}
	return path, err
}
