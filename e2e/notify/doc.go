// Package notify tests notifications with the real binary, and receivers on loopback.
package notify
