package kernel

import (
	"errors"
	"fmt"
	"hash/crc32"
	"os"
	"slices"
	"strings"
	"testing"

	"golang.org/x/sys/unix"

	"github.com/seedfall/seedfall/engine/internal/linux"
	"github.com/seedfall/seedfall/engine/internal/rng"
)

// comparison makes each call on a simulated disk and in a real directory.
type comparison struct {
	*fileRig
	stream rng.Stream
	root   int
	files  []comparedFile
	log    []string
}

type comparedFile struct {
	real int
	fake int64
	// The file's first pages, if they are mapped.
	realPages, fakePages []byte
	fakeAddr             int64
}

const comparedMappingSize = 5 * 4096

func oneOf[T any](w *comparison, choices ...T) T { return choices[w.stream.Intn(len(choices))] }

// name is a path of plain names. As links hold only these, no path can lead out of the directory.
func (w *comparison) name() string {
	name := oneOf(w, "a", "b", "c", "d")
	for w.stream.Intn(3) == 0 {
		name += oneOf(w, "/a", "/b", "//a")
	}
	return name
}

func (w *comparison) path() string {
	if w.stream.Intn(6) > 0 {
		return w.name()
	}
	return oneOf(w, w.name()+"/", w.name()+"/", w.name()+"/.", w.name()+"/..", w.name()+"/../b", "./"+w.name(), ".", "")
}

func (w *comparison) offset() int64 {
	return oneOf[int64](w, -1, 0, 0, 0, 1, 100, 4095, 4096, 4097, 9000, 16384)
}

// agree compares a real call's result with a simulated one's, and reports whether both succeeded.
func (w *comparison) agree(call string, real int, err error, fake int64) bool {
	w.t.Helper()
	want := int64(real)
	if errno := unix.Errno(0); errors.As(err, &errno) {
		want = -int64(errno)
	}
	w.log = append(w.log, fmt.Sprint(call, " = ", want))
	if want != fake || w.Processes[0].End.Over() {
		w.t.Fatalf("%s\nthe simulated result is %d (%v), %+v", strings.Join(w.log, "\n"), fake, linux.Errno(-fake), w.Processes[0].End)
	}
	return want >= 0
}

func (w *comparison) same(what string, real, fake []byte) {
	w.t.Helper()
	w.agree(what, int(crc32.ChecksumIEEE(real)), nil, int64(crc32.ChecksumIEEE(fake)))
}

// sameStat leaves out what differs between real file systems.
func (w *comparison) sameStat(real *unix.Stat_t, addr int64) {
	fake, _ := load[stat](w.Processes[0].Memory, uint64(addr))
	if w.agree("mode", int(real.Mode&^unix.S_ISGID), nil, int64(fake.Mode)); real.Mode&unix.S_IFMT != unix.S_IFDIR {
		w.agree("size", int(real.Size), nil, fake.Size)
		w.agree("links", int(real.Nlink), nil, int64(fake.Nlink))
	}
}

func (w *comparison) openFile() {
	path, access := w.path(), oneOf(w, oReadOnly, oWriteOnly, oReadWrite, oReadWrite, oReadWrite)
	real, fake := access, access
	for _, flag := range [][3]int{
		{unix.O_CREAT, oCreate, 2}, {unix.O_EXCL, oExclusive, 8}, {unix.O_TRUNC, oTruncate, 8}, {unix.O_APPEND, oAppend, 6},
		{unix.O_NOFOLLOW, oNoFollow, 8}, {unix.O_DIRECTORY, oDirectory, 8}, {unix.O_PATH, oPath, 25},
	} {
		// Kernels before 6.4 differ on O_CREAT with O_DIRECTORY.
		if w.stream.Intn(flag[2]) == 0 && (flag[1] != oDirectory || fake&oCreate == 0) {
			real, fake = real|flag[0], fake|flag[1]
		}
	}
	fd, err := unix.Openat(w.root, path, real, 0o600)
	f := comparedFile{real: fd, fake: w.call("openat", atCwd, w.text(path), int64(fake), 0o600)}
	if w.agree(fmt.Sprintf("open %q %#x as %d", path, fake, f.fake), 0, err, min(f.fake, 0)) {
		w.files = append(w.files, f)
	}
}

