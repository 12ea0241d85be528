package kernel

import (
	"slices"
	"testing"

	"github.com/seedfall/seedfall/engine/internal/disk"
	"github.com/seedfall/seedfall/engine/internal/faults"
	"github.com/seedfall/seedfall/engine/internal/linux"
	"github.com/seedfall/seedfall/engine/internal/memory"
	"github.com/seedfall/seedfall/engine/plan"
)

// fileRig is a machine whose disk takes no time, and on which a test makes a guest's calls.
type fileRig struct {
	*Host
	t     testing.TB
	space *memory.Space
	// free is where the next argument goes in the guest's memory.
	free uint64
}

const fileRigHeap = 1 << 20

func newFileRig(t testing.TB, schedule ...plan.Fault) *fileRig {
	space, err := memory.NewSpace(memory.Options{})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = space.Close() })
	r := &fileRig{t: t, space: space}
	r.reset(schedule)
	return r
}

// reset gives the rig a new machine.
func (r *fileRig) reset(schedule []plan.Fault) {
	names, config := []string{"db"}, &plan.NodeFaults{}
	env := &Env{Names: names, Faults: faults.Follow(schedule, names), Unsupported: map[string]int{}, Listener: deaf{}}
	r.Host = NewHost(env, 0, config, NewDisk(config, plan.GiB, Files{nil, disk.Time(Epoch)}))
	r.boot()
}

func (r *fileRig) boot() {
	if err := r.space.Load(memory.NewImage(nil, fileRigHeap)); err != nil {
		r.t.Fatal(err)
	}
	r.space.SetLimit(uint64(plan.GiB))
	r.Start(r.space, nil, nil)
}

// put copies an argument into the guest, where it stays for a few calls.
func (r *fileRig) put(data []byte) int64 {
	if r.free < 1<<16 || r.free+uint64(len(data)) > fileRigHeap {
		r.free = 1 << 16
	}
	addr := r.free
	r.free += uint64(copy(r.space.Buffer()[addr:], data)+7) &^ 7
	return int64(addr)
}

func (r *fileRig) text(s string) int64 { return r.put([]byte(s + "\x00")) }

// at returns the guest's memory as the guest has it, with no checks.
func (r *fileRig) at(addr, size int64) []byte { return r.space.Buffer()[addr : addr+size] }

// call returns a value or a negated error number.
func (r *fileRig) call(name string, args ...int64) int64 {
	var a Args
	for i, arg := range args {
		a[i] = uint64(arg)
	}
	value, _ := r.Processes[0].Call(uint32(slices.Index(linux.CallNames[:], name)), &a, 1)
	return value
}

func (r *fileRig) must(name string, args ...int64) int64 {
	r.t.Helper()
	value := r.call(name, args...)
	if value < 0 || r.Processes[0].End.Over() {
		r.t.Fatalf("%s: %v, %+v", name, linux.Errno(-value), r.Processes[0].End)
	}
	return value
}

func (r *fileRig) open(path string) int64 {
	return r.must("openat", atCwd, r.text(path), oReadWrite|oCreate, 0o644)
}

func (r *fileRig) write(fd, offset int64, data string) {
	r.must("pwrite64", fd, r.text(data), int64(len(data)), offset)
}

func (r *fileRig) read(fd, offset, size int64) string {
	buffer := r.put(make([]byte, size))
	return string(r.at(buffer, r.must("pread64", fd, buffer, size, offset)))
}

// deaf is a Listener that ignores all.
type deaf struct{}

func (deaf) ReceiveLine(*Process, []byte) {}
func (deaf) ReceiveLog(*Host, string)     {}
