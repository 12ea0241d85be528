// The runtime keeps a record of who holds each mutex. The overlay adds the calls to Mutex and RWMutex.

package sync

import "unsafe"

//go:linkname runtime_simLocked
func runtime_simLocked(m unsafe.Pointer, pc uintptr)

//go:linkname runtime_simUnlocking
func runtime_simUnlocking(m unsafe.Pointer)

//go:linkname runtime_simReadLocked
func runtime_simReadLocked(rw unsafe.Pointer, pc uintptr)

//go:linkname runtime_simReadUnlocking
func runtime_simReadUnlocking(rw unsafe.Pointer)
