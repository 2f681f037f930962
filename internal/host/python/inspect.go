package python

import (
	"errors"
	"path/filepath"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/lang/module"
)

// InstalledPackage returns the extension, or Salt's own package, whose text defines a function: "saltext.mysql 1.0.0",
// or "" if there is none. Kind is a folder's name, such as "states". It imports no module, so the answer does not
// depend on what the module needs of a host. PackagesFor says what to install.
func (b *Bridge) InstalledPackage(call *module.Call, kind, name string) string {
	for _, f := range b.tailCandidates(call, kind, name) {
		if _, function := splitName(name); f.outline().defines(function) || f.outline().makesFunctions() {
			return f.origin()
		}
	}
	return ""
}

// ErrNoInterpreter is CheckImport's answer on a machine without Python.
var ErrNoInterpreter = errors.New("there is no Python interpreter")

// CheckImport imports a file of a kind, and returns the traceback as an error if that fails. It runs the file's top
// level, but not its __virtual__ or __init__. The file can import from the further folders, as from _utils.
func (b *Bridge) CheckImport(call *module.Call, kind, path string, utilsDirs ...string) error {
	if _, err := findInterpreter(b.settings.Python); err != nil {
		return ErrNoInterpreter
	}
	path, err := filepath.Abs(path)
	if err != nil {
		return err
	}
	_, err = b.newExchange(call.WithOwnRetcode(), kind, "importing "+path).withLoadTimeout().run(value.DictOf(
		"op", "import", "path", path, "utils_dirs", append(utilsDirs, b.places.folders[kindUtils]...)))
	return err
}
