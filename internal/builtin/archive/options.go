package archive

import (
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/brine-sh/brine/internal/host/shell"
)

// toolOptions is what the options for tar or unzip ask for.
type toolOptions struct {
	unpacking
	strip   int
	exclude []string
	words   []string
	// needsTool says that there are options which only the program itself understands.
	needsTool bool
}

func parseOptions(format string, words []string) (toolOptions, error) {
	options := toolOptions{words: words}
	if format == "zip" {
		options.needsTool = slices.ContainsFunc(words, func(word string) bool {
			return word == "" || strings.Trim(word, "-oq") != ""
		})
		return options, nil
	}
	for i := 0; i < len(words); i++ {
		name, argument, attached := strings.Cut(words[i], "=")
		if slices.Contains([]string{"--strip", "--strip-components", "--exclude"}, name) && !attached && i+1 < len(words) {
			i++
			argument = words[i]
		}
		if err := options.addTarOption(name, argument, i == 0); err != nil {
			return options, err
		}
	}
	return options, nil
}

func (o *toolOptions) addTarOption(name, argument string, first bool) (err error) {
	switch name {
	case "--strip", "--strip-components":
		if o.strip, err = strconv.Atoi(argument); err != nil || o.strip < 0 {
			return fmt.Errorf("in 'options', %s needs a number, not '%s'", name, argument)
		}
	case "--exclude":
		o.exclude = append(o.exclude, argument)
	case "--no-same-owner":
		o.ownOwner = true
	case "--no-same-permissions":
		o.applyUmask = true
	case "--touch", "-m":
		o.ownTimes = true
	case "--absolute-names", "-P":
		return fmt.Errorf("in 'options', %s would let the archive write outside its target", name)
	case "--gzip", "--gunzip", "--ungzip", "--bzip2", "--xz", "--lzma", "--zstd", "--auto-compress",
		"--extract", "--verbose", "--overwrite", "--same-owner", "--same-permissions", "--preserve-permissions":
	default:
		letters, dashed := strings.CutPrefix(name, "-")
		o.needsTool = o.needsTool || !dashed && !first || strings.Trim(letters, "xvfzjJap") != ""
	}
	return nil
}

// command returns the program's call that extracts an archive into dir.
func (o toolOptions) command(a archive, dir string) shell.Command {
	if a.format == "zip" {
		argv := slices.Concat([]string{"unzip"}, o.words, []string{a.path, "-d", dir})
		return shell.Command{Argv: argv, Env: unzipPassword(a.password)}
	}
	letters, rest := "x", o.words
	if len(rest) > 0 && !strings.HasPrefix(rest[0], "-") {
		letters, rest = letters+strings.NewReplacer("x", "", "f", "").Replace(rest[0]), rest[1:]
	}
	return shell.Command{Argv: slices.Concat([]string{"tar", letters}, rest, []string{"-f", a.path}), Cwd: dir}
}

// unzipPassword returns the environment that gives unzip a password, which the process list would otherwise show.
func unzipPassword(password string) map[string]string {
	if password == "" {
		return nil
	}
	return map[string]string{"UNZIP": `"-P` + strings.NewReplacer(`\`, `\\`, `"`, `\"`).Replace(password) + `"`}
}
