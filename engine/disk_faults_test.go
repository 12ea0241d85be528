package engine_test

import (
	"fmt"
	"regexp"
	"strings"
	"testing"

	"github.com/seedfall/seedfall/engine"
	"github.com/seedfall/seedfall/engine/plan"
)

// diskBug is a bug of a store in testdata/diskbugs, and the one fault that it needs.
type diskBug struct {
	name        string
	store, flaw string
	valueSize   int
	// background is what the buggy store survives, and fault what it then does not.
	background, fault func(*scene)
	// struck is a kind of fault that the fixed version must have met.
	struck  plan.Kind
	failure string
}

func powerLosses(s *scene) { s.Faults.CrashPerSec = 5 }

// mirrorUnderAdministration power-cycles, reconfigures and restarts the mirror, and at the end audits it.
func mirrorUnderAdministration(s *scene) {
	s.Faults.CrashPerSec, s.Faults.CrashOnIO, s.Faults.TornWrites = 1, 0.005, true
	s.Finally = s.program("diskbugs audit")
	s.Admin = []plan.Action{
		{At: 30 * plan.Millisecond, Do: plan.DoSignal, Nodes: []string{"db"}, Signal: "SIGHUP"},
		{At: 80 * plan.Millisecond, Do: plan.DoRestart, Nodes: []string{"db"}},
		{At: 180 * plan.Millisecond, Do: plan.DoSignal, Nodes: []string{"db"}, Signal: "SIGHUP"},
	}
}

func scribbles(s *scene) {
	s.Faults.ScribblePerSec = 15
	s.Redundant = []plan.Redundancy{{Block: 512, Copies: []plan.Copy{{Node: "db", Path: "/root/left"}, {Node: "db", Path: "/root/right"}}}}
}

var diskBugs = []diskBug{
	{"crash", "files", "skips-fsync", 100, func(s *scene) { s.Faults.KillPerSec = 5 }, powerLosses, plan.Crash, "was lost"},
	{"crash_on_io", "files", "removes-first", 100, nil, func(s *scene) { s.Faults.CrashOnIO = 0.02 }, plan.CrashOnIO, "was lost"},
	{"torn_writes", "files", "overwrites", 5000, powerLosses, func(s *scene) { s.Faults.TornWrites = true }, plan.Crash, "garbage"},
	{"strict_dirs", "log", "skips-directory", 100, powerLosses, func(s *scene) { s.Faults.StrictDirs = true }, plan.Crash, "was lost"},
	{"fsync_eio", "files", "retries-fsync", 100, powerLosses, func(s *scene) { s.Faults.FsyncEIO = 0.2 }, plan.FsyncEIO, "garbage"},
	{"read_eio", "files", "takes-error-for-absence", 100, nil, func(s *scene) { s.Faults.ReadEIO = 0.1 }, plan.ReadEIO, "was lost"},
	{"write_eio", "files", "ignores-error", 100, nil, func(s *scene) { s.Faults.WriteEIO = 0.1 }, plan.WriteEIO, "was lost"},
	{"short_write", "files", "ignores-count", 100, nil, func(s *scene) { s.Faults.ShortWrite = 0.1 }, plan.ShortWrite, "garbage"},
	{"disk_full", "files", "truncates-first", 100, nil, func(s *scene) { s.Faults.DiskFullPerSec = 10 }, plan.DiskFull, "was lost"},
	{"bit_rot", "slots", "checks-nothing", 4000, nil, func(s *scene) { s.Faults.BitRotPerSec = 20 }, plan.BitRot, "garbage"},
	{"lost_write", "slots", "trusts-any-sound-block", 100, nil, func(s *scene) { s.Faults.LostWrite = 0.1 }, plan.LostWrite, "was lost"},
	{
		"misdirected_write", "slots", "trusts-any-sound-block", 100, nil,
		func(s *scene) { s.Faults.MisdirectedWrite = 0.1 }, plan.MisdirectedWrite, "",
	},
	{
		"slow_fsync", "log", "measures-after-fsync", 100,
		func(s *scene) { s.Faults.CrashPerSec, s.Faults.FsyncLatency = 10, plan.Range{} },
		func(s *scene) { s.Faults.FsyncLatency = plan.Range{Min: plan.Millisecond, Max: 10 * plan.Millisecond} }, plan.Crash, "was lost",
	},
	{"mapping", "mapped", "skips-msync", 100, func(s *scene) { s.Faults.KillPerSec = 5 }, powerLosses, plan.Crash, "was lost"},
	{"scribble", "mirror", "trusts-the-first", 100, nil, func(s *scene) { mirrorUnderAdministration(s); scribbles(s) }, plan.Scribble, "both sides"},
	{"scribble_unhealed", "mirror", "stops-scrubbing", 100, mirrorUnderAdministration, scribbles, "", "never healed"},
}

func (b diskBug) scene(t testing.TB, flaw string, changes ...func(*scene)) *scene {
	s := newScene(t, fmt.Sprint("diskbugs client ", b.valueSize))
	s.Faults.RestartDelay = plan.Range{Min: 5 * plan.Millisecond, Max: 20 * plan.Millisecond}
	s.Faults.DiskFullDuration = s.Faults.RestartDelay
	for _, change := range changes {
		if change != nil {
			change(s)
		}
	}
	return s.node("db", "diskbugs serve "+b.store+" "+flaw)
}