func (w *comparison) pathCall() {
	a, b := w.path(), w.path()
	call := oneOf(w, "mkdir", "mkdir", "unlink", "rmdir", "rename", "rename", "link", "symlink", "readlink", "stat", "chmod", "access")
	// Where two paths are both wrong, Linux may complain of a long name later than the simulator does.
	if call != "rename" && w.stream.Intn(50) == 0 {
		a = w.name() + "/" + strings.Repeat("x", 256)
	}
	label := fmt.Sprintf("%s %.20q %q", call, a, b)
	switch call {
	case "mkdir":
		w.agree(label, 0, unix.Mkdirat(w.root, a, 0o700), w.call("mkdirat", atCwd, w.text(a), 0o700))
	case "unlink":
		w.agree(label, 0, unix.Unlinkat(w.root, a, 0), w.call("unlinkat", atCwd, w.text(a), 0))
	case "rmdir":
		w.agree(label, 0, unix.Unlinkat(w.root, a, atRemoveDir), w.call("unlinkat", atCwd, w.text(a), atRemoveDir))
	case "rename":
		mode := oneOf[uint](w, 0, 0, unix.RENAME_NOREPLACE, unix.RENAME_EXCHANGE)
		err, fake := unix.Renameat2(w.root, a, w.root, b, mode), w.call("renameat2", atCwd, w.text(a), atCwd, w.text(b), int64(mode))
		// Kernels differ on which comes first: a slash after a file, or one name being inside the other.
		if fake == -int64(linux.ENOTDIR) && strings.Contains(a+" "+b+" ", "/ ") && (errors.Is(err, unix.EINVAL) || errors.Is(err, unix.ENOTEMPTY)) {
			err = unix.ENOTDIR
		}
		w.agree(fmt.Sprint(label, mode), 0, err, fake)
	case "link":
		flags := oneOf(w, 0, atFollow)
		w.agree(fmt.Sprint(label, flags), 0, unix.Linkat(w.root, a, w.root, b, flags), w.call("linkat", atCwd, w.text(a), atCwd, w.text(b), int64(flags)))
	case "symlink":
		b = w.name() + oneOf(w, "", "", "", "/")
		w.agree(label+" to "+b, 0, unix.Symlinkat(b, w.root, a), w.call("symlinkat", w.text(b), atCwd, w.text(a)))
	case "readlink":
		real, fake := make([]byte, 4), w.put(make([]byte, 4))
		n, err := unix.Readlinkat(w.root, a, real)
		w.agree(label, n, err, w.call("readlinkat", atCwd, w.text(a), fake, 4))
		w.same("target", real, w.at(fake, 4))
	case "stat":
		var real unix.Stat_t
		flags, fake := oneOf(w, 0, atNoFollow), w.put(make([]byte, 128))
		if w.agree(fmt.Sprint(label, flags), 0, unix.Fstatat(w.root, a, &real, flags), w.call("newfstatat", atCwd, w.text(a), fake, int64(flags))) {
			w.sameStat(&real, fake)
		}
	case "chmod":
		mode := oneOf[uint32](w, 0o700, 0o755, 0o1777)
		w.agree(label, 0, unix.Fchmodat(w.root, a, mode, 0), w.call("fchmodat", atCwd, w.text(a), int64(mode)))
	case "access":
		w.agree(label, 0, unix.Faccessat(w.root, a, unix.W_OK, 0), w.call("faccessat", atCwd, w.text(a), unix.W_OK))
	}
}

