//go:build !linux

package shell

import "os/exec"

func startWithin(process *exec.Cmd) error { return start(process) }
