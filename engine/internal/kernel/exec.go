package kernel

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/seedfall/seedfall/engine/internal/disk"
	"github.com/seedfall/seedfall/engine/internal/linux"
	"github.com/seedfall/seedfall/engine/trace"
)

// This file finds the program that a path names, and puts it in the place of a process's own.

const (
	// maxArgumentBytes bounds the arguments and the environment together, and maxStringBytes each of them.
	maxArgumentBytes = 2 << 20
	maxStringBytes   = 128 << 10
	// maxScripts is how many scripts may lead to one program, and scriptLine how much is read of each.
	maxScripts = 5
	scriptLine = 256
)

// program is what an exec has found. It never changes.
type program struct {
	// path is as exec was given it, and ino is the file that is run in the end.
	path          string
	ino           disk.Ino
	args, environ []string
	// binary is the name of a Go program on wasm. Any other has main, and perhaps an interpreter.
	binary            string
	main, interpreter *elfFile
}

// execError is why a file cannot be run.
type execError struct {
	errno       linux.Errno
	path, cause string
}

func (e *execError) Error() string { return e.path + " " + e.cause }

// programFinder looks for programs on behalf of a process.
type programFinder struct {
	disk *disk.Disk
	cwd  disk.Ino
	user *credentials
	// binaries are as in Env, and own is the path of the program that asks.
	binaries []string
	own      string
}

func (p *Process) programs() programFinder {
	return programFinder{p.Host.Disk, p.workDir.ino, &p.user, p.Host.Env.Binaries, p.executable}
}

func (f programFinder) open(path string) (disk.Ino, *execError) {
	if path == ownProgram && f.own != "" {
		path = f.own
	}
	switch ino, errno := f.disk.Lookup(f.cwd, path, true); {
	case errno != 0:
		return 0, &execError{errno, path, "is missing"}
	case f.disk.Type(ino) != disk.Regular || f.user.may(f.disk, ino, mayExecute) != 0:
		return 0, &execError{linux.EACCES, path, "is not an executable file"}
	default:
		return ino, nil
	}
}

// search is find for a command line, whose first word is looked for in PATH unless it has a slash.
func (f programFinder) search(args, environ []string) (*program, *execError) {
	if strings.Contains(args[0], "/") {
		return f.find(args[0], args, environ)
	}
	var dirs string
	for _, variable := range environ {
		if value, ok := strings.CutPrefix(variable, "PATH="); ok {
			dirs = value
		}
	}
	for dir := range strings.SplitSeq(dirs, ":") {
		if _, err := f.open(path.Join(dir, args[0])); err == nil {
			return f.find(path.Join(dir, args[0]), args, environ)
		}
	}
	return nil, &execError{linux.ENOENT, args[0], "is not in the PATH " + dirs}
}

// find follows any lines that start with #! to a program.
func (f programFinder) find(path string, args, environ []string) (_ *program, err *execError) {
	found := &program{path: path, args: args, environ: environ}
	for range maxScripts + 1 {
		if found.ino, err = f.open(path); err != nil {
			return nil, err
		}
		head := make([]byte, scriptLine)
		head = head[:f.disk.Read(found.ino, 0, head)]
		if name, ok := strings.CutPrefix(f.disk.Path(found.ino), Programs); ok && len(head) == 0 && slices.Contains(f.binaries, name) {
			found.binary = name
			return found, nil
		}
		line, isScript := strings.CutPrefix(string(head), "#!")
		if !isScript {
			return found, f.readELF(found, path)
		}
		line, _, _ = strings.Cut(line, "\n")
		words := []string{strings.Trim(line, " \t")}
		if end := strings.IndexAny(words[0], " \t"); end >= 0 {
			words = []string{words[0][:end], strings.TrimLeft(words[0][end:], " \t")}
		}
		if words[0] == "" {
			return nil, &execError{linux.ENOEXEC, path, "names no interpreter after #!"}
		}
		if _, err := f.open(words[0]); err != nil {
			return nil, &execError{err.errno, path, fmt.Sprintf("needs the interpreter %q, which %s", words[0], err.cause)}
		}
		path, found.args = words[0], slices.Concat(words, []string{path}, found.args[min(1, len(found.args)):])
	}
	return nil, &execError{linux.ELOOP, path, "leads through too many scripts"}
}

