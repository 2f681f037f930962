package grains

import (
	"cmp"
	"os"
	"os/user"
	"path/filepath"
	"strconv"
	"strings"
	"time"

	"github.com/brine-sh/brine/internal/data/value"
)

func process() *value.Dict {
	cwd, _ := os.Getwd()
	program, _ := os.Executable()
	username, groupname := strconv.Itoa(os.Geteuid()), strconv.Itoa(os.Getegid())
	if account, err := user.LookupId(username); err == nil {
		username = account.Username
	}
	if group, err := user.LookupGroupId(groupname); err == nil {
		groupname = group.Name
	}
	return value.DictOf(
		"cwd", cwd, "path", os.Getenv("PATH"), "systempath", filepath.SplitList(os.Getenv("PATH")),
		"shell", cmp.Or(os.Getenv("SHELL"), "/bin/sh"), "saltpath", filepath.Dir(program), "pid", os.Getpid(),
		"username", username, "groupname", groupname, "uid", os.Geteuid(), "gid", os.Getegid(),
	)
}

func (machine) locale() *value.Dict {
	name := cmp.Or(os.Getenv("LC_ALL"), os.Getenv("LC_CTYPE"), os.Getenv("LANG"), "C")
	name, _, _ = strings.Cut(name, "@")
	language, encoding, _ := strings.Cut(name, ".")
	if language == "C" || language == "POSIX" {
		language = "en_US"
	}
	if encoding == "" || strings.EqualFold(encoding, "utf8") {
		encoding = "UTF-8"
	}
	zone, _ := time.Now().Zone()
	return value.DictOf("locale_info", value.DictOf(
		"defaultlanguage", language, "defaultencoding", encoding, "detectedencoding", "utf-8", "timezone", zone,
	))
}

// Trees test pythonversion to tell Python 2 from 3, so without an interpreter it names the one that Salt 3006 bundles.
const bundledPythonMinor = 10

// python reads the version from the interpreter's own file name and headers, and never starts it.
func (m machine) python(configured string) *value.Dict {
	executable := cmp.Or(configured, "python3")
	if !filepath.IsAbs(executable) {
		executable = cmp.Or(m.program(executable), executable)
	}
	resolved, _ := filepath.EvalSymlinks(m.path(executable))
	name, prefix := filepath.Base(resolved), filepath.Dir(filepath.Dir(executable))
	minor, err := strconv.Atoi(strings.TrimPrefix(name, "python3."))
	if err != nil {
		return value.DictOf("pythonexecutable", executable, "pythonpath", []string{},
			"pythonversion", []any{3, bundledPythonMinor, 0, "final", 0})
	}
	micro := 0
	_, rest, ok := strings.Cut(m.text(filepath.Join(prefix, "include", name, "patchlevel.h")), "#define PY_MICRO_VERSION")
	if ok {
		line, _, _ := strings.Cut(rest, "\n")
		micro, _ = strconv.Atoi(strings.TrimSpace(line))
	}
	return value.DictOf(
		"pythonexecutable", executable, "pythonpath", []string{filepath.Join(prefix, "lib", name)},
		"pythonversion", []any{3, minor, micro, "final", 0},
	)
}
