package child

import (
	"os"
	"os/exec"
	"syscall"
)

type descriptor = syscall.Handle

// pipe returns handles that are marked as inheritable. A child still gets only those that inherit lists.
func pipe() (r, w *os.File, err error) { return os.Pipe() }

// inherit passes the end of a pipe to a child, and returns its handle there.
func inherit(cmd *exec.Cmd, end *os.File) uintptr {
	if cmd.SysProcAttr == nil {
		cmd.SysProcAttr = &syscall.SysProcAttr{}
	}
	handle := end.Fd()
	cmd.SysProcAttr.AdditionalInheritedHandles = append(cmd.SysProcAttr.AdditionalInheritedHandles, syscall.Handle(handle))
	return handle
}
