// Package layering has no code. Its test keeps imports pointing one way: surfaces use operations, and operations use
// the store and the language.
package layering