func TestDiskFaultsCatchBugs(t *testing.T) {
	for _, bug := range diskBugs {
		t.Run(bug.name, func(t *testing.T) {
			t.Parallel()
			bug.scene(t, bug.flaw, bug.background).passes(20)

			s := bug.scene(t, bug.flaw, bug.background, bug.fault)
			failure := s.catches(100, bug.failure)
			t.Logf("caught by seed %d: %s", failure.Seed, failure.Message)
			if replayed, _ := s.traced(failure.Seed, failure.Faults); replayed.TraceHash != failure.TraceHash {
				t.Errorf("its schedule does not repeat %s", describe(failure))
			}
			if bug.struck == "" {
				return // Another case has the same fixed version.
			}
			const seeds = 300
			if struck := bug.scene(t, "", bug.background, bug.fault).passes(seeds); struck[bug.struck] < seeds/2 {
				t.Errorf("the fixed version met only %v", struck)
			}
		})
	}
}

// everyHonestFault is all that a disk may do short of returning wrong data.
func everyHonestFault(model plan.FSModel) func(*scene) {
	return func(s *scene) {
		f := &s.Faults
		f.FSModel, f.StrictDirs, f.TornWrites = model, true, true
		f.CrashPerSec, f.KillPerSec, f.DiskFullPerSec, f.CrashOnIO = 3, 2, 3, 0.01
		f.FsyncEIO, f.ReadEIO, f.WriteEIO, f.ShortWrite = 0.05, 0.05, 0.05, 0.1
	}
}

func TestACarefulStoreSurvivesEveryModel(t *testing.T) {
	for _, model := range []plan.FSModel{
		plan.Ext4Ordered, plan.Ext4NoDelalloc, plan.Ext4Journal, plan.XFS, plan.Btrfs, plan.DirReorder, plan.PageIndependent,
	} {
		diskBug{store: "files", valueSize: 5000}.scene(t, "", everyHonestFault(model)).passes(30)
	}
}

// TestDiskSurvivesSnapshots restores worlds with syncs in progress, unsynced changes and stores into mappings.
func TestDiskSurvivesSnapshots(t *testing.T) {
	for _, s := range []*scene{
		diskBug{store: "files", valueSize: 5000}.scene(t, "", everyHonestFault(plan.Btrfs)),
		diskBug{store: "mapped", valueSize: 100}.scene(t, "skips-msync", func(s *scene) { s.Faults.KillPerSec = 10 }),
		diskBug{store: "mirror", valueSize: 100}.scene(t, "", mirrorUnderAdministration, scribbles),
	} {
		for seed := range uint64(10) {
			want, w := s.run(seed), engine.New(s.setup(seed))
			if _, err := w.RunUntil(want.Time / 3); err != nil {
				t.Fatal(err)
			}
			snapshot := w.Snapshot()
			for _, got := range []*engine.Result{s.finish(w), s.finish(snapshot.Restore(nil))} {
				if got.TraceHash != want.TraceHash || got.Verdict != engine.Pass {
					t.Fatalf("got %s\nwant %s", describe(got), describe(want))
				}
			}
		}
	}
}

// TestScribblesLeaveAGoodCopy scribbles without end over three nodes that never heal anything.
func TestScribblesLeaveAGoodCopy(t *testing.T) {
	const blocks, block = 20, 1024
	scribbled := func(admin ...plan.Action) (intact map[string]int) {
		s := newScene(t, "diskbugs sleep")
		s.Faults.ScribblePerSec, s.Faults.Until, s.Admin = 300, plan.Second, admin
		s.Redundant = []plan.Redundancy{{Block: block}}
		for _, name := range []string{"a", "b", "c"} {
			s.Redundant[0].Copies = append(s.Redundant[0].Copies, plan.Copy{Node: name, Path: "/data"})
			s.node(name, "diskbugs survey", func(n *plan.Node) { n.Files = map[string]string{"/data/f": strings.Repeat("x", blocks*block)} })
		}
		intact = map[string]int{}
		_, events := s.traced(1, nil)
		for _, e := range events {
			if index, ok := strings.CutPrefix(e.Text, "intact "); ok {
				intact[index]++
				intact[e.Node]++
			}
		}
		for index := range blocks {
			if count := intact[fmt.Sprint(index)]; count != 1 {
				t.Errorf("block %d is intact in %d copies", index, count)
			}
		}
		return intact
	}
	if intact := scribbled(); intact["a"] == 0 || intact["b"] == 0 || intact["c"] == 0 {
		t.Errorf("that is no checkerboard: %v", intact)
	}
	if intact := scribbled(plan.Action{At: plan.Hour, Do: plan.DoReplaceDisk, Nodes: []string{"b"}}); intact["b"] != 0 {
		t.Errorf("a disk that is to be replaced has the only copy of %d blocks", intact["b"])
	}
}

func TestDiskStoryReadsWell(t *testing.T) {
	s := diskBug{store: "slots", valueSize: 100}.scene(t, "")
	_, events := s.traced(1, []plan.Fault{
		{Kind: plan.ShortWrite, Node: "db", Op: 1},
		{Kind: plan.FsyncEIO, Node: "db", Op: 2},
		{Kind: plan.CrashOnIO, Node: "db", Op: 12},
	})
	story := format(events)
	for _, want := range []string{
		`create /root/slots`, `write /root/slots, 4 KiB at 8192`, `fsync /root/slots`,
		`write of /root/slots, 4 KiB at \d+, stops after \d+ B`, `fsync of /root/slots fails with EIO`,
		`POWER LOSS: \d unsynced writes? to /root/slots dropped; last fsync at 0\.0\d\ds`,
	} {
		if !regexp.MustCompile(want + "(;.*)?\n").MatchString(story) {
			t.Errorf("no line matches %q in:\n%s", want, story)
		}
	}
}
