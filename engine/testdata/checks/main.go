// Command checks uses package sim, rightly and wrongly. Its first argument names what to do.
package main

import (
	"fmt"
	"os"
	"strings"
	"syscall"
	"time"

	"github.com/seedfall/seedfall/sim"
)

var commands = map[string]func(args []string){
	"idle":       func([]string) { time.Sleep(time.Hour) },
	"sleep":      func(args []string) { time.Sleep(must(time.ParseDuration(args[0]))) },
	"properties": properties,
	"violate":    violate,
	"hot":        hot,
	"flood":      flood,
	"raw":        raw,
	"setup":      setup,
	"buggify":    buggify,
	"knob":       func([]string) { fmt.Println(sim.Knob("size", 1, 2, 3, 4, 5, 6, 7, 8)); time.Sleep(time.Second) },
	"straddle":   straddle,
	"serve":      serve,
	"direct":     direct,
	"misdirect":  func(args []string) { sim.Crash(args...) },
	"recover":    recovers,
	"clients":    clients,
	"skew":       skew,
	"valueless":  valueless,
	"fractured":  fractured,
	"mid-check":  setupInCheck,
	"write":      write,
	"binary":     binary,
	"huge":       func([]string) { sim.Invoke("put", "x", strings.Repeat("v", 100_000)); os.Exit(1) },
	"crash":      func(args []string) { time.Sleep(time.Second); sim.Crash(args...); time.Sleep(2 * time.Second) },
}

func main() { commands[os.Args[1]](os.Args[2:]) }

func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}

func properties([]string) {
	for i := range 8 {
		sim.Always(i < 8, "in range")
		sim.Sometimes(i == 5, "five", "i", i)
		sim.Sometimes(i == 9, "nine")
		sim.AlwaysLessThan(i, 10, "below ten")
		sim.SometimesGreaterThan(i, 20, "above twenty")
		sim.SometimesAll(sim.Conditions{"even": i%2 == 0, "big": i > 4, "negative": i < 0}, "all three")
		sim.AlwaysSome(sim.Conditions{"even": i%2 == 0, "odd": i%2 == 1}, "has a parity")
		time.Sleep(time.Second)
	}
	sim.Reachable("end")
	sim.Event("done", "loops", 8)
}

func violate(args []string) {
	switch args[0] {
	case "always":
		sim.Always(false, "balanced", "off by", 3)
	case "optional":
		sim.AlwaysOrUnreachable(false, "balanced")
	case "unreachable":
		sim.Unreachable("default case")
	case "assert":
		sim.Assert(false, "got %d", 7)
	case "numeric":
		sim.AlwaysGreaterThanOrEqualTo(-1, 0, "in credit")
	case "group":
		sim.AlwaysSome(sim.Conditions{"a": false, "b": false}, "one is up")
	}
	panic("this must not hide the violation")
}

// hot prints the virtual nanoseconds that a passing Always takes.
func hot([]string) {
	const calls = 1_000_000
	start := time.Now()
	for i := range calls {
		sim.Always(i >= 0, "a message of about the usual length")
	}
	fmt.Println(int64(time.Since(start) / calls))
}

func flood([]string) {
	for i := 0; ; i++ {
		sim.Reachable(fmt.Sprint("step ", i))
	}
}

// raw sends the lines of /lines as the Antithesis SDK would, but in pieces.
func raw([]string) {
	out := must(os.OpenFile(os.Getenv("ANTITHESIS_SDK_LOCAL_OUTPUT"), os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o644))
	for _, piece := range strings.SplitAfter(string(must(os.ReadFile("/lines"))), ":") {
		must(out.WriteString(piece))
	}
}

func setup([]string) {
	time.Sleep(5 * time.Second)
	sim.SetupComplete()
	time.Sleep(time.Hour)
}

func buggify([]string) {
	for range 100 {
		sim.Assert(!sim.Buggify("short cut"), "took the short cut")
	}
	time.Sleep(time.Hour)
}

// straddle asks the same of the world before and after SetupComplete, and prints what it is told after.
func straddle([]string) {
	knob := func(name string) int { return sim.Knob(name, 1, 2, 3, 4, 5, 6, 7, 8) }
	sites := strings.Fields("a b c d e f g h")
	early := knob("early")
	for _, site := range sites {
		sim.Buggify(site)
	}
	sim.SetupComplete()
	time.Sleep(100 * time.Millisecond)
	sim.Assert(knob("early") == early, "a knob has turned")
	fmt.Printf("knob=%d\n", knob("late"))
	for _, site := range sites {
		if sim.Buggify(site) {
			fmt.Printf("site=%s\n", site)
		}
	}
	time.Sleep(time.Hour)
}

func direct([]string) {
	answers := func() bool { _, err := call("db", "get"); return err == nil }
	expect := func(want bool, when string) { sim.Assert(answers() == want, "%s: answers is not %v", when, want) }
	sim.Assert(strings.Join(sim.Nodes(), ",") == "db", "nodes are %v", sim.Nodes())
	must(call("db", "put kept"))

	sim.Pause("db")
	expect(false, "paused")
	sim.Resume("db")
	expect(true, "resumed")
	sim.Partition([]string{"workload"}, []string{"db"})
	expect(false, "partitioned")
	sim.Heal()
	sim.Assert(must(call("db", "get")) == "kept", "the node has restarted")

	sim.Crash("db")
	time.Sleep(5 * time.Second)
	expect(false, "crashed")
	for _, act := range []func(){func() { sim.Restart("db") }, func() { sim.Restart("db") }, func() { sim.Signal(syscall.SIGKILL, "db") }} {
		act()
		sim.WaitFor("db")
		sim.Assert(must(call("db", "get")) == "", "the node has not restarted")
		must(call("db", "put lost"))
	}
	sim.Crash("db")
	sim.StopFaults()
	sim.WaitFor("db")
	expect(true, "after faults")
}

// recovers waits for an answer from db, which is cut off for longer than it is given to answer.
func recovers(args []string) {
	sim.Partition([]string{"workload"}, []string{"db"})
	time.AfterFunc(10*time.Second, sim.StopFaults)
	sim.Eventually(func() bool {
		if args[0] == "hang" {
			time.Sleep(time.Hour)
		}
		_, err := call("db", "get")
		return err == nil
	}, 3*time.Second, "db answers")
}

func write([]string) {
	fmt.Print("one\ntwo")
	fmt.Fprintln(os.Stderr, "noise")
	must(0, os.WriteFile("/out", []byte("\x00\xff"), 0o644))
}
