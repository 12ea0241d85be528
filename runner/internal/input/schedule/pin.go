package schedule

import (
	"bytes"
	"encoding/json"
	"os"
	"slices"

	"github.com/seedfall/seedfall/engine"
	"github.com/seedfall/seedfall/engine/plan"
	"github.com/seedfall/seedfall/runner/internal/status"
	"github.com/seedfall/seedfall/runner/internal/text"
)

// PinVersion is the version of the format of a Pin. Version 1 has no Effects, and no landmark that is a request or a
// program's own event.
const PinVersion = 2

// Bounds on a Pin.
const (
	MaxTries     = 10_000
	maxLandmarks = 1 << 30
)

// Pin is a schedule whose faults are anchored to what the program does, and not to the clock.
type Pin struct {
	Version int     `json:"version"`
	Seed    uint64  `json:"seed"`
	Digests Digests `json:"digests"`
	// Failure is what the bug looked like.
	Failure Failure `json:"failure"`
	// Tries is how many variations to run. When the pin was made, every fault struck and had its Effects in Struck of them,
	// and Failed failed.
	Tries  int        `json:"tries"`
	Struck int        `json:"struck"`
	Failed int        `json:"failed"`
	Faults []Anchored `json:"faults"`
	// Effects are what the faults did in every variation that failed, named as landmarks are. One that lacks any proves nothing.
	Effects []string `json:"effects,omitempty"`
}

// Failure is the part of a result that tells one cause from another.
type Failure struct {
	Verdict engine.Verdict `json:"verdict"`
	Class   engine.Class   `json:"class,omitempty"`
	Node    string         `json:"node,omitempty"`
	Message string         `json:"message,omitempty"`
}

// Anchored is a fault that waits for a series of landmarks, which are counted from the previous fault.
type Anchored struct {
	After []Landmark `json:"after"`
	// Strike has an At, or an Op, that counts from the last landmark.
	Strike plan.Fault `json:"strike"`
}

// Landmark is the Count'th time that a machine does something.
type Landmark struct {
	Node string `json:"node"`
	// Event says what it does, such as "fsync /data/*.wal": an event's type and names, with a * for each number.
	Event string `json:"event"`
	Count int    `json:"count"`
}

// Write saves the pin.
func (p *Pin) Write(path string) error {
	var b bytes.Buffer
	encoder := json.NewEncoder(&b)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	if err := encoder.Encode(p); err != nil {
		return err
	}
	return os.WriteFile(path, b.Bytes(), 0o666)
}

// ReadPin reads a pin, and checks it against the plan.
func ReadPin(path string, p *plan.Plan) (*Pin, error) {
	source, err := text.ReadFile(path, int(maxFileSize))
	if err != nil {
		return nil, status.Badf("%s: %w", path, err)
	}
	return parsePin(path, source, p)
}

func parsePin(name, source string, p *plan.Plan) (*Pin, error) {
	ps, pin := parser{name: name, source: source}, &Pin{}
	if top, ok := ps.document("pins", PinVersion); ok {
		for _, v := range ps.object(top, keysOf[Pin](), "version", "seed", "tries", "faults") {
			ps.pinMember(v, pin, p)
		}
	}
	if err := ps.err(); err != nil {
		return nil, err
	}
	return pin, nil
}

func (ps *parser) pinMember(v value, pin *Pin, p *plan.Plan) {
	switch v.key {
	case "version":
		ps.between(v, &pin.Version, 1, PinVersion)
	case "seed":
		ps.decode(v, &pin.Seed)
	case "digests":
		fill(ps, v, &pin.Digests)
	case "failure":
		pin.Failure = ps.failure(v)
	case "tries":
		ps.between(v, &pin.Tries, 1, MaxTries)
	case "struck":
		ps.between(v, &pin.Struck, 0, MaxTries)
	case "failed":
		ps.between(v, &pin.Failed, 0, MaxTries)
	case "effects":
		for _, item := range ps.list(v) {
			if effect := ""; ps.decode(item, &effect) {
				pin.Effects = append(pin.Effects, effect)
			}
		}
	case "faults":
		pin.Faults = []Anchored{}
		for _, item := range ps.list(v) {
			if len(ps.problems) < maxProblems {
				pin.Faults = append(pin.Faults, ps.anchored(item, p))
			}
		}
	}
}

var (
	verdicts = []engine.Verdict{engine.Fail, engine.Timeout}
	classes  = engine.Classes()
)

// failure checks the verdict and the class, since a pin of a timeout would no longer recognise its bug if one were
// misspelt.
func (ps *parser) failure(v value) (f Failure) {
	given := fill(ps, v, &f)
	if f.Verdict != "" && !slices.Contains(verdicts, f.Verdict) {
		ps.fail(given["verdict"], "%s", text.Unknown("verdict", f.Verdict, verdicts))
	}
	if f.Class != "" && !slices.Contains(classes, f.Class) {
		ps.fail(given["class"], "%s", text.Unknown("class", f.Class, classes))
	}
	return f
}

func (ps *parser) between(v value, out *int, low, high int) {
	if ps.decode(v, out) && (*out < low || *out > high) {
		ps.fail(v, "want a number from %d to %d, not %d", low, high, *out)
	}
}

func (ps *parser) anchored(v value, p *plan.Plan) Anchored {
	a := Anchored{After: []Landmark{}}
	for _, member := range ps.object(v, keysOf[Anchored](), "strike") {
		if member.key == "strike" {
			a.Strike = ps.fault(member, newRules(p))
			continue
		}
		for _, item := range ps.list(member) {
			var l Landmark
			given := fill(ps, item, &l, "node", "event", "count")
			if node, ok := given["node"]; ok && !slices.Contains(p.Machines(), l.Node) {
				ps.fail(node, "%s", text.Unknown("node", l.Node, p.Machines()))
			}
			if count, ok := given["count"]; ok {
				ps.between(count, &l.Count, 1, maxLandmarks)
			}
			a.After = append(a.After, l)
		}
	}
	return a
}
