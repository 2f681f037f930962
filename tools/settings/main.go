// Command settings writes docs/reference/settings.md from the declarations in the source, and page.md's prose. It
// parses the source, since most of those structs are private to their packages.
//
// A blank field makes settings of the fields that follow it. They inherit its tags, unless they have their own:
//
//	_    struct{} `topic:"hooks" by:"server"`
//	Body int      `arg:"max_hook_body" default:"2097152" help:"The most bytes in a hook's body."`
//
// Beside decl's arg, alias, default and help, the tags are:
//
//	topic   the table of page.md that lists a top-level setting
//	by      who reads it: server, agent or both
//	under   for a nested setting, its place, which also names its table
//	prefix  what the code puts before the name; several have commas between them
//	also    prefixes with which a nested setting is a top-level one too
//	unset   the default in words, where it is no fixed value
//
// In a help, 'quoted' words are shown as code.
//
// Where two structs read one setting, only one has its help. A blank field with an arg describes a key that the code
// beside it takes by name. Most top-level ones of that kind are in internal/data/config/by_name.go. Such a read is
// found only if it is from something called opts, Opts or Opts().
package main

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
)

const pagePath = "docs/reference/settings.md"

func main() {
	if len(os.Args) != 2 {
		fmt.Fprintln(os.Stderr, "usage: settings REPOSITORY")
		os.Exit(2)
	}
	page, err := generate(os.Args[1])
	if err == nil {
		err = os.WriteFile(filepath.Join(os.Args[1], pagePath), []byte(page), 0o644)
	}
	if err != nil {
		fmt.Fprintln(os.Stderr, err)
		os.Exit(1)
	}
}

// generate returns the page, or every way in which it would be incomplete or untrue.
func generate(root string) (string, error) {
	code, err := readSource(os.DirFS(root))
	if err != nil {
		return "", err
	}
	page, err := render(code)
	return page, errors.Join(err, check(code, page))
}
