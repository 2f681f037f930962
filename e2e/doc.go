// Package e2e tests the real binary from outside, through its config files, API and command lines.
package e2e