func (w *comparison) fileCall() {
	i := w.stream.Intn(len(w.files))
	f, other := &w.files[i], oneOf(w, w.files...)
	var info unix.Stat_t
	fakeInfo := w.put(make([]byte, 128))
	w.agree("fstat", 0, unix.Fstat(f.real, &info), w.call("fstat", f.fake, fakeInfo))
	w.sameStat(&info, fakeInfo)
	regular := info.Mode&unix.S_IFMT == unix.S_IFREG

	offset, size := w.offset(), oneOf[int64](w, 0, 1, 10, 4096, 5000)
	data := make([]byte, size)
	w.stream.Fill(data)
	buffer := w.put(data)
	call := oneOf(w, "read", "write", "write", "pread", "pwrite", "pwrite", "seek", "truncate", "fallocate", "list", "copy",
		"flock", "lock", "lock", "map", "map", "map", "close")
	label := fmt.Sprintf("%s %d, %d at %d", call, f.fake, size, offset)
	switch {
	case call == "read" && regular:
		n, err := unix.Read(f.real, data)
		w.agree(label, n, err, w.call("read", f.fake, buffer, size))
	case call == "pread":
		n, err := unix.Pread(f.real, data, offset)
		w.agree(label, n, err, w.call("pread64", f.fake, buffer, size, offset))
	case call == "write":
		n, err := unix.Write(f.real, data)
		w.agree(label, n, err, w.call("write", f.fake, buffer, size))
	case call == "pwrite":
		n, err := unix.Pwrite(f.real, data, offset)
		w.agree(label, n, err, w.call("pwrite64", f.fake, buffer, size, offset))
	case call == "seek" && regular:
		whence := w.stream.Intn(3)
		n, err := unix.Seek(f.real, offset, whence)
		w.agree(fmt.Sprint(label, " from ", whence), int(n), err, w.call("lseek", f.fake, offset, int64(whence)))
	case call == "truncate":
		w.agree(label, 0, unix.Ftruncate(f.real, offset), w.call("ftruncate", f.fake, offset))
	case call == "fallocate":
		mode := oneOf[uint32](w, 0, unix.FALLOC_FL_KEEP_SIZE, unix.FALLOC_FL_KEEP_SIZE|unix.FALLOC_FL_PUNCH_HOLE, unix.FALLOC_FL_ZERO_RANGE)
		if err := unix.Fallocate(f.real, mode, offset, size); !errors.Is(err, unix.EOPNOTSUPP) {
			w.agree(fmt.Sprint(label, " mode ", mode), 0, err, w.call("fallocate", f.fake, int64(mode), offset, size))
		}
	case call == "copy" && regular:
		n, err := unix.CopyFileRange(f.real, nil, other.real, nil, int(size), 0)
		w.agree(fmt.Sprint(label, " to ", other.fake), n, err, w.call("copy_file_range", f.fake, 0, other.fake, 0, size, 0))
	case call == "list":
		w.list(f)
	case call == "flock":
		how := oneOf(w, unix.LOCK_SH, unix.LOCK_EX, unix.LOCK_UN) | unix.LOCK_NB
		w.agree(fmt.Sprint(label, " how ", how), 0, unix.Flock(f.real, how), w.call("flock", f.fake, int64(how)))
	case call == "lock" && regular:
		w.lock(f, offset, oneOf(w, size, size, -size))
	case call == "map":
		w.useMapping(f, info, data, max(offset, 0))
	case call == "close":
		w.closeFile(i)
	}
	w.same("data", data, w.at(buffer, size))
}

func (w *comparison) list(f *comparedFile) {
	names := func(entries []byte) []byte {
		_, _, names := unix.ParseDirent(entries, -1, nil)
		slices.Sort(names)
		return []byte(strings.Join(names, " "))
	}
	if info, _ := w.Processes[0].fds.entries[f.fake].open.file.(*diskFile); w.Disk.Type(info.ino)&unix.S_IFDIR != 0 {
		_, err := unix.Seek(f.real, 0, 0)
		w.agree("rewind", 0, err, w.call("lseek", f.fake, 0, 0))
	}
	real, fake := make([]byte, 4096), w.put(make([]byte, 4096))
	n, err := unix.Getdents(f.real, real)
	if w.agree(fmt.Sprint("getdents ", f.fake), n, err, w.call("getdents64", f.fake, fake, 4096)) {
		w.same("names", names(real[:n]), names(w.at(fake, int64(n))))
	}
}

