// Package system tests the states that change an operating system, with the real binary and the real tools, in
// throw-away Debian roots. Its tests are behind the build tag "system": run them with `make test-system`.
//
// Each file in testdata gets a root of its own, in which its cases run in order. The types suite and example, in
// converge_test.go, describe the format.
package system
