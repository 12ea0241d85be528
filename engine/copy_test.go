package engine_test

import (
	"bytes"
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"
	"unsafe"

	"github.com/seedfall/seedfall/engine"
	"github.com/seedfall/seedfall/engine/plan"
	"github.com/seedfall/seedfall/engine/trace"
)

// mayShare has the fields through which a copy of a World may share memory with the original, and why that is safe. The
// test also checks that nothing shared changes while the original runs on.
var mayShare = map[string]string{
	"engine.cluster.setup":   "a World never changes its Setup",
	"engine.node.config":     "it never changes",
	"kernel.Env.Binaries":    "they never change",
	"kernel.Host.Config":     "it never changes",
	"kernel.Process.args":    "they never change",
	"kernel.Process.environ": "it never changes",
	"faults.Source.nodes":    "they never change",
	"engine.task.request":    "it never changes once it is parsed",
	"plan.Fault.Cuts":        "they never change once they are drawn",

	"network.impairment.spans": "they never change",

	"engine.historyLog.events":   "only appended to, and a copy has no room to spare",
	"engine.raceLog.sightings":   "only appended to, and a copy has no room to spare",
	"kernel.Host.captured":       "only appended to, and a copy has no room to spare",
	"engine.node.awaited":        "clipped before it is appended to",
	"faults.Source.scheduled":    "clipped before it is appended to",
	"faults.opCounter.scheduled": "clipped before it is appended to",

	"engine.coverageLog.ended":       "replaced, and never changed",
	"kernel.descriptorTable.watched": "its slices are replaced, and never changed",
	"kernel.lockTable.byInode":       "its slices are replaced, and never changed",

	"disk.Disk.inodes": "copied on write",
	"disk.Disk.holds":  "copied on write",
	"disk.Disk.dirty":  "copied on write",
	"disk.Disk.names":  "copied on write",
}

// opaque has the fields that the walk does not enter.
var opaque = map[string]string{
	"engine.Setup.Guests": "all Worlds share the guests, which lock what they change",
	"machine.CPU.program": "it is the guest's",
	"machine.CPU.in":      "each World takes its own instance from the guest's pool",
	"kernel.Env.Listener": "it is the World itself, under another type",
	"kernel.Memory.Space": "it is the instance's, and not Go's",
}

// region is a pointer's target, a slice's array or a map that a World reaches, and the fields that lead to it.
type region struct {
	value      reflect.Value
	start, end uintptr
	fields     []string
}

// content returns something that changes if the region does.
func (r *region) content() []byte {
	if r.value.Kind() != reflect.Map {
		size := r.end - r.start
		if r.value.Kind() == reflect.Slice { // The original may append within the capacity.
			size = uintptr(r.value.Len()) * r.value.Type().Elem().Size()
		}
		return bytes.Clone(unsafe.Slice((*byte)(r.value.UnsafePointer()), size))
	}
	var entries []string
	for key, value := range r.value.Seq2() {
		entries = append(entries, fmt.Sprintf("%v=%v", key, value))
	}
	slices.Sort(entries)
	return []byte(strings.Join(entries, "\n"))
}

// walker finds all regions that a value reaches. A string is none, as it cannot change.
type walker struct {
	t       *testing.T
	regions []region
	seen    map[visit]bool
	fields  []string
}

type visit struct {
	address uintptr
	size    uintptr
	typ     reflect.Type
}

func reach(t *testing.T, w *engine.World) []region {
	k := walker{t: t, seen: map[visit]bool{}}
	k.walk(reflect.ValueOf(w))
	return k.regions
}

// enter reports whether v leads to a region that is new.
func (k *walker) enter(v reflect.Value, size uintptr) bool {
	key := visit{v.Pointer(), size, v.Type()}
	if v.IsNil() || size == 0 || k.seen[key] {
		return false
	}
	k.seen[key] = true
	k.regions = append(k.regions, region{v, v.Pointer(), v.Pointer() + size, slices.Clone(k.fields)})
	return true
}

func (k *walker) walk(v reflect.Value) {
	switch v.Kind() {
	case reflect.Interface:
		k.walk(v.Elem())
	case reflect.Pointer:
		if k.enter(v, v.Type().Elem().Size()) {
			k.walk(v.Elem())
		}
	case reflect.Map:
		if k.enter(v, 1) {
			for key, value := range v.Seq2() {
				k.walk(key)
				k.walk(value)
			}
		}
	case reflect.Slice, reflect.Array:
		if (v.Kind() == reflect.Array || k.enter(v, uintptr(v.Cap())*v.Type().Elem().Size())) && v.Type().Elem().Kind() != reflect.Uint8 {
			for i := range v.Len() {
				k.walk(v.Index(i))
			}
		}
	case reflect.Struct:
		if v.Type().PkgPath() == "net/netip" { // An address points only to an interned zone.
			return
		}
		for field, value := range v.Fields() {
			owner, _, _ := strings.Cut(v.Type().String(), "[")
			if name := owner + "." + field.Name; opaque[name] == "" {
				k.fields = append(k.fields, name)
				k.walk(value)
				k.fields = k.fields[:len(k.fields)-1]
			}
		}
	case reflect.Func, reflect.Chan, reflect.UnsafePointer:
		if !v.IsNil() {
			k.t.Errorf("a World must be plain data, but has a %v at %s", v.Type(), strings.Join(k.fields, " > "))
		}
	}
}

