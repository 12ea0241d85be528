package debugger_test

import (
	"fmt"
	"hash/crc32"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/seedfall/seedfall/engine"
	"github.com/seedfall/seedfall/engine/plan"
	"github.com/seedfall/seedfall/runner/internal/tools/debug/debugger"
	"github.com/seedfall/seedfall/runner/internal/tools/debug/debugtest"
	"github.com/seedfall/seedfall/runner/internal/tools/debug/symbols"
	"github.com/seedfall/seedfall/runner/internal/tools/debug/value"
)

const cluster = "../testdata/cluster"

func run(setup engine.Setup) *engine.Result {
	w := engine.New(setup)
	defer w.Close()
	return must(w.Run())
}

// state prints the moment, the selected stack with its variables, and a sum of the memory of every process.
func state(d *debugger.Debugger) string {
	var b strings.Builder
	fmt.Fprintln(&b, d.Now(), d.Node())
	frames, _, _ := d.Stack()
	for _, f := range frames {
		fmt.Fprintln(&b, f.Function, f.Place)
		for _, v := range f.Variables() {
			fmt.Fprintln(&b, v.Name, v.Format(value.Brief))
		}
	}
	for _, m := range d.Machines() {
		var sum uint32
		if p, err := d.Process(m.Name); err == nil {
			const page = 1 << 16
			for address, mapped := uint64(0), true; mapped; address += page {
				var data []byte
				data, mapped = p.Memory.Read(address, page)
				sum = crc32.Update(sum, crc32.IEEETable, data)
			}
		}
		fmt.Fprintln(&b, m, sum)
	}
	return b.String()
}

// stormy is the bank under faults and preemption.
func stormy(seed uint64) engine.Setup {
	p := debugtest.Plan([]string{"client"}, "bank")
	p.Preempt.Strategy = "random"
	bank := p.Nodes["bank"]
	bank.Faults.CrashPerSec, bank.Faults.PausePerSec, bank.Faults.GoroutinePausePerSec = 0.3, 1, 3
	p.Nodes["bank"] = bank
	return engine.Setup{Plan: p, Seed: seed}
}

func TestProbesChangeNoTrace(t *testing.T) {
	program := debugtest.Build(t, cluster)
	faults := 0
	for seed := range uint64(30) {
		setup := stormy(seed)
		got := program.Open(t, setup).Line.Result
		setup.Guests = map[string]*engine.Guest{debugtest.Binary: program.Plain}
		if want := run(setup); got.TraceHash != want.TraceHash || got.Time != want.Time {
			t.Errorf("seed %d has the trace hash %s with probes, and %s without", seed, got.TraceHash, want.TraceHash)
		}
		faults += len(got.Faults)
	}
	if faults < 30 {
		t.Errorf("there were only %d faults", faults)
	}
}

func TestForwardAndBackGivesTheSameState(t *testing.T) {
	d := debugtest.Build(t, cluster).Open(t, stormy(3))
	random, walks := rand.New(rand.NewPCG(1, 1)), 0
	for range 30 {
		check(d.GotoProbe(1 + random.Uint64N(d.Line.Whole.Last)))
		var states []string
		for range 1 + random.IntN(8) {
			if d.Step(debugger.Into, debugger.Forward) == nil {
				states = append(states, state(d))
			}
		}
		for i := len(states) - 2; i >= 0; i-- {
			walks++
			if check(d.Step(debugger.Into, debugger.Backward)); state(d) != states[i] {
				t.Fatalf("going forward:\n%s\ncoming back:\n%s", states[i], state(d))
			}
		}
		at := plan.Duration(random.Int64N(int64(d.Line.Result.Time)))
		check(d.GotoTime(at))
		before, selection := state(d), d.Selection()
		check(d.GotoEnd())
		check(d.GotoTime(at))
		if d.Select(selection); state(d) != before {
			t.Fatalf("at %v:\n%s\nand again:\n%s", at, before, state(d))
		}
	}
	if walks < 50 {
		t.Errorf("only %d steps were undone", walks)
	}
}

func TestWazeroStopsInTheSameStates(t *testing.T) {
	program := debugtest.Build(t, cluster)
	other := *program
	other.Probed = must(engine.LoadOptions{Wazero: true}.LoadGuest(program.Rewritten, ""))
	one, two := program.Open(t, stormy(3)), other.Open(t, stormy(3))
	random := rand.New(rand.NewPCG(2, 2))
	for range 30 {
		count := 1 + random.Uint64N(one.Line.Whole.Last)
		check(one.GotoProbe(count))
		if check(two.GotoProbe(count)); state(one) != state(two) {
			t.Fatalf("%s\nand on wazero:\n%s", state(one), state(two))
		}
	}
}

func TestANodeThatIsNotGoGetsAMessage(t *testing.T) {
	program := debugtest.Build(t, cluster)
	setup := engine.Setup{Plan: debugtest.Plan([]string{"client"}, "bank")}
	setup.Plan.Workload.Binary = "client"
	setup.Guests = map[string]*engine.Guest{"client": program.Probed, debugtest.Binary: program.Plain}
	d := must(debugger.Open(t.Context(), setup, map[string]*symbols.Table{"client": program.Table}, &program.Sources))
	defer d.Close()
	check(d.GotoFailure())
	if err := d.SelectNode("bank"); err == nil || !strings.Contains(err.Error(), "bank runs program, which is not a Go program") {
		t.Errorf("got %v", err)
	}
	check(d.Step(debugger.Over, debugger.Backward))
}
