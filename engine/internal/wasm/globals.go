package wasm

import (
	"errors"
	"fmt"
)

// The globals of a guest. All but the last are Go's.
const (
	GlobalSP    = 0
	GlobalPause = 7
	GlobalFuel  = 8
	Globals     = 9
)

// GlobalType returns the type of one of the Globals.
func GlobalType(index int64) ValueType {
	if index == GlobalSP || index == GlobalPause {
		return I32
	}
	return I64
}

// globals returns how many a rewritten module must have.
func (m *module) globals() int64 {
	if declared := m.sections[sectionGlobal]; len(declared) > 0 && declared[0] == Globals+ProbeGlobals {
		return Globals + ProbeGlobals
	}
	return Globals
}

// Probed reports whether the Guest was rewritten with probes.
func (g *Guest) Probed() bool {
	for r := (reader{rest: from(g.Code, uint64(len(header)))}); r.more(); {
		if id, content := r.byte(), r.sized(); id == sectionGlobal {
			m := module{}
			m.sections[id] = content
			return m.globals() > Globals
		}
	}
	return false
}

// checkGlobals checks that the module declares exactly the first count of the Globals. Neither the engine nor package
// native reads their declarations again.
func (m *module) checkGlobals(count int64) error {
	const mutable = 1
	r := reader{rest: m.sections[sectionGlobal]}
	r.expect(byte(count))
	for i := range count {
		t := GlobalType(i)
		r.expect(byte(t), mutable, byte(OpI32Const)+byte(I32-t))
		r.int()
		r.expect(byte(OpEnd))
	}
	if r.err != nil || r.more() {
		return errors.New("its globals are not those of the Go releases that seedfall knows")
	}
	return nil
}

// checkIndices refuses a function that refers to what only the rewriter adds. No compiler would object afterwards,
// and a guest that could set its own fuel would never have to stop.
func checkIndices(f *Function, functions int) error {
	for _, in := range f.Code {
		switch {
		case (in.Op == OpGlobalGet || in.Op == OpGlobalSet) && in.Arg >= GlobalFuel:
			return fmt.Errorf("it uses global %d, which the program does not have", in.Arg)
		case in.Op == OpCall && in.Arg >= int64(functions):
			return fmt.Errorf("it calls function %d, which the program does not have", in.Arg)
		}
	}
	return nil
}
