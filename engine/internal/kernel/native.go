package kernel

import (
	"fmt"
	"path"

	"github.com/seedfall/seedfall/engine/internal/amd64"
	"github.com/seedfall/seedfall/engine/internal/disk"
	"github.com/seedfall/seedfall/engine/internal/linux"
)

// A native program is one for linux/amd64, whose threads run on an amd64.Platform. It shares all that it can with Go
// programs on wasm, and this file has the rest of its state. Its memory cannot be copied, and so neither is any of this.

// nativeHost is what a machine with an image has besides.
type nativeHost struct {
	image    *Image
	platform amd64.Platform
	remote   remoteMemory
	vdso     vdso

	// objects are those that have not been freed, by id. files has those that stand for a file.
	objects    map[uint64]*memoryObject
	lastObject uint64
	files      map[disk.Ino]*memoryObject
	segments   []*segment

	futexes   futexTable
	interests interestTable
	timers    timerTable
}

// nativeProcess is what a process with a native program has besides.
type nativeProcess struct {
	// threads are those that have not ended, oldest first. There is at least one.
	threads []*Thread
	space   *addressSpace

	actions [maxSignals + 1]sigaction
	// pending has the signals that every thread blocks, and signalKeys the keys of the signalfds that it may have.
	pending    signalQueue
	signalKeys []waitKey
	// alarm is ITIMER_REAL, and timers are those of timer_create, by id. Either may have nil.
	alarm  *timer
	timers []*timer
}

// UseImage lets the machine run native programs. Its disk must be one of the Image's. Close must follow.
func (h *Host) UseImage(m *Image, platform amd64.Platform) {
	h.native = &nativeHost{
		image: m, platform: platform, objects: map[uint64]*memoryObject{}, files: map[disk.Ino]*memoryObject{},
		futexes: futexTable{}, interests: interestTable{},
	}
}

// Close gives back the memory that the machine's native programs share.
func (h *Host) Close() {
	if h.native != nil {
		for _, o := range h.native.objects {
			h.native.free(o)
		}
	}
}

// StartImage makes the Process of a command in the machine's image, which has one Thread. If the disk no longer has what
// the command needs, the process prints that and is over at once, as a shell's child would be.
func (h *Host) StartImage(args, environ []string) *Process {
	config := &h.native.image.config
	p := h.Start(nil, args, environ)
	p.user = imageUser(config)
	if ino, errno := h.Disk.Lookup(disk.Root, config.WorkDir, true); errno == 0 {
		p.workDir.change(h.Disk, ino)
	}
	next, err := p.programs().search(args, environ)
	if err == nil && next.binary != "" {
		err = &execError{linux.ENOEXEC, next.path, "is not part of the image"}
	}
	if err != nil {
		const notFound = 127
		p.Console.print(h, &p.cost, stderr, []byte(err.Error()+"\n"))
		p.End.set(End{Cause: Exited, Code: notFound})
		return p
	}
	p.args, p.executable = next.args, h.Disk.Path(next.ino)
	startNative(p, next, nil)
	return p
}

// startNative gives a program to a process that has none. old is what it had before an exec, or nil.
func startNative(p *Process, next *program, old *nativeProcess) {
	n := &nativeProcess{space: &addressSpace{users: 1}}
	t := &Thread{process: p, id: p.pid, name: threadName(path.Base(next.path)), task: p.Host.native.platform.NewTask()}
	if old != nil {
		caller := old.threads[0]
		n.pending, n.signalKeys, n.alarm = old.pending, old.signalKeys, old.alarm
		t.mask, t.pending = caller.mask, caller.pending
		for signal, action := range old.actions {
			if action.Handler == handlerIgnore {
				n.actions[signal].Handler = handlerIgnore
			}
		}
	}
	n.threads, p.native = []*Thread{t}, n
	loadProgram(t, next)
}

// endThreads is the part of endProgram that is for a native program.
func endThreads(p *Process) {
	n := p.native
	for _, t := range n.threads {
		t.end(n.space.users > 1)
	}
	if n.space.users--; n.space.users == 0 {
		for _, r := range n.space.regions {
			r.object.release(p)
		}
	}
	for _, t := range n.timers {
		p.Host.native.timers.stop(t)
	}
	if p.End.Over() { // The alarm outlasts an exec.
		p.Host.native.timers.stop(n.alarm)
	}
	if parent := p.Host.process(p.family.parent); parent != nil && p.family.vforker != 0 {
		parent.waits.resume(uint32(p.family.vforker), int64(p.pid))
	}
	p.family.vforker = 0
}

// Threads returns those of a native program, oldest first, or nil.
func (p *Process) Threads() []*Thread {
	if p.native == nil {
		return nil
	}
	return p.native.threads
}

// ReportThreads puts a list of the machine's native threads in the place of a dump of goroutines.
func (p *Process) ReportThreads() {
	var b []byte
	for _, other := range p.Host.Processes {
		for _, t := range other.Threads() {
			b = fmt.Appendf(b, "%v: %s\n", t, t.activity())
		}
	}
	p.Console.report = b
}
