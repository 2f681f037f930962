// Package agents tests the real agent against a real server.
package agents