func (f programFinder) readELF(found *program, path string) (err *execError) {
	if found.main, err = readELF(f.disk, found.ino, path); err != nil || found.main.interpreter == "" {
		return err
	}
	ino, err := f.open(found.main.interpreter)
	if err == nil {
		found.interpreter, err = readELF(f.disk, ino, found.main.interpreter)
	}
	if err != nil {
		return &execError{err.errno, path, fmt.Sprintf("needs the dynamic linker %q, which %s", err.path, err.cause)}
	}
	return nil
}

func init() {
	register("execve", func(p *Process, a *Args) (int64, linux.Errno) { return execveat(p, atCwd, a[0], a[1], a[2], 0) })
	register("execveat", func(p *Process, a *Args) (int64, linux.Errno) {
		return execveat(p, a.int(0), a[1], a[2], a[3], a.int(4))
	})
}

func execveat(p *Process, dirfd int, pathAddr, argv, envp uint64, flags int) (int64, linux.Errno) {
	path, errno := p.Memory.cString(pathAddr)
	if errno == 0 && dirfd != atCwd && !strings.HasPrefix(path, "/") {
		file := p.paths().byPath(dirfd, pathAddr, flags)
		if errno = file.errno; file.ino != 0 {
			path = p.Host.Disk.Path(file.ino)
		}
	}
	if errno != 0 {
		return 0, errno
	}
	return 0, exec(p, p, path, argv, envp)
}

// exec ends the program of target with Replaced, unless it fails. The arguments are in the memory of p.
func exec(p, target *Process, path string, argv, envp uint64) linux.Errno {
	room := maxArgumentBytes
	args, errno := loadStrings(p.Memory, argv, &room)
	if errno != 0 {
		return errno
	}
	environ, errno := loadStrings(p.Memory, envp, &room)
	if p.cost.addBytes(maxArgumentBytes - room); errno != 0 {
		return errno
	}
	if len(args) == 0 {
		args = []string{""}
	}
	next, err := target.programs().find(path, args, environ)
	switch {
	case err != nil:
		if err.errno == linux.ENOENT && p.Host.native == nil { // A real machine may well have it.
			p.Host.noteUnsupported(otherPrograms)
		}
		return err.errno
	case next.binary == "" && p.Host.native == nil:
		p.Host.noteUnsupported("running a Linux program on a machine that has no image")
		return linux.ENOSYS
	}
	if threads := target.Threads(); threads != nil { // The one that survives goes first.
		i := slices.Index(threads, p.thread)
		threads[0], threads[i] = threads[i], threads[0]
	}
	target.next = next
	target.End.set(End{Cause: Replaced})
	return 0
}

// loadStrings reads an array of strings that ends in NULL, and takes their size from room.
func loadStrings(m Memory, addr uint64, room *int) (list []string, _ linux.Errno) {
	for ; addr != 0; addr += 8 {
		pointer, errno := load[uint64](m, addr)
		if pointer == 0 {
			return list, errno
		}
		text, errno := m.boundedString(pointer, maxStringBytes)
		if *room -= len(text) + 1 + 8; *room < 0 || errno == linux.ENAMETOOLONG {
			return nil, linux.E2BIG
		} else if errno != 0 {
			return nil, errno
		}
		list = append(list, text)
	}
	return nil, 0
}

// Replace finishes an exec. If the new program is a Go program on wasm it returns its name, and the process has no
// memory until it is given some. Otherwise the process has a Thread. The old program's memory must still be there.
func (p *Process) Replace() (binary string) {
	next, old := p.next, p.native
	p.End, p.next = End{}, nil
	p.endProgram()
	p.waits, p.signals, p.native, p.Memory, p.Channel = waits{}, signalTable{}, nil, Memory{}, Channel{}
	for fd := range p.fds.size() {
		if p.fds.unwatch(fd); p.fds.closesOnExec(fd) {
			closeDescriptor(p, fd)
		}
	}
	p.args, p.environ, p.executable = next.args, next.environ, p.Host.Disk.Path(next.ino)
	p.user.afterExec(p.Host.Disk.Stat(next.ino).Attributes)
	p.Host.Record(trace.Fields{Type: trace.TypeExec, Number: int64(p.pid), Path: next.path, Details: summarize(next.args[1:])})
	if next.binary == "" {
		startNative(p, next, old)
	}
	return next.binary
}

// summarize returns the start of a command line, for the trace.
func summarize(args []string) string {
	const longest = 200
	line := strings.Join(args, " ")
	if len(line) > longest {
		return strings.ToValidUTF8(line[:longest], "") + "..."
	}
	return line
}

// Name returns the last part of the path of the process's program.
func (p *Process) Name() string { return path.Base(p.executable) }
