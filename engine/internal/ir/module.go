package ir

import (
	"fmt"
	"slices"

	"github.com/seedfall/seedfall/engine/internal/wasm"
)

// Each optimises the functions of a guest in order, and passes each to use, which must not keep it. An error from Each itself
// means that the guest is not as Go's compiler would make it.
func Each(listing *wasm.Listing, use func(index int, f *Func) error) (err error) {
	m := &module{listing: listing}
	for depth := range m.callees {
		m.callees[depth] = make([]*callee, listing.Len())
	}
	index := 0
	defer func() {
		switch reason := recover().(type) {
		case nil:
		case refusal:
			err = fmt.Errorf("function %q: %s", listing.Name(index), reason)
		default:
			panic(reason)
		}
	}()
	for index = range listing.Imports() {
		// The host's result has 64 bits, which must never pass for an i32.
		if !slices.Equal(listing.Signature(index).Results, []wasm.ValueType{wasm.I64}) {
			panic(refusal("it is imported with the wrong type"))
		}
	}
	for _, index = range []int{listing.Start, listing.Resume} {
		if s := listing.Signature(index); len(s.Params)+len(s.Results) > 0 {
			panic(refusal("it is an entry point that has arguments or a result"))
		}
	}
	l := &lowerer{listing: listing}
	for index = listing.Imports(); index < listing.Len() && err == nil; index++ {
		m.optimize(l, index, m.decode(index), maxInlineDepth)
		l.sharePanics()
		l.findLive()
		err = use(index, l.Func)
	}
	return err
}

// module is what optimising one function knows of the others.
type module struct {
	listing *wasm.Listing
	// callees is filled in as calls are met. It is indexed by how many levels of calls may be inlined, and then by function.
	callees [maxInlineDepth + 1][]*callee
}

func (m *module) decode(index int) *wasm.Function {
	f, err := m.listing.Body(index)
	if err != nil {
		panic(refusal(err.Error()))
	}
	return f
}

func (m *module) optimize(l *lowerer, index int, f *wasm.Function, depth int) {
	l.lower(index, f)
	m.rewriteCalls(&l.builder, depth)
	l.tidy()
	l.forwardSlots()
	l.findLive()
	l.sinkValues()
}
