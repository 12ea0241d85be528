package main

import (
	"encoding/binary"
	"io/fs"
	"math/bits"
	"os"
	"strconv"
	"strings"
	"syscall"
	"time"
	"unsafe"
)

const (
	inMaskCreate = 0x10000000
	// inChanges leaves out the events of merely using a file.
	inChanges = syscall.IN_ALL_EVENTS &^ (syscall.IN_OPEN | syscall.IN_ACCESS | syscall.IN_CLOSE)
)

var eventNames = strings.Fields(`access modify attrib close_write close_nowrite open moved_from moved_to create delete
	delete_self move_self - unmount overflow ignored`)

// watcher is an inotify descriptor that does not block.
type watcher struct {
	fd    int
	paths map[int32]string
	// cookies has those of the last events that were read.
	cookies []uint32
}

func newWatcher(mask uint32, paths ...string) *watcher {
	w := &watcher{fd: must(syscall.InotifyInit1(syscall.IN_NONBLOCK)), paths: map[int32]string{}}
	for _, path := range paths {
		w.paths[int32(must(syscall.InotifyAddWatch(w.fd, path, mask)))] = path
	}
	return w
}

// events reads what is queued. Each is its kind, its watch's path, a colon and any name, and a slash for a directory.
func (w *watcher) events() (events []string) {
	b := make([]byte, 1<<20)
	n, err := syscall.Read(w.fd, b)
	if n < 0 {
		wantErr(err, syscall.EAGAIN)
	}
	w.cookies = nil
	for b = b[:max(n, 0)]; len(b) > 0; {
		var e struct {
			Watch              int32
			Mask, Cookie, Size uint32
		}
		b = b[must(binary.Decode(b, binary.NativeEndian, &e)):]
		name := strings.TrimRight(string(b[:e.Size]), "\x00")
		assert(e.Size == 0 || int(e.Size) == len(name)/16*16+16, "a name is padded to 16 bytes")
		if e.Mask&syscall.IN_ISDIR != 0 {
			name += "/"
		}
		events = append(events, eventNames[bits.TrailingZeros32(e.Mask)]+" "+w.paths[e.Watch]+":"+name)
		b, w.cookies = b[e.Size:], append(w.cookies, e.Cookie)
	}
	return events
}

// saw checks the events since it was last called.
func (w *watcher) saw(want string) { equal(strings.Join(w.events(), ", "), want) }

