// Package python tests custom code on a running server and its agents.
package python
