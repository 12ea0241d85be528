//go:build race

// What a runtime with the race detector offers to programs, and to package internal/race.

package runtime

import "unsafe"

//go:nosplit
func RaceRead(addr unsafe.Pointer) { raceread(uintptr(addr)) }

//go:linkname simRaceRead internal/race.Read
//go:nosplit
func simRaceRead(addr unsafe.Pointer) { raceread(uintptr(addr)) }

//go:nosplit
func RaceWrite(addr unsafe.Pointer) { racewrite(uintptr(addr)) }

//go:linkname simRaceWrite internal/race.Write
//go:nosplit
func simRaceWrite(addr unsafe.Pointer) { racewrite(uintptr(addr)) }

//go:nosplit
func RaceReadRange(addr unsafe.Pointer, size int) { racereadrange(uintptr(addr), uintptr(size)) }

//go:linkname simRaceReadRange internal/race.ReadRange
//go:nosplit
func simRaceReadRange(addr unsafe.Pointer, size int) { racereadrange(uintptr(addr), uintptr(size)) }

//go:nosplit
func RaceWriteRange(addr unsafe.Pointer, size int) { racewriterange(uintptr(addr), uintptr(size)) }

//go:linkname simRaceWriteRange internal/race.WriteRange
//go:nosplit
func simRaceWriteRange(addr unsafe.Pointer, size int) { racewriterange(uintptr(addr), uintptr(size)) }

//go:nosplit
func RaceAcquire(addr unsafe.Pointer) { raceacquire(addr) }

//go:linkname simRaceAcquire internal/race.Acquire
//go:nosplit
func simRaceAcquire(addr unsafe.Pointer) { raceacquire(addr) }

//go:nosplit
func RaceRelease(addr unsafe.Pointer) { racerelease(addr) }

//go:linkname simRaceRelease internal/race.Release
//go:nosplit
func simRaceRelease(addr unsafe.Pointer) { racerelease(addr) }

//go:nosplit
func RaceReleaseMerge(addr unsafe.Pointer) { racereleasemerge(addr) }

//go:linkname simRaceReleaseMerge internal/race.ReleaseMerge
//go:nosplit
func simRaceReleaseMerge(addr unsafe.Pointer) { racereleasemerge(addr) }

//go:nosplit
func RaceDisable() { getg().raceignore++ }

//go:linkname simRaceDisable internal/race.Disable
//go:nosplit
func simRaceDisable() { getg().raceignore++ }

//go:nosplit
func RaceEnable() { getg().raceignore-- }

//go:linkname simRaceEnable internal/race.Enable
//go:nosplit
func simRaceEnable() { getg().raceignore-- }

// RaceErrors is always 0, since the engine reports races when the run ends.
//
//go:nosplit
func RaceErrors() int { return 0 }

//go:linkname simRaceErrors internal/race.Errors
//go:nosplit
func simRaceErrors() int { return 0 }

//go:linkname simRaceReadPC internal/race.ReadPC
//go:nosplit
func simRaceReadPC(addr unsafe.Pointer, _, _ uintptr) { raceread(uintptr(addr)) }

//go:linkname simRaceReadObjectPC internal/race.ReadObjectPC
//go:nosplit
func simRaceReadObjectPC(t *_type, addr unsafe.Pointer, _, _ uintptr) {
	raceReadObjectPC(t, addr, 0, 0)
}

//go:linkname simRaceWritePC internal/race.WritePC
//go:nosplit
func simRaceWritePC(addr unsafe.Pointer, _, _ uintptr) { racewrite(uintptr(addr)) }

//go:linkname simRaceWriteObjectPC internal/race.WriteObjectPC
//go:nosplit
func simRaceWriteObjectPC(t *_type, addr unsafe.Pointer, _, _ uintptr) {
	raceWriteObjectPC(t, addr, 0, 0)
}
