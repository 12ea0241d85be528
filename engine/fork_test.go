package engine_test

import (
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/seedfall/seedfall/engine"
	"github.com/seedfall/seedfall/engine/internal/wasm"
	"github.com/seedfall/seedfall/engine/plan"
	"github.com/seedfall/seedfall/engine/trace"
	"github.com/seedfall/seedfall/internal/guesttest"
)

// counterScene is a sound store, under timed faults and faults of operations that start and stop.
func counterScene(t testing.TB) *scene {
	s := newScene(t, "forkbugs client")
	f := &s.Faults
	f.CrashPerSec, f.CrashOnIO, f.PartitionPerSec, f.ShortRead, f.TornWrites = 4, 0.02, 2, 0.05, true
	f.RestartDelay = plan.Range{Min: 5 * plan.Millisecond, Max: 20 * plan.Millisecond}
	f.PartitionDuration, f.ClockSkew = f.RestartDelay, plan.Second
	f.After, f.Until = 40*plan.Millisecond, 250*plan.Millisecond
	f.Aim, f.Burst, f.GoroutinePausePerSec, f.GoroutinePauseDuration = 0.3, 0.2, 20, f.RestartDelay
	s.Preempt.Strategy = plan.PreemptPCT
	return s.node("db", "forkbugs serve log")
}

// pause runs a World until a time, and returns a Snapshot of it.
func (s *scene) pause(w *engine.World, at plan.Duration) *engine.Snapshot {
	s.t.Helper()
	defer w.Close()
	if _, err := w.RunUntil(at); err != nil {
		s.t.Fatal(err)
	}
	return w.Snapshot()
}

func TestABranchDrawsEveryChoiceAnew(t *testing.T) {
	s := newScene(t, "forkbugs dice")
	snapshot := s.pause(engine.New(s.setup(1)), 1500*plan.Millisecond)
	choices := func(salt uint32) (lines []string) {
		w := snapshot.Restore(func(e trace.Event) {
			if e.Kind == trace.Log {
				lines = append(lines, e.Text)
			}
		})
		w.Branch(salt)
		s.finish(w)
		return lines
	}
	first, again, other := choices(1), choices(1), choices(2)
	if len(first) != 4 || !slices.Equal(first, again) {
		t.Fatalf("one salt gave %q and then %q", first, again)
	}
	for i := range first {
		if first[i] == other[i] {
			t.Errorf("two salts both gave %q", first[i])
		}
	}
}

func TestBranchesReplayFromTheirSchedules(t *testing.T) {
	s := counterScene(t)
	drawn := 0
	for seed := uint64(1); seed <= 12; seed++ {
		setup := s.setup(seed)
		if seed%2 == 0 {
			setup.Schedule = s.run(seed).Faults
		}
		w := engine.New(setup)
		for i := range plan.Duration(3) {
			w = s.pause(w, 1+i*plan.Duration(seed)*11*plan.Millisecond).Restore(nil)
			w.Branch(uint32(i))
			w.Hurry(1 + 10*int64(i))
		}
		before := len(w.Faults())
		want := s.finish(w)
		got, _ := s.traced(seed, want.Faults)
		same(t, "a branch's schedule", got, want)
		for _, f := range want.Faults[before:] {
			if drawn++; f.At > 2*s.Faults.Until {
				t.Errorf("seed %d: %+v was drawn after faults.until", seed, f)
			}
		}
	}
	if drawn == 0 {
		t.Error("no branch drew a fault")
	}
}

func TestARestoredWorldFollowsAnotherSchedule(t *testing.T) {
	s := counterScene(t)
	for seed := uint64(1); seed <= 4; seed++ {
		faults := s.run(seed).Faults
		for i, dropped := range faults {
			rest := slices.Delete(slices.Clone(faults), i, i+1)
			if dropped.At == 0 {
				continue
			}
			w := s.pause(engine.New(s.setup(seed)), dropped.At).Restore(nil)
			w.Follow(rest)
			want, _ := s.traced(seed, rest)
			same(t, "a fork without one fault", s.finish(w), want)
		}
	}
}

func TestSabotageBreaksASoundStore(t *testing.T) {
	s := counterScene(t)
	s.Faults.StrictDirs, s.Faults.FSModel = true, plan.DirReorder
	s.node("db", "forkbugs serve log").passes(10)
	for _, sabotage := range plan.Sabotages {
		caught := false
		for seed := uint64(1); seed <= 20 && !caught; seed++ {
			setup := s.setup(seed)
			setup.Overrides.Sabotage = sabotage
			caught = strings.Contains(s.finish(engine.New(setup)).Message, "was lost")
		}
		if !caught {
			t.Errorf("%s lost nothing", sabotage)
		}
	}
}

func TestCoverageNamesTheLinesThatRan(t *testing.T) {
	s := counterScene(t)
	setup := s.setup(1)
	setup.Coverage = true
	whole := s.finish(engine.New(setup))
	same(t, "a fork", s.finish(s.pause(engine.New(setup), whole.Time/2).Restore(nil)), whole)

	prepared := guesttest.Prepare(t, "testdata/forkbugs")
	blocks, err := engine.Blocks(prepared)
	if err != nil || len(blocks) != s.guests["forkbugs"].BlockCount() {
		t.Fatalf("got %d blocks and %v", len(blocks), err)
	}
	source, err := os.ReadFile("testdata/forkbugs/stores.go")
	if err != nil {
		t.Fatal(err)
	}
	lines, ran := strings.Split(string(source), "\n"), map[string]bool{}
	for i, block := range blocks {
		if engine.IsStandard(block.Function) {
			t.Fatalf("%+v is covered", block)
		}
		for _, at := range block.Lines {
			if strings.HasSuffix(at.File, "forkbugs/stores.go") {
				line := strings.TrimSpace(lines[at.Number-1])
				ran[line] = ran[line] || whole.Coverage["forkbugs"].Has(i)
			}
		}
	}
	// Only a restarted process reads a record.
	for line, want := range map[string]bool{"value = parse(data[end:])": true, "must(file.Write(part))": false} {
		if got, known := ran[line]; got != want || !known {
			t.Errorf("%q: ran is %v, and has a block is %v", line, got, known)
		}
	}
}

func loadUnmarked(t testing.TB, dir string) *engine.Guest {
	rewritten, err := wasm.Rewrite(guesttest.Link(t, dir), wasm.Options{Unmarked: true})
	if err != nil {
		t.Fatal(err)
	}
	guest, err := engine.LoadGuest(rewritten.Encode(), "")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { _ = guest.Close() })
	return guest
}

func TestMarksChangeNoTrace(t *testing.T) {
	marked, unmarked := counterScene(t), counterScene(t)
	unmarked.guests["forkbugs"] = loadUnmarked(t, "testdata/forkbugs")
	for seed := uint64(1); seed <= 5; seed++ {
		same(t, "without marks", unmarked.run(seed), marked.run(seed))
	}
}
