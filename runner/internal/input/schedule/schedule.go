// Package schedule stores the faults of a run in a file that people can edit, and reads such files back.
package schedule

import (
	"bytes"
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"os"
	"reflect"
	"slices"

	"github.com/seedfall/seedfall/engine"
	"github.com/seedfall/seedfall/engine/plan"
	"github.com/seedfall/seedfall/runner/internal/input/manifest"
	"github.com/seedfall/seedfall/runner/internal/text"
)

// Version is the version of the format. The JSON of a run is a schedule too, so it moves with engine.ResultVersion.
const Version = engine.ResultVersion

// Schedule is a seed and the faults to inject into its run. If Faults is nil, the run draws its own from the seed.
type Schedule struct {
	Seed uint64
	// Digests may be empty in a file that was written by hand.
	Digests Digests
	Faults  []plan.Fault
	// Overrides are the run's changes to the config.
	Overrides plan.Overrides
}

// Digests are the SHA-256 sums of what a schedule was recorded with.
type Digests struct {
	Plan   string            `json:"plan,omitempty"`
	Guests map[string]string `json:"guests,omitempty"`
}

// Of is the schedule of a run.
func Of(r *engine.Result, digests Digests) *Schedule {
	return &Schedule{r.Seed, digests, r.Faults, r.Overrides}
}

// DigestsOf sums the plan and the guests.
func DigestsOf(inputs *manifest.Inputs) (d Digests, err error) {
	d.Guests = map[string]string{}
	for name, guest := range inputs.Guests {
		if d.Guests[name], err = sum(guest.Program()); err != nil {
			return d, err
		}
	}
	d.Plan, err = sum(inputs.Plan)
	return d, err
}

func sum(path string) (string, error) {
	file, err := os.Open(path)
	if err != nil {
		return "", err
	}
	defer func() { _ = file.Close() }()
	hash := sha256.New()
	_, err = io.Copy(hash, file)
	return fmt.Sprintf("%x", hash.Sum(nil)), err
}

// Changed lists the inputs whose digests differ now, in words such as "the config".
func (d Digests) Changed(now Digests) []string {
	var changed []string
	if d.Plan != "" && d.Plan != now.Plan {
		changed = append(changed, "the config")
	}
	for _, name := range slices.Sorted(maps.Keys(d.Guests)) {
		if d.Guests[name] != now.Guests[name] {
			changed = append(changed, "the binary "+name)
		}
	}
	return changed
}

// Write saves the schedule.
func (s *Schedule) Write(path string) error {
	content, err := s.encode()
	if err != nil {
		return err
	}
	return os.WriteFile(path, content, 0o666)
}

// encode puts one fault on each line, so that a schedule is easy to cut down.
func (s *Schedule) encode() ([]byte, error) {
	digests, err := json.MarshalIndent(s.Digests, "  ", "  ")
	if err != nil {
		return nil, err
	}
	var b bytes.Buffer
	fmt.Fprintf(&b, "{\n  \"version\": %d,\n  \"seed\": %d,\n  \"digests\": %s,\n", Version, s.Seed, digests)
	encoder := text.JSONEncoder(&b)
	if !reflect.ValueOf(s.Overrides).IsZero() {
		b.WriteString(`  "overrides": `)
		if err := encoder.Encode(s.Overrides); err != nil {
			return nil, err
		}
		b.Truncate(b.Len() - len("\n"))
		b.WriteString(",\n")
	}
	b.WriteString(`  "faults": [`)
	for i := range s.Faults {
		if i > 0 {
			b.WriteString(",")
		}
		b.WriteString("\n    ")
		if err := encoder.Encode(&s.Faults[i]); err != nil {
			return nil, err
		}
		b.Truncate(b.Len() - len("\n"))
	}
	b.WriteString("\n  ]\n}\n")
	return b.Bytes(), nil
}
