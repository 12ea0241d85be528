package engine_test

import (
	"bufio"
	"debug/elf"
	"encoding/binary"
	"fmt"
	"net"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/seedfall/seedfall/engine"
	"github.com/seedfall/seedfall/engine/internal/kernel"
	"github.com/seedfall/seedfall/engine/plan"
	"github.com/seedfall/seedfall/engine/trace"
	"github.com/seedfall/seedfall/internal/guesttest"
	"github.com/seedfall/seedfall/internal/image"
)

func init() { kernel.SpinLimit = time.Second }

func logOf(events []trace.Event) (lines []string) {
	for _, e := range events {
		if e.Kind == trace.Log {
			lines = append(lines, e.Text)
		}
	}
	return lines
}

func TestImageRepeats(t *testing.T) {
	s := newScene(t, "unruly.image chance")
	logs := map[string]bool{}
	for seed := range uint64(4) {
		r, events := s.traced(seed, nil)
		if _, again := s.traced(seed, nil); r.Verdict != engine.Pass || format(again) != format(events) {
			t.Fatalf("%s\nfirst:\n%s\nthen:\n%s", describe(r), format(events), format(again))
		}
		logs[strings.Join(logOf(events), "\n")] = true
	}
	if len(logs) != 4 {
		t.Errorf("four seeds gave %d logs", len(logs))
	}
}

func TestImageSeesNothingOfTheHost(t *testing.T) {
	file := filepath.Join(t.TempDir(), "secret")
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	if err != nil || os.WriteFile(file, nil, 0o644) != nil {
		t.Fatal("no file or no port", err)
	}
	defer func() { _ = listener.Close() }()
	t.Setenv("OF_THE_HOST", "1")
	_, events := newScene(t, fmt.Sprintln("unruly.image look", file, listener.Addr(), os.Getpid())).traced(1, nil)
	if want := []string{"file: true", "port: true", "process: true", "variable: true"}; !slices.Equal(logOf(events), want) {
		t.Error(format(events))
	}
}

func TestImageIsStoppedByTheWatchdog(t *testing.T) {
	for mode, want := range map[string]string{"count": "process 101 (program) has computed for 1s with no system call", "grow": "(limits.memory)"} {
		s := newScene(t, "unruly.image "+mode)
		s.Limits.Memory = 64 << 20
		w := engine.New(s.setup(1))
		if r, err := w.Run(); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v and %v, want an error with %q", mode, r, err, want)
		}
		w.Close()
	}
}

func TestImageThatSpinsForEverIsARunaway(t *testing.T) {
	s := newScene(t, "unruly.image spin")
	s.Limits.Busy = 30 * plan.Millisecond
	if r := s.run(1); r.Verdict != engine.Timeout || !strings.Contains(r.Stack, "(program): runs") {
		t.Error(describe(r))
	}
}

func TestImageCannotForkWithoutEnd(t *testing.T) {
	_, events := newScene(t, "unruly.image fork").traced(1, nil)
	if want := []string{"resource temporarily unavailable after 1000"}; !slices.Equal(logOf(events), want) {
		t.Errorf("got %q", logOf(events))
	}
}

func TestImageUnderFaults(t *testing.T) {
	s := newScene(t, "probe sleep 1s").node("a", "unruly.image family")
	r, events := s.traced(1, []plan.Fault{
		{Kind: plan.ChildKill, Node: "a", At: 100 * plan.Millisecond},
		{Kind: plan.Kill, Node: "a", At: 200 * plan.Millisecond, For: 100 * plan.Millisecond},
		{Kind: plan.Crash, Node: "a", At: 400 * plan.Millisecond, For: 100 * plan.Millisecond},
	})
	if r.Verdict != engine.Pass || !slices.Equal(logOf(events), []string{"child: signal: killed"}) || strings.Count(format(events), "program sleep") != 4 {
		t.Errorf("%s\n%s", describe(r), format(events))
	}
}

func TestImageWorldIsRestoredByRunningItAgain(t *testing.T) {
	s := newScene(t, "unruly.image chance")
	w := engine.New(s.setup(1))
	if r, err := w.RunUntil(200 * plan.Microsecond); r != nil || err != nil {
		t.Fatal("it ended early", r, err)
	}
	w.Branch(7)
	snapshot := w.Snapshot()
	whole, restored := s.finish(w), s.finish(snapshot.Restore(nil))
	if plain := s.run(1); restored.TraceHash != whole.TraceHash || plain.TraceHash == whole.TraceHash {
		t.Errorf("hashes: %v branched, %v restored, %v plain", whole.TraceHash, restored.TraceHash, plain.TraceHash)
	}
}

