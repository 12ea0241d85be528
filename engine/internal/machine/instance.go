package machine

import (
	"unsafe"

	"github.com/seedfall/seedfall/engine/internal/intrinsic"
	"github.com/seedfall/seedfall/engine/internal/memory"
	"github.com/seedfall/seedfall/engine/internal/wasm"
	"github.com/seedfall/seedfall/internal/probe"
	"github.com/seedfall/seedfall/overlays/abi"
)

// instance is a guest's code over an address space. It has no state of its own, so it serves process after process.
type instance struct {
	core
	cpu        *CPU
	space      *memory.Space
	shared     *abi.Shared
	intrinsics intrinsic.Unit
	// globals are the guest's while it is not running. In a host call only the fuel and the pause flag are.
	globals *[wasm.Globals]uint64
	// probes is nil unless the guest has them. They mean nothing between runs.
	probes *[wasm.ProbeGlobals]uint64
	hit    probe.Hit
}

// core executes a guest's code.
type core interface {
	// run enters the guest, and passes its host calls to the instance's CPU. It returns once the guest has unwound
	// its stack, or trapped, or the CPU has panicked with errHalt.
	run(resume bool) (trap string, err error)
}

func (in *instance) reserve(options memory.Options) (err error) {
	options.Portable = Portable()
	if in.space, err = memory.NewSpace(options); err == nil {
		in.shared = (*abi.Shared)(unsafe.Pointer(&in.space.Buffer()[abi.SharedAddress]))
	}
	return err
}

// at returns size bytes at an address that the guest chose, or somewhere harmless if it is wild.
func (in *instance) at(addr, size uint64) []byte {
	if b, ok := in.space.Bytes(addr, size); ok {
		return b
	}
	return make([]byte, size)
}

func (in *instance) fuel() int64        { return int64(in.globals[wasm.GlobalFuel]) }
func (in *instance) setFuel(fuel int64) { in.globals[wasm.GlobalFuel] = uint64(fuel) }
