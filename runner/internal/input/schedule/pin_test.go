package schedule

import (
	"encoding/json"
	"path/filepath"
	"reflect"
	"testing"

	"github.com/cockroachdb/datadriven"

	"github.com/seedfall/seedfall/engine"
	"github.com/seedfall/seedfall/engine/plan"
)

var samplePin = &Pin{
	Version: PinVersion, Seed: 9, Tries: 24, Struck: 20, Failed: 12, Failure: Failure{Verdict: engine.Fail, Message: "<lost>"},
	Faults: []Anchored{
		{After: []Landmark{{"db", "fsync /wal/*", 3}}, Strike: plan.Fault{At: 1, Kind: plan.Crash, Node: "db"}},
		{After: []Landmark{}, Strike: plan.Fault{Kind: plan.FsyncEIO, Node: "db", Op: 1}},
		{After: []Landmark{}, Strike: plan.Fault{Kind: plan.FsyncEIO, Node: "db", Op: 1}},
	},
}

func TestAPinReadsBack(t *testing.T) {
	path := filepath.Join(t.TempDir(), "pin.json")
	if err := samplePin.Write(path); err != nil {
		t.Fatal(err)
	}
	if got, err := ReadPin(path, world); err != nil || !reflect.DeepEqual(got, samplePin) {
		t.Errorf("got %+v, %v", got, err)
	}
}

// TestPinMistakes shows each input's mistakes; -rewrite refreshes the script.
func TestPinMistakes(t *testing.T) {
	datadriven.RunTest(t, "testdata/pin", func(_ *testing.T, d *datadriven.TestData) string {
		if _, err := parsePin("p.json", d.Input, world); err != nil {
			return err.Error()
		}
		return "ok"
	})
}

func FuzzParsePin(f *testing.F) {
	content, _ := json.Marshal(samplePin)
	f.Add(string(content))
	f.Fuzz(func(t *testing.T, source string) {
		pin, err := parsePin("p.json", source, world)
		if err != nil {
			return
		}
		saved, _ := json.Marshal(pin)
		if again, err := parsePin("p.json", string(saved), world); err != nil || !reflect.DeepEqual(again.Faults, pin.Faults) {
			t.Errorf("%s read back as %+v, %v", saved, again, err)
		}
	})
}
