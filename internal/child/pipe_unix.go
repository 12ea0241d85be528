//go:build unix

package child

import (
	"os"
	"os/exec"
	"syscall"
)

type descriptor = int

// pipe is os.Pipe, but stays out of Go's poller, which would wake this process at each write even when nothing reads.
func pipe() (r, w *os.File, err error) {
	syscall.ForkLock.RLock()
	defer syscall.ForkLock.RUnlock()
	var ends [2]int
	if err := syscall.Pipe(ends[:]); err != nil {
		return nil, nil, os.NewSyscallError("pipe", err)
	}
	syscall.CloseOnExec(ends[0])
	syscall.CloseOnExec(ends[1])
	return os.NewFile(uintptr(ends[0]), "pipe"), os.NewFile(uintptr(ends[1]), "pipe"), nil
}

// inherit passes the end of a pipe to a child, and returns its descriptor there.
func inherit(cmd *exec.Cmd, end *os.File) uintptr {
	cmd.ExtraFiles = append(cmd.ExtraFiles, end)
	return uintptr(syscall.Stderr + len(cmd.ExtraFiles))
}
