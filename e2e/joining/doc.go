// Package joining tests how a host joins by a token, and how its agent is upgraded, with no supervisor.
package joining
