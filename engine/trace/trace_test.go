package trace

import (
	"os"
	"reflect"
	"regexp"
	"strings"
	"testing"

	"github.com/seedfall/seedfall/engine/plan"
)

func TestHashSeesEveryField(t *testing.T) {
	seen := map[string]bool{}
	add := func(at plan.Duration, node string, m Message) {
		var r Recorder
		if r.Add(at, node, Disk, m); seen[r.Hash()] {
			t.Errorf("%v %q %+v hashes like another", at, node, m)
		}
		seen[r.Hash()] = true
	}
	add(1, "", Message{})
	add(0, "a", Message{})
	for _, m := range []Message{{}, {Format: "a"}, {S: "a"}, {S: "a\x00"}, {S: "12345678a"}, {S: "12345678b"}, {A: 1}, {B: 1}, {Sum: 1}} {
		add(0, "", m)
	}
}

func TestHashSeesEveryTypedFieldAndNoWording(t *testing.T) {
	hash := func(e Entry) string {
		var r Recorder
		r.Record(0, "a", &e)
		return r.Hash()
	}
	seen := map[string]string{hash(Entry{}): "nothing", hash(Entry{Text: "x"}): "Text", hash(Entry{Sum: 1}): "Sum"}
	for field := range reflect.TypeFor[Fields]().Fields() {
		var e Entry
		if value := reflect.ValueOf(&e.Fields).Elem().FieldByIndex(field.Index); value.CanInt() {
			value.SetInt(1)
		} else {
			value.SetString("x")
		}
		if other, clash := seen[hash(e)]; clash {
			t.Errorf("%s hashes like %s", field.Name, other)
		}
		seen[hash(e)] = field.Name
	}
	crash := Fields{Type: TypeFault, Fault: plan.Crash}
	if hash(Entry{Fields: crash, Text: "POWER LOSS"}) != hash(Entry{Fields: crash, Text: "the lights go out"}) {
		t.Error("the hash depends on how a fault is worded")
	}
}

func TestEveryTypeIsWorded(t *testing.T) {
	source, err := os.ReadFile("event.go")
	if err != nil {
		t.Fatal(err)
	}
	declared := regexp.MustCompile(`Type += "(\w+)"`).FindAllStringSubmatch(string(source), -1)
	if len(declared) != len(wordings) {
		t.Errorf("%d types have %d wordings", len(declared), len(wordings))
	}
	for _, match := range declared {
		var r Recorder
		r.Record(0, "", &Entry{Fields: Fields{Type: Type(match[1]), Name: "name"}, Text: "given"})
		if e := r.Tail()[0]; e.Kind == "" || e.Text == "" || strings.Contains(e.Text, "%!") {
			t.Errorf("got %+v", e)
		}
	}
}

func TestChildrenDoNotPushFaultsOutOfTheTail(t *testing.T) {
	var r Recorder
	r.Record(0, "a", &Entry{Fields: Fields{Type: TypeFault}, Text: "POWER LOSS"})
	for pid := range int64(1000) {
		r.Record(1, "a", &Entry{Fields: Fields{Type: TypeFork, Number: pid, Details: "1"}})
	}
	if tail := r.Tail(); len(tail) != kept+1 || tail[0].Text != "POWER LOSS" || tail[kept].Text != "process 1 forks 999" {
		t.Errorf("the tail is %v", tail)
	}
}

func TestChatterDoesNotPushFaultsOutOfTheTail(t *testing.T) {
	var r Recorder
	r.Add(0, "a", Fault, Text("POWER LOSS"))
	for i := range 1000 {
		r.Add(plan.Duration(i), "a", Disk, Message{Format: "write %[1]s, %[4]s", S: "/wal", A: 4096})
	}
	tail := r.Tail()
	if last := tail[len(tail)-1]; len(tail) != kept+1 || tail[0].Text != "POWER LOSS" || last.At != 999 || last.Text != "write /wal, 4 KiB" {
		t.Errorf("the tail is %v", tail)
	}
}
