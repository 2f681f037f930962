package pip

import (
	"cmp"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/host/shell"
	"github.com/brine-sh/brine/internal/lang/module"
)

type versionsArgs struct {
	Name string `arg:"pkg,required" help:"The package."`
	placeArgs
	Alpha         bool     `arg:"include_alpha" help:"Include alpha and development releases."`
	Beta          bool     `arg:"include_beta" help:"Include beta releases."`
	Candidate     bool     `arg:"include_rc" help:"Include release candidates."`
	IndexURL      string   `arg:"index_url" help:"The package index."`
	ExtraIndexURL []string `arg:"extra_index_url" help:"Further indexes."`
}

func (a versionsArgs) unwanted(version string) bool {
	public, _, _ := strings.Cut(version, "+")
	has := func(mark string) bool { return strings.Contains(public, mark) }
	return version == "none" || version == "" || !a.Alpha && (has("a") || has("dev")) || !a.Beta && has("b") ||
		!a.Candidate && has("rc")
}

// allVersions asks for a version that cannot exist, to which every pip answers with those that do, oldest first.
func allVersions(call *module.Call, args versionsArgs) (any, error) {
	env := installArgs{
		sourceArgs: sourceArgs{IndexURL: args.IndexURL, ExtraIndexURL: args.ExtraIndexURL},
	}.environment(call)
	if strings.ContainsFunc(args.Name, func(r rune) bool { return strings.ContainsRune("/:@<>=!~; ", r) }) {
		return nil, fmt.Errorf("'%s' is not the name of a package", args.Name)
	}
	out, err := args.run(call, env, "download", "-vv", "--no-deps", "--dest", os.TempDir(), "--",
		args.Name+"==0+no.such.version")
	if !shell.Exited(err, 1) {
		return nil, cmp.Or(err, fmt.Errorf("pip did not list the versions of %s", args.Name))
	}
	_, listing, listed := strings.Cut(err.Error(), "(from versions: ")
	if failure := unreadIndex(out); failure != "" {
		return nil, fmt.Errorf("pip cannot list the versions: %s", failure)
	} else if !listed {
		return nil, err
	}
	listing, _, _ = strings.Cut(listing, ")")
	if versions := slices.DeleteFunc(strings.Split(listing, ", "), args.unwanted); len(versions) > 0 {
		return versions, nil
	}
	return nil, nil
}
