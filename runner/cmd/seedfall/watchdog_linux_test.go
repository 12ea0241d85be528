package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/seedfall/seedfall/runner/internal/input/manifest"
	"github.com/seedfall/seedfall/runner/internal/status"
)

// eventually waits for a condition, far longer than it should take.
func eventually(t *testing.T, what string, holds func() bool) {
	t.Helper()
	for deadline := time.Now().Add(time.Minute); !holds(); time.Sleep(10 * time.Millisecond) {
		if time.Now().After(deadline) {
			t.Fatal("gave up waiting until " + what)
		}
	}
}

func procFile(pid int, name string) string {
	content, _ := os.ReadFile(fmt.Sprintf("/proc/%d/%s", pid, name)) // Processes come and go.
	return string(content)
}

// simulating waits for a child whose command line has a word, and which has reserved the gigabytes of a guest's
// address space. So one of its runs has begun.
func simulating(t *testing.T, parent *exec.Cmd, word string) (pid int) {
	t.Helper()
	eventually(t, "a child runs a guest", func() bool {
		for _, dir := range must(filepath.Glob("/proc/[0-9]*")) {
			pid = must(strconv.Atoi(filepath.Base(dir)))
			if strings.Contains(procFile(pid, "status"), fmt.Sprintf("\nPPid:\t%d\n", parent.Process.Pid)) && strings.Contains(procFile(pid, "cmdline"), word) {
				var pages int64
				_, _ = fmt.Sscan(procFile(pid, "statm"), &pages) // It stays 0 if the process has gone.
				if pages*int64(os.Getpagesize()) > 4<<30 {
					return true
				}
			}
		}
		return false
	})
	return pid
}

// background starts a command in a process group of its own, as a shell would, and returns how to wait for it.
func background(t *testing.T, cmd *exec.Cmd) (wait func() *ending) {
	var stdout, stderr strings.Builder
	cmd.Stdout, cmd.Stderr, cmd.SysProcAttr = &stdout, &stderr, &syscall.SysProcAttr{Setpgid: true}
	if err := cmd.Start(); err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = cmd.Process.Kill() }) // It is dead already, unless the test has failed.
	return func() *ending {
		_ = cmd.Wait() // The status is checked.
		return &ending{t, cmd.Args[1:], status.Code(cmd.ProcessState.ExitCode()), stdout.String(), stderr.String()}
	}
}

func kill(t *testing.T, pid int, signal syscall.Signal) {
	t.Helper()
	if err := syscall.Kill(pid, signal); err != nil {
		t.Fatal(err)
	}
}

func TestAToolsChildDiesWithItEvenIfStuck(t *testing.T) {
	cmd := newTarget(t, endless).launcher(manifest.Shrink, "--seed", "7")
	wait := background(t, cmd)
	child := simulating(t, cmd, "shrink")
	kill(t, child, syscall.SIGSTOP)
	kill(t, cmd.Process.Pid, syscall.SIGKILL)
	eventually(t, "the child has died", func() bool { return procFile(child, "cmdline") == "" })
	wait()
}

func TestAToolWhoseSimulatorCrashesHasNoAnswer(t *testing.T) {
	cmd := newTarget(t, endless).launcher(manifest.Cause, "--seed", "7")
	wait := background(t, cmd)
	// Go exits with the status 2 after this, as after a panic. From seedfall that would mean bad usage.
	kill(t, simulating(t, cmd, "cause"), syscall.SIGQUIT)
	wait().expect(status.NoAnswer, "run 1, seed 7: the simulator died, with no verdict")
}

func TestCtrlCAtATerminalCountsOnce(t *testing.T) {
	x := newTarget(t, endlessUnlessCrashed)
	cmd := x.launcher(manifest.Explore, "--budget", "1h", "--seed", "1", "--keep-going")
	wait := background(t, cmd)
	eventually(t, "a failure is saved", func() bool {
		_, err := os.Stat(filepath.Join(x.dir, "explore-1.json"))
		return err == nil
	})
	kill(t, -cmd.Process.Pid, syscall.SIGINT)
	wait().expect(status.Failure, "stopped: interrupted", "checker: giving up")
}

func TestASecondCtrlCEndsAToolThatIsStuck(t *testing.T) {
	cmd := newTarget(t, endless).launcher(manifest.Shrink, "--seed", "7")
	wait := background(t, cmd)
	child := simulating(t, cmd, "shrink")
	kill(t, child, syscall.SIGSTOP)
	eventually(t, "the child has died", func() bool {
		kill(t, cmd.Process.Pid, syscall.SIGINT)
		return procFile(child, "cmdline") == ""
	})
	wait()
}

func TestATestKeepsItsVerdictIfShrinkingDies(t *testing.T) {
	x := newTarget(t, endlessUnlessCrashed)
	x.sweep(1)
	cmd := x.launcher(manifest.Test)
	cmd.Env = append(cmd.Env, "TEST_UNDECLARED_OUTPUTS_DIR="+filepath.Join(x.dir, "outputs"))
	wait := background(t, cmd)
	kill(t, simulating(t, cmd, "=shrink"), syscall.SIGKILL)
	wait().expect(status.Failure, "FAIL  ", "the failures were not shrunk: ", "the simulator died")
	x.read("outputs/report.html")
}
