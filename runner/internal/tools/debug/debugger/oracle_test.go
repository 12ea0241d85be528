package debugger_test

import (
	"encoding/binary"
	"fmt"
	"math/rand/v2"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/seedfall/seedfall/engine"
	"github.com/seedfall/seedfall/internal/guesttest"
	"github.com/seedfall/seedfall/internal/probe"
	"github.com/seedfall/seedfall/overlays/debuginfo"
	"github.com/seedfall/seedfall/runner/internal/tools/debug/debugger"
	"github.com/seedfall/seedfall/runner/internal/tools/debug/debugtest"
	"github.com/seedfall/seedfall/runner/internal/tools/debug/inspect"
	"github.com/seedfall/seedfall/runner/internal/tools/debug/symbols"
	"github.com/seedfall/seedfall/runner/internal/tools/debug/value"
)

// randomStops returns the counts of some probes that start a line in packages that have a witness, or would.
func randomStops(d *debugger.Debugger, stops int, wanted func(*symbols.Package) bool) []uint64 {
	var all []uint64
	check(d.Visit(func(p *inspect.Process, hit *probe.Hit, count uint64) {
		if site := p.SiteOf(hit); site.Kind == debuginfo.Line && wanted(site.Function.Package) && !isWitness(site) {
			all = append(all, count)
		}
	}))
	rand.New(rand.NewPCG(1, 2)).Shuffle(len(all), func(i, j int) { all[i], all[j] = all[j], all[i] })
	return slices.Sorted(slices.Values(all[:min(stops, len(all))]))
}

func isWitness(site *symbols.Site) bool { return strings.Contains(site.Function.Name, ".witness[") }

// seen is a value in a form that outlasts a move of the stack. A byte that is not known is -1.
type seen struct {
	bytes []int
	text  string
}

func see(v value.Value, t *symbols.Type, stack inspect.Stack) (s seen) {
	lost, data := v.Lost()
	if data == nil {
		data = must(v.Bytes())
	}
	data = slices.Clone(data)
	t.Pointers(0, func(at int64) {
		if word := binary.LittleEndian.Uint64(data[at:]); stack.Low <= word && word < stack.High {
			binary.LittleEndian.PutUint64(data[at:], word-stack.High)
		}
	})
	s.bytes = slices.Repeat([]int{-1}, len(data))
	eachLeaf(t, 0, func(from, to int64) {
		for i := from; i < to; i++ {
			if lost == nil || !lost[i] {
				s.bytes[i] = int(data[i])
			}
		}
	})
	if t.Kind == reflect.String && !v.Partial() {
		s.text = v.Format(value.Brief)
	}
	return s
}

// eachLeaf visits the bytes of a type that are not padding.
func eachLeaf(t *symbols.Type, at int64, visit func(from, to int64)) {
	for _, f := range t.Fields {
		eachLeaf(f.Type, at+f.Offset, visit)
	}
	for i := range t.Len {
		eachLeaf(t.Elem, at+i*t.Elem.Size, visit)
	}
	if t.Kind != reflect.Struct && t.Kind != reflect.Array {
		visit(at, at+t.Size)
	}
}

func (s seen) agrees(truth seen) bool {
	return (s.text == "" || s.text == truth.text) && slices.EqualFunc(s.bytes, truth.bytes, func(a, b int) bool { return a < 0 || a == b })
}

// compareWithWitnesses checks every frame at some stops, and returns how many values it compared.
func compareWithWitnesses(t *testing.T, d *debugger.Debugger, w *witnesses, stops []uint64) (compared int) {
	type key struct {
		call inspect.Call
		id   int
	}
	type doubt struct {
		key
		count      uint64
		got, truth seen
		place      string
	}
	// The compiler may start a line before the calls of the line above, so a report can come a few probes late.
	const late = 8
	var doubts []doubt
	truths := map[key]seen{}
	check(d.Visit(func(p *inspect.Process, hit *probe.Hit, count uint64) {
		if site := p.SiteOf(hit); site.Kind == debuginfo.Entry && isWitness(site) {
			frame := p.FrameAt(hit, 0)
			args, caller := frame.Variables(), frame.Call
			caller.Depth, caller.Entry = caller.Depth-uint64(site.Function.FrameSize)-8, 0
			k := key{caller, int(must(args[0].Int()))}
			truths[k] = see(args[1].Value, args[1].Type, p.EpochAt(hit).Stack)
			doubts = slices.DeleteFunc(doubts, func(d doubt) bool { return d.key == k && count-d.count <= late && d.got.agrees(truths[k]) })
		}
		if _, chosen := slices.BinarySearch(stops, count); !chosen {
			return
		}
		for _, f := range p.FrameAt(hit, 0).Goroutine.Frames() {
			call := f.Call
			call.Entry = 0
			for _, v := range f.Variables() {
				id := w.find(v.Name, f.File, f.Line)
				truth, reported := truths[key{call, id}]
				if !reported || v.Shadowed || v.Err() != nil || !w.list[id].stable(v.Type.Kind) {
					continue
				}
				compared++
				if got := see(v.Value, v.Type, p.EpochAt(hit).Stack); !got.agrees(truth) && len(doubts) < 100 {
					doubts = append(doubts, doubt{key{call, id}, count, got, truth, fmt.Sprint(v.Name, " at ", f.Place)})
				}
			}
		}
	}))
	for _, d := range doubts {
		t.Errorf("%s, statement %d: got %v, want %v", d.place, d.count, d.got, d.truth)
	}
	return compared
}

// stable reports whether all changes of the variable are reported, if it is of a kind.
func (v *witnessed) stable(kind reflect.Kind) bool {
	return kind == reflect.Pointer || kind == reflect.Interface || !v.called && (!v.storedTo || kind != reflect.Struct && kind != reflect.Array)
}

func TestNoVariableIsWrong(t *testing.T) {
	const path = "github.com/seedfall/seedfall/runner/internal/tools/debug/testdata/optimised"
	dir := guesttest.Workspace(t, ".", path, false) + "/" + path
	w := &witnesses{}
	w.addTo(dir)
	d := debugtest.Build(t, dir).Open(t, engine.Setup{Plan: debugtest.Plan(nil)})
	stops := randomStops(d, 5000, func(p *symbols.Package) bool { return p.Path == "main" })
	if compared := compareWithWitnesses(t, d, w, stops); compared < 5000 || d.Line.Result.Verdict != engine.Pass {
		t.Errorf("only %d values were compared at %d stops: %+v", compared, len(stops), d.Line.Result)
	}
}
