package masterless

import (
	"cmp"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"
	"testing"
	"unicode/utf8"

	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/internal/data/value"
)

func show(v any) string {
	shown, err := value.ToJSON(v, value.JSONOptions{SortKeys: true, AllowNaN: true})
	if err != nil {
		return err.Error()
	}
	return string(shown)
}

// outcome reduces one run to what users depend on, which leaves out the wording of comments and errors.
func outcome(failed bool, stdout []byte) []string {
	parsed, _ := value.FromJSON(stdout)
	document, _ := parsed.(*value.Dict)
	returned, found := document.Lookup("local")
	results, _ := returned.(*value.Dict)
	tags := results.Keys()
	isStateRun := len(tags) > 0 && !slices.ContainsFunc(tags, func(tag any) bool {
		return strings.Count(value.Str(tag), "_|-") < 3 || results.GetDict(tag) == nil
	})
	switch {
	case !isStateRun && failed:
		return []string{"failed"}
	case !found:
		return []string{"no result on stdout"}
	case !isStateRun:
		return []string{"value " + show(returned)}
	}
	place := func(tag any) int {
		number, _ := results.GetDict(tag).Get("__run_num__").(int)
		return number
	}
	slices.SortStableFunc(tags, func(a, b any) int { return cmp.Compare(place(a), place(b)) })
	var lines []string
	for _, tag := range tags {
		text, result := value.Str(tag), results.GetDict(tag)
		parts := strings.SplitN(text[:strings.LastIndex(text, "_|-")], "_|-", 3)
		changes := map[bool]string{true: "changes", false: "no-changes"}[value.Truth(result.Get("changes"))]
		lines = append(lines, fmt.Sprintf("state %s %s %s %s", show(parts[1]), show(parts[2]),
			show(result.Get("result")), changes))
	}
	return append(lines, map[bool]string{true: "exit nonzero", false: "exit zero"}[failed])
}

// listing describes everything under root/out but the inside of .git. It shows a mode only if it is not the usual one.
func listing(t *testing.T, root string) []string {
	var lines []string
	out := filepath.Join(root, "out")
	err := filepath.Walk(out, func(path string, info fs.FileInfo, err error) error {
		if path == out {
			return nil
		} else if err != nil {
			return err
		}
		name := strings.TrimPrefix(path, root+"/")
		switch link, _ := os.Readlink(path); {
		case link != "":
			lines = append(lines, name+" -> "+link)
		case info.IsDir():
			lines = append(lines, name+"/"+unusualMode(info, 0o755))
			if info.Name() == ".git" {
				return filepath.SkipDir
			}
		default:
			content, err := os.ReadFile(path)
			lines = append(append(lines, name+unusualMode(info, 0o644)), contentLines(string(content))...)
			return err
		}
		return nil
	})
	require.NoError(t, err)
	return lines
}

func unusualMode(info fs.FileInfo, usual int) string {
	if mode := int(info.Sys().(*syscall.Stat_t).Mode & 0o7777); mode != usual {
		return fmt.Sprintf(" mode %04o", mode)
	}
	return ""
}

func contentLines(content string) []string {
	var lines []string
	var line strings.Builder
	for content != "" {
		r, size := utf8.DecodeRuneInString(content)
		if r == utf8.RuneError && size == 1 {
			fmt.Fprintf(&line, `\x%02x`, content[0])
		} else {
			line.WriteRune(r)
		}
		content = content[size:]
		if content == "" || r == '\n' || r == '\r' && content[0] != '\n' {
			lines = append(lines, "  "+show(line.String()))
			line.Reset()
		}
	}
	return lines
}