func init() {
	add("inotify/the_life_of_a_file", func() {
		w := newWatcher(syscall.IN_ALL_EVENTS, ".")
		check(os.WriteFile("f", []byte("x"), 0o644))
		w.saw("create .:f, open .:f, modify .:f, close_write .:f")
		holds("f", "x")
		w.saw("open .:f, access .:f, close_nowrite .:f")
		check(os.Mkdir("sixteen_letters_", 0o755))
		namesIn("sixteen_letters_")
		w.saw("create .:sixteen_letters_/, open .:sixteen_letters_/, access .:sixteen_letters_/, close_nowrite .:sixteen_letters_/")
		check(os.Remove("f"))
		check(os.Remove("sixteen_letters_"))
		wantErr(os.Remove("f"), fs.ErrNotExist)
		w.saw("delete .:f, delete .:sixteen_letters_/")
	})
	add("inotify/each_change_reaches_the_directory_and_then_the_file", func() {
		f := fileWith("f", "data")
		w := newWatcher(syscall.IN_ALL_EVENTS&^(syscall.IN_OPEN|syscall.IN_CLOSE), ".", "f")
		both := func(event string, err error) { check(err); w.saw(event + " .:f, " + event + " f:") }
		both("attrib", f.Chmod(0o600))
		both("attrib", os.Chown("f", os.Getuid(), -1))
		both("attrib", os.Chtimes("f", statTime(1), statTime(2)))
		both("modify", os.Chtimes("f", time.Time{}, statTime(2)))
		both("access", os.Chtimes("f", statTime(1), time.Time{}))
		both("modify", os.Truncate("f", 2))
		both("modify", f.Truncate(1))
		both("modify", syscall.Fallocate(fdOf(f), 0, 0, 10))
		both("modify", openError("f", os.O_WRONLY|os.O_TRUNC))
		check(f.Sync())
		check(os.Chown("f", -1, -1))
		w.saw("")
	})
	add("inotify/each_way_to_make_a_name", func() {
		fileWith("f", "")
		w := newWatcher(inChanges, ".", "f")
		check(os.Link("f", "hard"))
		check(os.Symlink("f", "soft"))
		check(syscall.Mkfifo("fifo", 0o600))
		check(syscall.Mknod("plain", 0o600, 0))
		check(syscall.Bind(must(syscall.Socket(syscall.AF_UNIX, syscall.SOCK_STREAM, 0)), &syscall.SockaddrUnix{Name: "socket"}))
		w.saw("attrib f:, create .:hard, create .:soft, create .:fifo, create .:plain, create .:socket")
		equal([]fs.FileMode{modeOf("fifo"), modeOf("plain")}, []fs.FileMode{fs.ModeNamedPipe | 0o600, 0o600})
		wantErr(syscall.Mkfifo("f", 0o600), syscall.EEXIST)
	})
	add("inotify/a_rename_has_a_cookie_and_ends_what_it_replaces", func() {
		makeDirs("a", "b", "a/d")
		check(os.WriteFile("a/new", nil, 0o644))
		check(os.WriteFile("b/old", nil, 0o644))
		w := newWatcher(inChanges, "a", "b", "a/new", "b/old", "a/d")
		check(os.Rename("a/new", "b/old"))
		w.saw("moved_from a:new, moved_to b:old, attrib b/old:, move_self a/new:, delete_self b/old:, ignored b/old:")
		first := w.cookies[0]
		assert(first != 0 && w.cookies[1] == first && w.cookies[3] == 0, "only the two halves share a cookie")
		check(os.Rename("a/d", "b/d"))
		w.saw("moved_from a:d/, moved_to b:d/, move_self a/d:")
		assert(w.cookies[0] != first, "each rename has its own cookie")
	})
	add("inotify/an_open_file_follows_its_own_name", func() {
		makeDirs("a", "b", "c")
		fileWith("a/f", "")
		check(os.Link("a/f", "b/g"))
		f := reopen("b/g", os.O_WRONLY)
		check(os.Rename("b/g", "c/h"))
		check(os.Rename("a/f", "a/e"))
		w := newWatcher(syscall.IN_MODIFY, "a", "b", "c")
		excluding := newWatcher(syscall.IN_MODIFY|syscall.IN_EXCL_UNLINK, "c")
		send(f, "x")
		w.saw("modify c:h")
		excluding.saw("modify c:h")
		check(os.Remove("c/h"))
		send(f, "x")
		w.saw("modify c:h")
		excluding.saw("")
	})
	add("inotify/a_file_is_deleted_once_nothing_keeps_it", func() {
		makeDirs("d", "cwd")
		check(os.WriteFile("closed", nil, 0o644))
		open, mapped := fileWith("d/open", ""), fileWith("mapped", "x")
		b := must(syscall.Mmap(fdOf(mapped), 0, 1, syscall.PROT_READ, syscall.MAP_SHARED))
		closeAll(mapped)
		w := newWatcher(inChanges, "closed", "d", "d/open", "mapped", "cwd")
		for _, name := range []string{"closed", "mapped", "d/open", "d"} {
			check(os.Remove(name))
		}
		w.saw("attrib closed:, delete_self closed:, ignored closed:, attrib mapped:, attrib d/open:, delete d:open")
		closeAll(open)
		w.saw("delete_self d/open:, ignored d/open:, delete_self d:, ignored d:")
		check(syscall.Munmap(b))
		w.saw("delete_self mapped:, ignored mapped:")
		check(os.Chdir("cwd"))
		check(os.Remove("../cwd"))
		w.saw("")
		check(os.Chdir("/"))
		w.saw("delete_self cwd:, ignored cwd:")
	})
	add("inotify/the_flags_of_a_watch", func() {
		f := fileWith("f", "")
		check(os.Symlink("f", "soft"))
		w := newWatcher(syscall.IN_MODIFY, "f")
		watch := func(path string, mask uint32) (int, error) { return syscall.InotifyAddWatch(w.fd, path, mask) }
		touch := func() { send(f, "x"); check(f.Chmod(0o600)) }
		equal(must(watch("soft", syscall.IN_ATTRIB)), 1)
		touch()
		w.saw("attrib f:")
		must(watch("f", syscall.IN_MODIFY|syscall.IN_MASK_ADD))
		touch()
		w.saw("modify f:, attrib f:")
		wantErr(errOf(watch("f", syscall.IN_MODIFY|inMaskCreate)), syscall.EEXIST)
		wantErr(errOf(watch("f", syscall.IN_MODIFY|syscall.IN_ONLYDIR)), syscall.ENOTDIR)
		wantErr(errOf(watch("missing", syscall.IN_MODIFY)), syscall.ENOENT)
		wantErr(errOf(watch("f", 0)), syscall.EINVAL)
		wantErr(errOf(syscall.InotifyAddWatch(fdOf(f), "f", syscall.IN_MODIFY)), syscall.EINVAL)
		must(watch("f", inChanges|syscall.IN_ONESHOT))
		touch()
		w.saw("modify f:, ignored f:")
		wantErr(errOf(syscall.InotifyRmWatch(w.fd, 1)), syscall.EINVAL)
		equal(must(watch("soft", inChanges|syscall.IN_DONT_FOLLOW)), 2)
		touch()
		must(syscall.InotifyRmWatch(w.fd, 2))
		w.saw("ignored :")
	})
	add("inotify/repeats_merge_and_a_full_queue_overflows", func() {
		a, b := fileWith("a", ""), fileWith("b", "")
		w := newWatcher(syscall.IN_MODIFY, ".")
		for _, f := range []*os.File{a, a, b, a} {
			send(f, "x")
		}
		var size int32
		check(errnoError(syscall.Syscall(syscall.SYS_IOCTL, uintptr(w.fd), syscall.TIOCINQ, uintptr(unsafe.Pointer(&size)))))
		equal(size, 3*32)
		wantErr(errOf(syscall.Read(w.fd, make([]byte, 31))), syscall.EINVAL)
		w.saw("modify .:a, modify .:b, modify .:a")

		most := 16384
		if text, err := os.ReadFile("/proc/sys/fs/inotify/max_queued_events"); err == nil && strings.TrimSpace(string(text)) != strconv.Itoa(most) {
			return
		}
		for range most/2 + 5 {
			send(a, "x")
			send(b, "x")
		}
		events := w.events()
		equal(events[most-1:], []string{"modify .:b", "overflow :"})
		send(a, "x")
		w.saw("modify .:a")
	})
	add("inotify/an_event_wakes_every_kind_of_reader", func() {
		for i, wait := range []func(fd int){
			func(fd int) { equal(ppoll(nil, pollIn|pollOut, rawSocket(fd)), []int16{pollIn}) },
			func(fd int) { equal(len(readOnce(os.NewFile(uintptr(fd), "inotify"), 99)), 32) },
			func(fd int) { check(syscall.SetNonblock(fd, false)); equal(len(readOnce(rawSocket(fd), 99)), 32) },
		} {
			w := newWatcher(syscall.IN_CREATE, ".")
			done := meanwhile(func() error { return os.Mkdir(strconv.Itoa(i), 0o755) })
			wait(w.fd)
			done()
		}
	})
}
