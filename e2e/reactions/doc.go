// Package reactions tests the reactor, traces and the server's schedule on the real binary.
package reactions
