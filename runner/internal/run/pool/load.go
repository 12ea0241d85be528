package pool

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"
	"strings"

	"github.com/seedfall/seedfall/engine"
	"github.com/seedfall/seedfall/engine/plan"
	"github.com/seedfall/seedfall/runner/internal/input/manifest"
	"github.com/seedfall/seedfall/runner/internal/status"
	"github.com/seedfall/seedfall/runner/internal/text"
)

// spareGuests is how many guests stay loaded besides those of the current job, so that two sweeps which share a worker
// do not evict each other's.
const spareGuests = 4

type loadedGuest struct {
	path, digest string
	options      engine.LoadOptions
	guest        *engine.Guest
}

// loader reads a job's inputs, unless it has them from an earlier job.
type loader struct {
	guests []loadedGuest // the most recently used last

	digest string // of plan and data together
	plan   *plan.Plan
	data   map[string][]byte

	// start holds the boot that seeds share under shared_start. It is valid for the plan and guests in startOf.
	start   engine.Start
	startOf engine.Setup
}

func (j *Job) digest(path string) string { return cmp.Or(j.Digests[path], path) }

// Load reads inputs in this process, for runs that must share memory. Its guests are never closed.
func Load(inputs manifest.Inputs) (setup engine.Setup, warnings []string, err error) {
	return new(loader).load(&Job{Inputs: inputs})
}

func (l *loader) load(job *Job) (setup engine.Setup, warnings []string, err error) {
	if err := l.loadPlanAndData(job); err != nil {
		return setup, nil, err
	}
	setup = engine.Setup{Plan: l.plan, Data: l.data, Guests: map[string]*engine.Guest{}}
	setup.NoNet, setup.TestFilter = job.NoNet, job.TestFilter
	used := l.plan.Binaries()
	for _, name := range slices.Sorted(maps.Keys(job.Guests)) {
		if job.Guests[name].Image == "" && !slices.Contains(used, name) { // A program may start it.
			used = append(used, name)
		}
	}
	current := map[string]bool{}
	for _, name := range used {
		current[job.digest(job.Guests[name].Program())] = true
	}
	for _, name := range used {
		files, ok := job.Guests[name]
		if !ok {
			return setup, nil, status.Badf("the plan runs an %s",
				text.Unknown("binary", name, slices.Sorted(maps.Keys(job.Guests))))
		}
		// Drop the old version of a guest that has been rebuilt, since no job will ask for it again.
		if err := l.evict(func(_ int, g loadedGuest) bool { return g.path == files.Program() && !current[g.digest] }); err != nil {
			return setup, nil, err
		}
		guest, fresh, err := l.guest(job, files)
		if err != nil {
			return setup, nil, fmt.Errorf("loading %s: %w", name, err)
		}
		if fresh {
			warnings = append(warnings, engineWarnings(name, guest, files.Cache != "", job)...)
		}
		setup.Guests[name] = guest
	}
	if setup.Plan != l.startOf.Plan || !maps.Equal(setup.Guests, l.startOf.Guests) {
		l.start, l.startOf = engine.Start{}, setup
	}
	excess := len(l.guests) - len(current) - spareGuests
	return setup, warnings, l.evict(func(i int, _ loadedGuest) bool { return i < excess })
}

// FallbackWarning tells a user that a guest runs on wazero, which they did not ask for.
func FallbackWarning(name, reason string, hints *manifest.Hints) string {
	return fmt.Sprintf("%s runs on wazero, which gives the same results several times more slowly, because %s. "+
		"To choose wazero and hide this warning, %s", name, reason, hints.UseWazero)
}

func engineWarnings(name string, guest *engine.Guest, hasCache bool, job *Job) (warnings []string) {
	when := job.EngineWarnings
	if when == manifest.WarnNever {
		return nil
	}
	if reason := guest.Fallback(); reason != "" && (when == manifest.WarnAlways || !guest.Precompiled()) {
		warnings = append(warnings, FallbackWarning(name, reason, &job.Hints))
	}
	if hasCache && !guest.Precompiled() {
		warnings = append(warnings, name+" was precompiled for another CPU or engine, so it was compiled again; results are the same")
	}
	return warnings
}

func (l *loader) guest(job *Job, files manifest.Guest) (guest *engine.Guest, fresh bool, err error) {
	digest, options := job.digest(files.Program()), job.Engine.Options()
	if i := slices.IndexFunc(l.guests, func(g loadedGuest) bool { return g.digest == digest && g.options == options }); i >= 0 {
		guest = l.guests[i].guest
		l.guests = slices.Delete(l.guests, i, i+1)
	} else {
		prepared, err := os.ReadFile(manifest.Under(job.Dir, files.Program()))
		if err != nil {
			return nil, false, err
		}
		if guest, err = options.LoadGuest(prepared, manifest.Under(job.Dir, files.Cache)); err != nil {
			return nil, false, err
		}
		fresh = true
	}
	l.guests = append(l.guests, loadedGuest{files.Program(), digest, options, guest})
	return guest, fresh, nil
}

func (l *loader) evict(stale func(int, loadedGuest) bool) (err error) {
	var kept []loadedGuest
	for i, g := range l.guests {
		if stale(i, g) {
			err = errors.Join(err, g.guest.Close())
		} else {
			kept = append(kept, g)
		}
	}
	l.guests = kept
	return err
}

func (l *loader) loadPlanAndData(job *Job) error {
	names := slices.Sorted(maps.Keys(job.Data))
	parts := []string{job.digest(job.Plan), fmt.Sprintf("%q %t %q", job.Test, job.NoNet, job.TestFilter)}
	for _, name := range names {
		parts = append(parts, name, job.digest(job.Data[name]))
	}
	digest := strings.Join(parts, "\x00")
	if digest == l.digest {
		return nil
	}
	p, err := manifest.ReadPlan(manifest.Under(job.Dir, job.Plan))
	if err != nil {
		return err
	}
	job.Test.Apply(p)
	data := dataReader{files: map[string][]byte{}, limit: p.Limits.Disk}
	for _, name := range names {
		if err := data.read(name, manifest.Under(job.Dir, job.Data[name])); err != nil {
			return err
		}
	}
	if err := data.check(p, job.Hints.Data); err != nil {
		return err
	}
	l.digest, l.plan, l.data = digest, p, data.files
	return nil
}
