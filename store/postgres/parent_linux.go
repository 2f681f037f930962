package postgres

import "syscall"

// stopWithParent has the kernel ask Postgres for a fast shutdown if the server is killed.
func stopWithParent(attr *syscall.SysProcAttr) {
	attr.Pdeathsig = syscall.SIGINT
}
