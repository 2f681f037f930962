// Package drift tests, on the real binary, that a host reads as right only when it is known to be.
package drift
