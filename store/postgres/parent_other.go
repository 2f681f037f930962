//go:build !linux

package postgres

import "syscall"

// stopWithParent can do nothing here: a killed server's Postgres runs on until the next server stops it.
func stopWithParent(*syscall.SysProcAttr) {}
