package child

import (
	"os"
	"syscall"
)

// executable returns the path of this program. If a build has replaced the file of a running worker, it falls back on
// /proc/self/exe. That is not the first choice because, under an emulator, it names the emulator.
func executable() (string, error) {
	path, err := os.Executable()
	if err != nil {
		return "", err
	}
	if _, err := os.Stat(path); err != nil {
		return "/proc/self/exe", nil
	}
	return path, nil
}

// attributes ends a child with its parent, even if it is stuck where it cannot see its input close.
func attributes() *syscall.SysProcAttr { return &syscall.SysProcAttr{Pdeathsig: syscall.SIGKILL} }
