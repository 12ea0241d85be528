package main

import (
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"strconv"
	"strings"
	"syscall"
	"time"
)

// roles are what a case's children do. The first argument is "-child", and the second a role.
var roles = map[string]func(args []string){
	"exit": func(args []string) { os.Exit(must(strconv.Atoi(args[0]))) },
	"cat":  func([]string) { must(io.Copy(os.Stdout, os.Stdin)) },
	"tell": func(args []string) {
		fmt.Print(args, os.Getenv("WORD"), " ", filepath.Base(must(os.Getwd())), " ", os.Getppid())
	},
	"panic": func([]string) { panic("in the child") },
	"sleep": func([]string) {
		fmt.Println("asleep")
		time.Sleep(time.Hour)
	},
	"exec": func([]string) {
		check(syscall.Exec(self(), []string{"other", "-child", "tell"}, []string{"WORD=again"}))
	},
	"lock": func([]string) {
		wantErr(syscall.Flock(int(must(os.Open("file")).Fd()), syscall.LOCK_EX|syscall.LOCK_NB), syscall.EWOULDBLOCK)
	},
	"write-to-3": func([]string) { must(os.NewFile(3, "").WriteString("child ")) },
	"receive": func([]string) {
		control := make([]byte, 64)
		_, size, _, _, err := syscall.Recvmsg(3, make([]byte, 8), control, 0)
		check(err)
		fds := must(syscall.ParseUnixRights(&must(syscall.ParseSocketControlMessage(control[:size]))[0]))
		must(syscall.Write(fds[0], []byte("passed")))
	},
}

func self() string { return must(os.Executable()) }

func child(args ...string) *exec.Cmd {
	return exec.Command(self(), append([]string{"-child"}, args...)...)
}

// sleeper returns a child that has started.
func sleeper(attributes *syscall.SysProcAttr) *exec.Cmd {
	c := child("sleep")
	c.SysProcAttr = attributes
	output := must(c.StdoutPipe())
	check(c.Start())
	must(output.Read(make([]byte, 16)))
	return c
}

