package std

import (
	"bytes"
	"io/fs"
)

// waitEdits record what goroutines wait for and who holds each mutex. See _src/runtime/seedfall_waits.go.
var waitEdits = []edit{
	{"runtime/runtime2.go", "\n\tstartpc ", "\n\tsimWait simWait; startpc "},
	after("runtime/proc.go", "\nfunc park_m(gp *g) {", " simParking(gp)"),
	after("runtime/proc.go", "\nfunc execute(gp *g, inheritTime bool) {", " simResuming(gp)"),
	after("runtime/proc.go", "\tnewg.goid = pp.goidcache", "; simNewest = uint32(newg.goid); newg.simWait.test = callergp.simWait.test"),
	after("testing/testing.go", "\nfunc tRunner(t *T, fn func(t *T)) {", " runtime_simEnterTest(t.name)"),

	after("sync/mutex.go", "\tisync \"internal/sync\"", `; "internal/runtime/sys"; "unsafe"`),
	after("sync/mutex.go", "\tm.mu.Lock()", "; runtime_simLocked(unsafe.Pointer(m), sys.GetCallerPC())"),
	{"sync/mutex.go", "\treturn m.mu.TryLock()", "\tif !m.mu.TryLock() { return false }; runtime_simLocked(unsafe.Pointer(m), sys.GetCallerPC()); return true"},
	{"sync/mutex.go", "\tm.mu.Unlock()", "\truntime_simUnlocking(unsafe.Pointer(m)); m.mu.Unlock()"},

	after("sync/rwmutex.go", "\t\"internal/race\"", `; "internal/runtime/sys"`),
	// A writer holds rw.w from when it starts to wait for the readers.
	after("sync/rwmutex.go", "\trw.w.Lock()", "; runtime_simLocked(unsafe.Pointer(rw), sys.GetCallerPC())"),
	after("sync/rwmutex.go", "CompareAndSwap(0, -rwmutexMaxReaders) {\n\t\trw.w.Unlock()\n\t\tif race.Enabled {\n\t\t\trace.Enable()\n\t\t}\n\t\treturn false\n\t}",
		"; runtime_simLocked(unsafe.Pointer(rw), sys.GetCallerPC())"),
	after("sync/rwmutex.go", "runtime_SemacquireRWMutexR(&rw.readerSem, false, 0)\n\t}", "; runtime_simReadLocked(unsafe.Pointer(rw), sys.GetCallerPC())"),
	after("sync/rwmutex.go", "if rw.readerCount.CompareAndSwap(c, c+1) {", " runtime_simReadLocked(unsafe.Pointer(rw), sys.GetCallerPC())"),
	after("sync/rwmutex.go", "\nfunc (rw *RWMutex) RUnlock() {", " runtime_simReadUnlocking(unsafe.Pointer(rw))"),

	// These change nothing. They check the offsets that seedfall_look.go relies on.
	after("internal/sync/mutex.go", "type Mutex struct {\n\tstate int32\n\tsema  uint32\n}", ""),
	after("sync/mutex.go", "type Mutex struct {\n\t_ noCopy\n\n\tmu isync.Mutex\n}", ""),
	after("sync/rwmutex.go", "type RWMutex struct {\n\tw           Mutex ", ""),
	after("sync/rwmutex.go", "pending writers\n\twriterSem   uint32 ", ""),
	after("sync/rwmutex.go", "completing readers\n\treaderSem   uint32 ", ""),
	after("sync/rwmutex.go", "completing writers\n\treaderCount atomic.Int32 ", ""),
	after("sync/rwmutex.go", "pending readers\n\treaderWait  atomic.Int32 ", ""),
}

// after is the edit that adds more after anchor.
func after(file, anchor, more string) edit { return edit{file, anchor, anchor + more} }

// enableLeakProfile gives programs the goroutineleak profile, which is an experiment in Go 1.26 and standard afterwards.
func (t *tree) enableLeakProfile() {
	const file = "internal/goexperiment/exp_goroutineleakprofile_off.go"
	if text, err := fs.ReadFile(t.sdk, file); err == nil {
		text = bytes.ReplaceAll(text, []byte("Profile = false"), []byte("Profile = true"))
		t.changed[file] = bytes.ReplaceAll(text, []byte("ProfileInt = 0"), []byte("ProfileInt = 1"))
	}
}
