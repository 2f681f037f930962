//go:build !linux

package state

func detachUmask() bool { return false }
