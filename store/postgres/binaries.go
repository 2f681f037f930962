package postgres

import (
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strconv"
)

// oldestMajor is the oldest Postgres that brine's SQL and River run on.
const oldestMajor = 13

// installation is one set of Postgres's programs.
type installation struct {
	dir   string
	major int
}

// findBinaries returns an installation of the wanted major version, or the newest one if wanted is 0.
func findBinaries(binDir string, wanted int) (installation, error) {
	var best installation
	for _, dir := range candidateDirs(binDir) {
		major := majorOf(dir)
		if major != 0 && major == wanted {
			return installation{dir, major}, nil
		}
		if major > best.major {
			best = installation{dir, major}
		}
	}
	switch {
	case best.major == 0 && binDir != "":
		return best, fmt.Errorf("postgres_bin_dir: %s does not hold working initdb and postgres programs", binDir)
	case best.major == 0:
		return best, errors.New("no Postgres is installed: run `" + installCommand() +
			"`, or name a database in database_url")
	case wanted != 0:
		return best, fmt.Errorf("the data is from Postgres %d, and the installed Postgres is %d: "+
			"install Postgres %[1]d again; brine backup and brine restore then move the data to %[2]d", wanted, best.major)
	case best.major < oldestMajor:
		return best, fmt.Errorf("%s holds Postgres %d, and brine needs %d or later", best.dir, best.major, oldestMajor)
	}
	return best, nil
}

func candidateDirs(binDir string) []string {
	if binDir != "" {
		return []string{binDir}
	}
	var dirs []string
	for _, layout := range []string{
		"/usr/lib/postgresql/*/bin", // Debian
		"/usr/pgsql-*/bin",          // RHEL, from the Postgres project
		"/usr/lib/postgresql*/bin",  // SUSE
		"/usr/libexec/postgresql*",  // Alpine
		"/opt/homebrew/opt/postgresql*/bin",
		"/usr/local/opt/postgresql*/bin",
	} {
		found, _ := filepath.Glob(layout)
		dirs = append(dirs, found...)
	}
	if program, err := exec.LookPath("initdb"); err == nil {
		if program, err = filepath.EvalSymlinks(program); err == nil {
			dirs = append(dirs, filepath.Dir(program))
		}
	}
	return dirs
}

// majorOf returns 0 unless dir holds a Postgres server that runs.
func majorOf(dir string) int {
	if _, err := os.Stat(filepath.Join(dir, "initdb")); err != nil {
		return 0
	}
	banner, _ := exec.Command(filepath.Join(dir, "postgres"), "--version").Output()
	major, _ := strconv.Atoi(regexp.MustCompile(`\d+`).FindString(string(banner)))
	return major
}

func installCommand() string {
	for _, manager := range []struct{ program, arguments string }{
		{"apt-get", "install postgresql"},
		{"dnf", "install postgresql-server"},
		{"yum", "install postgresql-server"},
		{"zypper", "install postgresql-server"},
		{"apk", "add postgresql"},
		{"pacman", "-S postgresql"},
		{"brew", "install postgresql@17"},
	} {
		if _, err := exec.LookPath(manager.program); err == nil {
			return manager.program + " " + manager.arguments
		}
	}
	return "apt-get install postgresql"
}
