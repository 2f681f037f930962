// Package move tests what a move from Salt needs: git trees, secrets, and the migrate and compare commands.
package move