func (w *comparison) lock(f *comparedFile, start, length int64) {
	command := oneOf(w, unix.F_SETLK, unix.F_GETLK, unix.F_OFD_SETLK, unix.F_OFD_SETLK, unix.F_OFD_GETLK)
	real := unix.Flock_t{Type: int16(w.stream.Intn(3)), Whence: int16(w.stream.Intn(3)), Start: start, Len: length}
	if command == unix.F_OFD_GETLK {
		real.Type %= unix.F_UNLCK // which newer kernels give a meaning
	}
	label := fmt.Sprintf("fcntl %d %d %+v", f.fake, command, real)
	fake := w.put(bytesOf(&flockStruct{Kind: lockKind(real.Type), Whence: real.Whence, Start: start, Length: length}))
	if w.agree(label, 0, unix.FcntlFlock(uintptr(f.real), command, &real), w.call("fcntl", f.fake, int64(command), fake)) {
		// Which of several obstacles is reported is not specified.
		w.agree("free", int(real.Type/unix.F_UNLCK), nil, int64(w.at(fake, 1)[0]/unix.F_UNLCK))
	}
}

// useMapping maps a file that is not mapped yet, or stores into its mapping and reads it.
func (w *comparison) useMapping(f *comparedFile, info unix.Stat_t, data []byte, offset int64) {
	const prot = unix.PROT_READ | unix.PROT_WRITE
	if f.realPages != nil {
		size := min(info.Size, comparedMappingSize)
		w.log = append(w.log, fmt.Sprintf("store through %d, %d at %d", f.fake, len(data), offset))
		copy(f.realPages[min(offset, size):size], data)
		copy(f.fakePages[min(offset, size):size], data)
		w.same("mapping", f.realPages[:size], f.fakePages[:size])
	} else if w.Processes[0].mappings.perFile[w.Processes[0].fds.entries[f.fake].open.file.(*diskFile).ino] == 0 {
		var err error
		f.realPages, err = unix.Mmap(f.real, 0, comparedMappingSize, prot, unix.MAP_SHARED)
		if f.fakeAddr = w.call("mmap", 0, comparedMappingSize, prot, mapShared, f.fake, 0); w.agree(fmt.Sprint("mmap ", f.fake), 0, err, min(f.fakeAddr, 0)) {
			f.fakePages = w.at(f.fakeAddr, comparedMappingSize)
		}
	}
}

func (w *comparison) closeFile(i int) {
	f := w.files[i]
	if f.realPages != nil {
		w.agree("munmap", 0, unix.Munmap(f.realPages), w.call("munmap", f.fakeAddr, comparedMappingSize))
	}
	w.agree(fmt.Sprint("close ", f.fake), 0, unix.Close(f.real), w.call("close", f.fake))
	w.files = slices.Delete(w.files, i, i+1)
}

func TestFileCallsAgreeWithLinux(t *testing.T) {
	rig := newFileRig(t)
	for seed := range uint64(120) {
		dir := fmt.Sprint(t.TempDir(), "/root")
		if err := os.Mkdir(dir, 0o700); err != nil {
			t.Fatal(err)
		}
		root, err := unix.Open(dir, unix.O_DIRECTORY, 0)
		if err != nil {
			t.Fatal(err)
		}
		rig.reset(nil)
		rig.must("chdir", rig.text("/root"))
		w := &comparison{fileRig: rig, stream: rng.New(seed), root: root, log: []string{fmt.Sprint("seed ", seed)}}
		for range 400 {
			switch n := w.stream.Intn(10); {
			case n < 2 && len(w.files) < 8:
				w.openFile()
			case n < 2+int(seed%6) || len(w.files) == 0:
				w.pathCall()
			default:
				w.fileCall()
			}
		}
		for len(w.files) > 0 {
			w.closeFile(0)
		}
		if err := unix.Close(root); err != nil {
			t.Fatal(err)
		}
	}
}
