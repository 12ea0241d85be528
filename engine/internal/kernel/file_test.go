package kernel

import (
	"math"
	"strings"
	"testing"

	"github.com/seedfall/seedfall/engine/internal/disk"
	"github.com/seedfall/seedfall/engine/internal/linux"
	"github.com/seedfall/seedfall/engine/internal/rng"
	"github.com/seedfall/seedfall/engine/plan"
)

func TestAFailedSyncIsReportedOnceToEachOpenFile(t *testing.T) {
	r := newFileRig(t, plan.Fault{Kind: plan.FsyncEIO, Node: "db", Op: 1})
	first, second := r.open("/f"), r.open("/f")
	r.write(first, 0, "data")
	const eio = -int64(linux.EIO)
	got := [...]int64{r.call("fsync", first), r.call("fsync", first), r.call("fsync", r.open("/f")), r.call("fsync", second), r.call("fsync", second)}
	if want := [...]int64{eio, 0, 0, eio, 0}; got != want || !r.Processes[0].SawIOError {
		t.Errorf("got %v, want %v", got, want)
	}
}

func TestOnlyAnInjectedENOSPCExcusesAnExit(t *testing.T) {
	r := newFileRig(t)
	fd := r.open("/f")
	if r.call("fallocate", fd, 0, 0, 2<<30) != -int64(linux.ENOSPC) || r.Processes[0].SawIOError {
		t.Error("a disk that is too small is no fault")
	}
	if r.Disk.Fill(); r.call("write", fd, r.text("x"), 1) != -int64(linux.ENOSPC) || !r.Processes[0].SawIOError {
		t.Error("a filled disk is one")
	}
}

func TestAKillDuringASyncMakesNothingDurableAndHoldsNothing(t *testing.T) {
	r := newFileRig(t)
	free := r.Disk.Usage()
	fd := r.open("/f")
	r.write(fd, 0, "old")
	r.must("fsync", fd)
	r.write(fd, 0, "new")
	r.Config.FsyncLatency = plan.Range{Min: plan.Second, Max: plan.Second}
	r.call("fsync", fd)
	r.Processes[0].Reap()
	if got := r.afterPowerLosses("/f", 3); got != "map[new old]" {
		t.Errorf("a power loss leaves %s", got)
	}
	r.boot()
	if r.must("unlinkat", atCwd, r.text("/f"), 0); r.Disk.Usage() != free {
		t.Errorf("the disk has %+v, want %+v", r.Disk.Usage(), free)
	}
}

func TestDisksShareTheirFirstFilesSafely(t *testing.T) {
	data := []byte(strings.Repeat("x", 5000))
	r := newFileRig(t)
	r.Processes[0].Reap()
	r.Disk = NewDisk(r.Config, plan.GiB, Files{map[string][]byte{"/a/b/f": data}, disk.Time(Epoch)})
	r.boot()
	fd := r.open("/a/b/f")
	r.write(fd, 1, "y")
	r.write(fd, 5000, "z")
	if got := r.read(fd, 0, 3) + r.read(fd, 4999, 9); got != "xyxxz" || strings.Trim(string(data), "x") != "" {
		t.Errorf("the file has %q, and its source %.3q", got, data)
	}
	if _, errno := NewDisk(r.Config, plan.GiB, Files{nil, disk.Time(Epoch)}).Lookup(disk.Root, "/a", true); errno != linux.ENOENT {
		t.Error("a new disk has another's files")
	}
}

// TestWildFileCalls passes nonsense that is likely to get past the first checks. Nothing may panic or leak.
func TestWildFileCalls(t *testing.T) {
	calls := strings.Fields(`openat openat close read write readv writev pread64 pwrite64 preadv pwritev lseek fstat newfstatat statx
		getdents64 mkdirat unlinkat renameat2 linkat symlinkat readlinkat fchmod fchmodat2 fchown fchownat utimensat faccessat2
		truncate ftruncate fallocate fsync sync syncfs sync_file_range fadvise64 flock fcntl statfs getcwd chdir fchdir dup3
		sendfile copy_file_range mmap mmap munmap munmap mremap mremap mprotect madvise msync mincore
		mknodat inotify_add_watch inotify_rm_watch ppoll pselect6 setrlimit`)
	r := newFileRig(t)
	for seed := range uint64(500) {
		stream := rng.New(seed)
		r.reset(nil)
		r.Processes[0].Reap()
		r.Disk = NewDisk(r.Config, plan.MiB, Files{nil, disk.Time(Epoch)})
		r.boot()
		fd := r.open("/f")
		r.write(fd, 9000, "data")
		if seed%2 == 0 {
			r.watcher(inAllEvents, "/", "/f")
		}
		values := []int64{0, 0, 0, 1, 1, 2, 3, 3, 3, 4, 4, 5, 6, 0x11, 0x22, 0x42, 37, 4096, 4096, 8192, 1 << 20, 10 << 30, 1 << 44,
			atCwd, atCwd, -1, -4096, math.MaxInt64, math.MaxInt64 - 4095, math.MinInt64, oUnnamed | oDirectory | oReadWrite, oPath, atEmptyPath}
		for _, addr := range []int64{r.mapFile(fd, 16384, protWrite), r.mapFile(r.open("/g"), 10<<30, 0), r.must("mmap", 0, 1<<20, protWrite, 0x22)} {
			values = append(values, addr, addr, addr+4096, addr+8192)
		}
		for range 500 {
			args := make([]int64, 6)
			for i := range args {
				if args[i] = values[stream.Intn(len(values))]; stream.Intn(5) == 0 {
					args[i] = r.text([]string{"", "f", "d", "d/e", "..", "/", "/dev/zero"}[stream.Intn(7)])
				}
			}
			name := calls[stream.Intn(len(calls))]
			if value := r.call(name, args...); value > 1<<20 && (name == "mmap" || name == "mremap") {
				values = append(values, value)
			}
			if r.Processes[0].End.Over() {
				break
			}
		}
		r.Processes[0].Reap()
		u := r.Disk.Usage()
		r.Disk.EndSync(r.Disk.BeginSyncAll(), 0)
		if r.LosePower(&plan.Fault{}); r.Disk.Usage().FreeFiles != u.FreeFiles {
			t.Fatalf("seed %d: a dead process held inodes: %+v, and after a reboot %+v", seed, u, r.Disk.Usage())
		}
	}
}

func BenchmarkNewDisk(b *testing.B) {
	files := map[string][]byte{"/data/model": make([]byte, 1<<20)}
	for _, name := range []string{"hosts", "hostname", "nsswitch.conf", "passwd", "group"} {
		files["/etc/"+name] = []byte(name)
	}
	for b.Loop() {
		NewDisk(&plan.NodeFaults{}, plan.GiB, Files{files, disk.Time(Epoch)})
	}
}
