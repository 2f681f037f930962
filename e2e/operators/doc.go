// Package operators checks what operators do by hand: copying files, several functions in one call, running salt under
// their own accounts, and pausing runs.
package operators