func init() {
	add("child/status", func() {
		check(child("exit", "0").Run())
		equal(child("exit", "7").Run().Error(), "exit status 7")
		wantErr(errOf(syscall.Wait4(-1, nil, 0, nil)), syscall.ECHILD)
	})
	add("child/arguments_environment_and_directory", func() {
		check(os.Mkdir("there", 0o755))
		c := child("tell", "a b", "")
		c.Env, c.Dir = []string{"WORD=hello"}, "there"
		equal(string(must(c.Output())), fmt.Sprint("[a b ]hello there ", os.Getpid()))
	})
	add("child/pipes_larger_than_their_buffers", func() {
		text := strings.Repeat("0123456789", 100_000)
		c := child("cat")
		c.Stdin = strings.NewReader(text)
		assert(string(must(c.Output())) == text, "all comes back")
	})
	add("child/panic", func() {
		output, err := child("panic").CombinedOutput()
		equal(err.Error(), "exit status 2")
		assert(strings.HasPrefix(string(output), "panic: in the child\n\ngoroutine 1"), "its parent gets the traceback")
	})
	add("child/cannot_start", func() {
		wantErr(exec.Command("./missing").Run(), syscall.ENOENT)
		check(os.WriteFile("text", []byte("words"), 0o644))
		wantErr(exec.Command("./text").Run(), syscall.EACCES)
		check(os.Chmod("text", 0o755))
		wantErr(exec.Command("./text").Run(), syscall.ENOEXEC)
		c := child("exit", "0")
		c.Dir, c.SysProcAttr = "missing", &syscall.SysProcAttr{}
		wantErr(c.Run(), syscall.ENOENT)
	})
	add("child/script", func() {
		check(os.WriteFile("tell", []byte("#!"+self()+" -child\n"), 0o755))
		c := &exec.Cmd{Path: "tell", Args: []string{"dropped", "kept"}}
		assert(strings.HasPrefix(string(must(c.Output())), "[kept]"), "the interpreter gets the path and the arguments")
	})
	add("child/exec", func() {
		assert(strings.HasPrefix(string(must(child("exec").Output())), "[]again"), "the new program has run")
	})
	add("child/killed", func() {
		c := sleeper(nil)
		check(c.Process.Signal(syscall.SIGTERM))
		equal(c.Wait().Error(), "signal: terminated")
		wantErr(syscall.Kill(c.Process.Pid, 0), syscall.ESRCH)
	})
	add("child/group", func() {
		first := sleeper(&syscall.SysProcAttr{Setpgid: true})
		second := sleeper(&syscall.SysProcAttr{Setpgid: true, Pgid: first.Process.Pid})
		equal(must(syscall.Getpgid(second.Process.Pid)), first.Process.Pid)
		check(syscall.Kill(-first.Process.Pid, syscall.SIGKILL))
		equal([]string{first.Wait().Error(), second.Wait().Error()}, []string{"signal: killed", "signal: killed"})
	})
	add("child/stopped", func() {
		c := sleeper(nil)
		var status syscall.WaitStatus
		check(c.Process.Signal(syscall.SIGSTOP))
		must(syscall.Wait4(c.Process.Pid, &status, syscall.WUNTRACED, nil))
		equal(status.StopSignal(), syscall.SIGSTOP)
		check(c.Process.Kill())
		equal(c.Wait().Error(), "signal: killed")
	})
	add("child/sigchld", func() {
		signals := make(chan os.Signal, 1)
		signal.Notify(signals, syscall.SIGCHLD)
		check(child("exit", "0").Start())
		equal(<-signals, os.Signal(syscall.SIGCHLD))
	})
	add("child/sees_a_lock", func() {
		f := must(os.Create("file"))
		check(syscall.Flock(int(f.Fd()), syscall.LOCK_EX))
		check(child("lock").Run())
		check(f.Close())
	})
	add("child/shares_an_offset", func() {
		f, c := must(os.Create("file")), child("write-to-3")
		c.ExtraFiles = []*os.File{f}
		check(c.Run())
		must(f.WriteString("parent"))
		equal(string(must(os.ReadFile("file"))), "child parent")
	})
	add("child/writes_show_in_a_mapping_and_a_watch", func() {
		check(os.WriteFile("file", []byte("before"), 0o644))
		f, c := must(os.OpenFile("file", os.O_RDWR, 0)), child("write-to-3")
		mapped, watcher := must(syscall.Mmap(int(f.Fd()), 0, 6, syscall.PROT_READ, syscall.MAP_SHARED)), must(syscall.InotifyInit1(syscall.IN_NONBLOCK))
		must(syscall.InotifyAddWatch(watcher, "file", syscall.IN_MODIFY))
		c.ExtraFiles = []*os.File{f}
		check(c.Run())
		equal(string(mapped), "child ")
		equal(must(syscall.Read(watcher, make([]byte, 64))), syscall.SizeofInotifyEvent)
	})
	add("child/is_passed_a_descriptor", func() {
		pair, c := must(syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_STREAM|syscall.SOCK_CLOEXEC, 0)), child("receive")
		r, w, err := os.Pipe()
		check(err)
		check(syscall.Sendmsg(pair[0], []byte("x"), syscall.UnixRights(int(w.Fd())), nil, 0))
		check(w.Close())
		c.ExtraFiles = []*os.File{os.NewFile(uintptr(pair[1]), "")}
		check(c.Run())
		equal(string(must(io.ReadAll(r))), "passed")
	})
	add("unix/unread_descriptors_close_with_the_socket", func() {
		pair := must(syscall.Socketpair(syscall.AF_UNIX, syscall.SOCK_DGRAM, 0))
		r, w, err := os.Pipe()
		check(err)
		check(syscall.Sendmsg(pair[0], nil, syscall.UnixRights(int(w.Fd())), nil, 0))
		check(errors.Join(w.Close(), syscall.Close(pair[1])))
		equal(len(must(io.ReadAll(r))), 0)
	})
}