// shared returns those of a copy's regions that overlap one of the original's.
func shared(original, copied []region) []region {
	slices.SortFunc(original, func(a, b region) int { return cmp.Compare(a.start, b.start) })
	ends := make([]uintptr, len(original)+1) // the highest end among the first i
	for i, r := range original {
		ends[i+1] = max(ends[i], r.end)
	}
	return slices.DeleteFunc(copied, func(r region) bool {
		before, _ := slices.BinarySearchFunc(original, r.end, func(o region, end uintptr) int { return cmp.Compare(o.start, end) })
		return ends[before] <= r.start
	})
}

// busyScenes between them fill every part of a World: the conformance cases use each kind of file and socket.
func busyScenes(t *testing.T) map[string]*scene {
	scenes := map[string]*scene{
		"stormy":     stormy(t, plan.PreemptRandom),
		"properties": newScene(t, "checks properties"),
		"orders":     newScene(t, "checks direct").node("db", "checks serve"),
		"liveness":   newScene(t, "checks recover poll").node("db", "checks serve"),
		"history":    newScene(t, "checks clients").node("db", "checks serve"),
		"knobs":      newScene(t, "checks sleep 1s").node("db", "checks straddle"),
		"outputs":    newScene(t, "checks sleep 1s").node("db", "checks write"),
		"loop":       newScene(t, "trust redial 1000"),
	}
	scenes["races"] = raceScene(t, "library")
	scenes["knobs"].SharedStart = true
	scenes["outputs"].Golden = map[string]plan.Output{"log": {Node: "db", Path: plan.Stdout}}
	for _, name := range conformanceCases(t, "conformance") {
		scenes[name] = newScene(t, "conformance "+name)
	}
	return scenes
}

// copyCheck copies Worlds, and reports each field that is wrongly shared once.
type copyCheck struct {
	t              *testing.T
	used, reported map[string]bool
}

func (c *copyCheck) fail(r *region, format string) {
	if last := r.fields[len(r.fields)-1]; !c.reported[last] {
		c.reported[last] = true
		c.t.Errorf(format, strings.Join(r.fields, " > "))
	}
}

// run copies a World just after some of its events.
func (c *copyCheck) run(setup engine.Setup, events []trace.Event, moments int) {
	w := engine.New(setup)
	defer w.Close()
	var watched []region
	var contents [][]byte
	for i := range moments {
		if r, err := w.RunUntil(events[len(events)*i/moments].At + plan.Microsecond); r != nil || err != nil {
			break
		}
		copied := w.Snapshot().Restore(nil)
		for _, r := range shared(reach(c.t, w), reach(c.t, copied)) {
			if i := slices.IndexFunc(r.fields, func(field string) bool { return mayShare[field] != "" }); i >= 0 {
				c.used[r.fields[i]], watched, contents = true, append(watched, r), append(contents, r.content())
			} else {
				c.fail(&r, "a copy shares %s; clone it, or say in mayShare why that is safe")
			}
		}
		copied.Close()
	}
	if _, err := w.Run(); err != nil {
		c.t.Fatal(err)
	}
	for i, r := range watched {
		if !bytes.Equal(r.content(), contents[i]) {
			c.fail(&r, "the original has changed what a copy shares: %s")
		}
	}
}

func TestACopySharesNothingMutable(t *testing.T) {
	c := copyCheck{t, map[string]bool{}, map[string]bool{}}
	scenes := busyScenes(t)
	for _, name := range slices.Sorted(maps.Keys(scenes)) {
		r, events := scenes[name].traced(1, nil)
		setup := scenes[name].setup(1)
		setup.Coverage = true
		if len(r.Faults) == 0 {
			c.run(setup, events, min(len(events), 6))
			continue
		}
		// A World that follows a schedule holds other things than one that draws its faults.
		for _, setup.Schedule = range [][]plan.Fault{nil, r.Faults} {
			c.run(setup, events, 50)
		}
	}
	for _, field := range slices.Sorted(maps.Keys(mayShare)) {
		if !c.used[field] {
			t.Errorf("nothing was shared through %s; take it out of mayShare", field)
		}
	}
}
