package std

import (
	"fmt"
	"maps"
	"slices"
)

// raceAtomics returns the assembly that leads each function of sync/atomic to the runtime's seedfall_race_atomic.go. The
// SDK expects the runtime to define them in a build with the tag race.
func raceAtomics() []byte {
	text := []byte("//go:build race\n\n#include \"textflag.h\"\n")
	jump := func(from, to string) {
		text = fmt.Appendf(text, "\nTEXT ·%s(SB),NOSPLIT,$0\n\tJMP runtime·simAtomic%s(SB)\n", from, to)
	}
	bits := map[string]string{"Int32": "32", "Uint32": "32", "Int64": "64", "Uint64": "64", "Uintptr": "64"}
	for _, operation := range []string{"Load", "Store", "Swap", "Add", "And", "Or", "CompareAndSwap"} {
		for _, kind := range slices.Sorted(maps.Keys(bits)) {
			jump(operation+kind, operation+bits[kind])
		}
	}
	jump("LoadPointer", "LoadPointer")
	return text
}