func TestImageThatCannotStart(t *testing.T) {
	program := guesttest.Image(t, "testdata/unruly").Files[1].Data
	forARM := slices.Clone(program)
	binary.LittleEndian.PutUint16(forARM[18:], uint16(elf.EM_AARCH64))
	for _, c := range []struct {
		data []byte
		want string
	}{
		{forARM, "is built for aarch64, and an image must be for linux/amd64"},
		{program[:100], "/program is cut short"},
		{[]byte("#!/bin/sh\n"), `needs the interpreter "/bin/sh", which is missing`},
	} {
		if _, err := loadProgram(t, c.data); err == nil || !strings.Contains(err.Error(), c.want) {
			t.Errorf("got %v, want %q", err, c.want)
		}
	}
}

func loadProgram(t *testing.T, data []byte) (*engine.Guest, error) {
	return engine.LoadGuest(guesttest.Store(t, &image.Image{
		Config: image.Config{Entrypoint: []string{"/program"}},
		Files:  []image.File{{Path: "/program", Type: image.Regular, Perm: 0o755, Data: data}},
	}), "")
}

// FuzzImageProgram requires that whatever is accepted as a program gets a verdict, or is stopped by the watchdog.
func FuzzImageProgram(f *testing.F) {
	const base, headers, exit = 0x400000, 64 + 56, "\xb8\x3c\x00\x00\x00\x0f\x05"
	size := uint64(headers + len(exit))
	program, _ := binary.Append(nil, binary.LittleEndian, struct {
		elf.Header64
		elf.Prog64
	}{
		elf.Header64{
			Ident: [16]byte{0x7f, 'E', 'L', 'F', byte(elf.ELFCLASS64)}, Type: uint16(elf.ET_EXEC), Machine: uint16(elf.EM_X86_64),
			Entry: base + headers, Phoff: 64, Phentsize: 56, Phnum: 1,
		},
		elf.Prog64{Type: uint32(elf.PT_LOAD), Flags: uint32(elf.PF_R | elf.PF_X), Vaddr: base, Filesz: size, Memsz: size},
	})
	program = append(program, exit...)
	f.Add(program)
	f.Add([]byte("#!/program -x\n"))
	f.Fuzz(func(t *testing.T, data []byte) {
		var r *engine.Result
		guest, err := loadProgram(t, data)
		if err == nil {
			p := plan.Default()
			p.Workload.Binary, p.Limits.Busy = "program", plan.Millisecond
			w := engine.New(engine.Setup{Plan: &p, Guests: map[string]*engine.Guest{"program": guest}})
			defer w.Close()
			if r, err = w.Run(); err != nil && !strings.Contains(err.Error(), "no system call") {
				t.Fatal(err)
			}
		}
		if slices.Equal(data, program) && (err != nil || r.Verdict != engine.Pass) {
			t.Fatal(r, err)
		}
	})
}

func TestImageDoesNotOutliveTheRunner(t *testing.T) {
	const asRunner = "SEEDFALL_TEST_AS_RUNNER"
	if os.Getenv(asRunner) != "" {
		w := engine.New(newScene(t, "unruly.image family").setup(1))
		_, err := w.RunUntil(plan.Second)
		fmt.Println(err)
		time.Sleep(time.Hour)
	}
	runner := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
	runner.Env = append(os.Environ(), asRunner+"=1", "TMPDIR="+t.TempDir())
	output, err := runner.StdoutPipe()
	if err != nil || runner.Start() != nil {
		t.Fatal("the runner does not start", err)
	}
	line, _ := bufio.NewReader(output).ReadString('\n')
	guests := livingProcesses(func(_, parent int) bool { return parent == runner.Process.Pid })
	if _ = runner.Process.Kill(); runner.Wait() == nil || line != "<nil>\n" || len(guests) < 3 {
		t.Fatalf("the runner printed %q, and had the children %v", line, guests)
	}
	for deadline := time.Now().Add(time.Minute); len(guests) > 0; time.Sleep(10 * time.Millisecond) {
		if guests = livingProcesses(func(pid, _ int) bool { return slices.Contains(guests, pid) }); time.Now().After(deadline) {
			t.Fatal("these live on:", guests)
		}
	}
}

func livingProcesses(wanted func(pid, parent int) bool) (pids []int) {
	files, _ := filepath.Glob("/proc/[0-9]*/stat")
	for _, file := range files {
		var pid, parent int
		var name, state string
		text, _ := os.ReadFile(file)
		if _, err := fmt.Sscan(string(text), &pid, &name, &state, &parent); err == nil && state != "Z" && wanted(pid, parent) {
			pids = append(pids, pid)
		}
	}
	return pids
}
