// Package layering has no code. Its test holds the order of the groups, and keeps imports pointing down it.
package layering
