// Package secrets tests, on the real binary, where secrets are masked and where they stay real.
package secrets
