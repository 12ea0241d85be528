package engine_test

import (
	"bufio"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/seedfall/seedfall/engine"
	"github.com/seedfall/seedfall/engine/plan"
	"github.com/seedfall/seedfall/engine/trace"
)

func conformanceCases(t *testing.T, binary string) (names []string) {
	_, events := newScene(t, binary).traced(1, nil)
	for _, e := range events {
		if e.Kind == trace.Log {
			names = append(names, e.Text)
		}
	}
	if len(names) == 0 {
		t.Fatalf("no cases were listed:\n%s", format(events))
	}
	return names
}

func TestConformanceSimulated(t *testing.T) {
	for _, name := range conformanceCases(t, "conformance") {
		t.Run(name, func(t *testing.T) {
			s := newScene(t, "conformance "+name)
			for seed, strategy := range []plan.Strategy{plan.PreemptNone, plan.PreemptRandom, plan.PreemptPCT} {
				s.Preempt.Strategy = strategy
				if r := s.run(uint64(seed)); r.Verdict != engine.Pass {
					t.Fatalf("with preemption %s, %s", strategy, describe(r))
				}
			}
		})
	}
}

func TestConformanceAsAnImage(t *testing.T) {
	for i, name := range conformanceCases(t, "conformance.image") {
		t.Run(name, func(t *testing.T) {
			if r := newScene(t, "conformance.image "+name).run(uint64(i)); r.Verdict != engine.Pass {
				t.Fatal(describe(r))
			}
		})
	}
}

func nativeConformance(t *testing.T) string {
	if runtime.GOOS != "linux" {
		t.Skip("the oracle is Linux")
	}
	program := filepath.Join(t.TempDir(), "conformance")
	if output, err := exec.Command("go", "build", "-o", program, "./testdata/conformance").CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, output)
	}
	return program
}

func TestConformanceNative(t *testing.T) {
	program := nativeConformance(t)
	t.Run("a_kill_splits_a_large_write", func(t *testing.T) { killNativeWriter(t, program) })
	names, err := exec.Command(program).Output()
	if err != nil {
		t.Fatal(err)
	}
	for name := range strings.FieldsSeq(string(names)) {
		t.Run(name, func(t *testing.T) {
			// Some cases give the kernel a moment to act, which a busy machine can miss. A wrong case fails every time.
			for range 3 {
				run := exec.CommandContext(t.Context(), program, name)
				run.Env = append(os.Environ(), "TMPDIR="+t.TempDir())
				output, err := run.CombinedOutput()
				if err == nil {
					return
				}
				t.Logf("%v\n%s", err, output)
			}
			t.Fail()
		})
	}
}

// leftByKill reads a line of the conformance program's writer, and reports whether it found part of a write.
func leftByKill(t *testing.T, line string) (split bool) {
	var left, whole int
	if _, err := fmt.Sscanf(line, "left %d of %d", &left, &whole); err != nil || left == 0 || left == whole {
		return false
	}
	if left%4096 != 0 {
		t.Errorf("a write stopped inside a page: %s", line)
	}
	return true
}

func killNativeWriter(t *testing.T, program string) {
	file, split := filepath.Join(t.TempDir(), "file"), false
	for try := 0; try < 200 && !split; try++ {
		writer := exec.CommandContext(t.Context(), program, "-write-until-killed", file)
		output, err := writer.StdoutPipe()
		if err != nil || writer.Start() != nil {
			t.Fatal("the writer does not start", err)
		}
		for lines := bufio.NewScanner(output); lines.Scan() && lines.Text() != "writing"; {
			split = leftByKill(t, lines.Text())
		}
		time.Sleep(time.Duration(try%10) * 200 * time.Microsecond)
		_ = writer.Process.Kill() // Wait says what became of it.
		if err := writer.Wait(); writer.ProcessState.Exited() {
			t.Fatal(err)
		}
	}
	if !split {
		t.Error("no kill split a write")
	}
}

func TestConformanceOfAKilledWrite(t *testing.T) {
	const command = "conformance -write-until-killed /file"
	s := newScene(t, "probe sleep 1s").node("a", command)
	// until plays faults, and returns the first event that has a prefix.
	until := func(prefix string, schedule ...plan.Fault) (found trace.Event) {
		setup := s.setup(1)
		setup.Schedule, setup.Trace = schedule, func(e trace.Event) {
			if found.Text == "" && strings.HasPrefix(e.Text, prefix) {
				found = e
			}
		}
		w := engine.New(setup)
		defer w.Close()
		for at := plan.Millisecond; found.Text == "" && at < plan.Second; at += plan.Millisecond {
			if _, err := w.RunUntil(at); err != nil {
				t.Fatal(err)
			}
		}
		return found
	}
	began := until("write /file").At
	for _, c := range []struct {
		kind  plan.Kind
		after plan.Duration
		want  string
	}{
		{plan.Kill, 1, "left 4096 of 8388708"},
		{plan.Kill, plan.Millisecond, "left 4001792 of 8388708"},
		{plan.Term, plan.Millisecond, "left 4001792 of 8388708"},
		{plan.Kill, 8388708 / 4, "left 8388708 of 8388708"},
	} {
		if got := until("left", plan.Fault{Kind: c.kind, Node: "a", At: began + c.after, For: plan.Millisecond}).Text; got != c.want {
			t.Errorf("%s, %s into a write: got %q, want %q", c.kind, c.after, got, c.want)
		}
	}
}
