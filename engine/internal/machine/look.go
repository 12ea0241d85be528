package machine

import (
	"encoding/binary"
	"errors"
	"strings"

	"github.com/seedfall/seedfall/engine/internal/waits"
	"github.com/seedfall/seedfall/engine/internal/wasm"
	"github.com/seedfall/seedfall/engine/plan"
	"github.com/seedfall/seedfall/overlays/abi"
)

const (
	// The first lookStack bytes of the memory that is lent hold a g and its stack. The runtime has the rest.
	lookStack = 64 << 10
	lookSpare = 512 << 10
	// lookFuel, and lookFuelPerByte of its heap, is what a process may spend on being looked at.
	lookFuel        = 16 << 20
	lookFuelPerByte = 4
	// globalG is the global in which Go keeps the running g.
	globalG = 2
)

// Bounds on what a guest can make the host hold.
const (
	maxGoroutines = 1 << 19
	maxWaits      = 1024
	maxFrames     = 32
	maxHolders    = 1 << 18
	maxTexts      = 1 << 16
	longestText   = 400
)

// Look implements Executor. It calls a function of the runtime on memory that is lent for the purpose, and then puts back
// the little else that a call changes. That is far cheaper than working on a copy.
func (c *CPU) Look(all bool) (goroutines []waits.Goroutine, whole bool, err error) {
	in := c.in
	if in.shared.Look == 0 || !all && in.shared.Blocked == 0 {
		return nil, true, nil
	}
	// The queue of objects to scan may take half as much as the heap, and the other tables a seventh. Little is ever touched.
	size := lookStack + lookSpare + in.space.HeapSize()*3/4
	from, giveBack, ok := in.space.Borrow(size)
	if !ok {
		return nil, false, in.space.Err()
	}
	globals, shared := *in.globals, *in.shared

	// The guest resumes at the address just below its stack pointer. Above that come a return address and the arguments.
	frame := []uint64{shared.Look, 0, from + lookStack, from + size, globals[globalG], uint64(uint32(globals[wasm.GlobalSP])), 0}
	if all {
		frame[len(frame)-1] = 1
	}
	bottom := from + lookStack - uint64(8*len(frame))
	for i, word := range frame {
		binary.LittleEndian.PutUint64(in.at(bottom+uint64(8*i), 8), word)
	}
	in.globals[wasm.GlobalSP], in.globals[globalG], in.globals[wasm.GlobalPause] = bottom+8, from, 0
	in.setFuel(lookFuel + lookFuelPerByte*int64(size))

	l := &look{in: in}
	c.look = l
	if _, err = c.enter(true); errors.Is(err, errHalt) {
		err = nil
	}
	c.look, *in.globals, *in.shared = nil, globals, shared
	giveBack()
	return l.goroutines, l.done, errors.Join(err, in.space.Err())
}

// look takes in what the runtime tells during a Look.
type look struct {
	in         *instance
	goroutines []waits.Goroutine
	waits      map[uint64]*waits.Wait
	// newWait is the one whose frames are being told.
	newWait *waits.Wait
	texts   map[uint64]string
	holders int
	done    bool
}

// hostCall serves a CallTell. Any other call means that the runtime has failed, or has run out of fuel.
func (l *look) hostCall(args *[8]uint64) uint64 {
	what, a := args[1], args[2:7]
	if uint32(args[0]) != abi.CallTell || len(l.goroutines) == maxGoroutines {
		panic(errHalt)
	}
	if what == abi.TellGoroutine {
		l.goroutines, l.newWait = append(l.goroutines, waits.Goroutine{
			ID: a[0], Parent: a[1], Since: plan.Duration(a[2]), Leaked: a[3]&abi.Leaked != 0, Test: l.text(a[4]),
		}), nil
		return 0
	}
	if l.done = what == abi.TellDone; l.done || len(l.goroutines) == 0 {
		panic(errHalt)
	}
	switch g := &l.goroutines[len(l.goroutines)-1]; {
	case what == abi.TellWait:
		return l.wait(g, a[0], a[1])
	case what == abi.TellStart && l.newWait != nil:
		l.newWait.Start = l.place(a)
	case what == abi.TellFrame && l.newWait != nil && len(l.newWait.Frames) < maxFrames:
		l.newWait.Frames = append(l.newWait.Frames, l.place(a))
	case what == abi.TellHolder && l.holders < maxHolders:
		l.holders++
		g.Holders = append(g.Holders, waits.Holder{
			Place: l.place(a), ID: a[3] & (1<<32 - 1), Newest: a[3] >> 32, Reader: a[4]&abi.Reader != 0, HandedOver: a[4]&abi.HandedOver != 0,
		})
	}
	return 0
}

// wait returns 1 if the runtime is to tell the frames of the stack with this key.
func (l *look) wait(g *waits.Goroutine, key, reason uint64) uint64 {
	if g.Wait = l.waits[key]; g.Wait != nil {
		return 0
	}
	if g.Wait = (&waits.Wait{Reason: l.text(reason)}); len(l.waits) == maxWaits {
		return 0
	}
	if l.waits == nil {
		l.waits = map[uint64]*waits.Wait{}
	}
	l.waits[key], l.newWait = g.Wait, g.Wait
	return 1
}

func (l *look) place(a []uint64) waits.Place {
	return waits.Place{Function: l.text(a[0]), File: l.text(a[1]), Line: int(uint32(a[2]))}
}

// text returns a string of the guest's, which is packed as its length and its address.
func (l *look) text(packed uint64) string {
	text, known := l.texts[packed]
	if known || packed>>32 == 0 || len(l.texts) == maxTexts {
		return text
	}
	if l.texts == nil {
		l.texts = map[uint64]string{}
	}
	text = strings.ToValidUTF8(string(l.in.at(packed&(1<<32-1), min(packed>>32, longestText))), "")
	l.texts[packed] = text
	return text
}
