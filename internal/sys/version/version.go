// Package version says which build of brine this is.
package version

import "runtime/debug"

// release is set by the linker, with -X, in a packaged build.
var release string

// String returns the release's number, or else the version that Go recorded from the repository.
func String() string {
	if release != "" {
		return release
	}
	if info, ok := debug.ReadBuildInfo(); ok && info.Main.Version != "" && info.Main.Version != "(devel)" {
		return info.Main.Version
	}
	return "devel"
}
