package debugger

import (
	"bytes"
	"cmp"
	"errors"
	"fmt"
	"slices"
	"sort"

	"github.com/seedfall/seedfall/internal/probe"
	"github.com/seedfall/seedfall/overlays/debuginfo"
	"github.com/seedfall/seedfall/runner/internal/tools/debug/inspect"
	"github.com/seedfall/seedfall/runner/internal/tools/debug/timeline"
	"github.com/seedfall/seedfall/runner/internal/tools/debug/value"
)

// watch has every change of a variable in its life. They are found when it is set, by running that life again.
type watch struct {
	changes []change
	// read returns the variable at the probes of a change.
	read func(*inspect.Process, *probe.Hit) value.Value
	// full is set if there were too many.
	full bool
}

// change lies between two probes, given by their counts.
type change struct {
	before, after uint64
	// vague is set if it may have come earlier, while the variable was optimised out.
	vague bool
}

// MaxChanges bounds those of a watchpoint.
const MaxChanges = 1 << 22

// note adds a change, and reports whether there is room for more.
func (w *watch) note(c change) bool {
	w.changes = append(w.changes, c)
	w.full = len(w.changes) >= MaxChanges
	return !w.full
}

// Watch adds a watchpoint on what an expression names in the selected frame.
func (d *Debugger) Watch(e *value.Expression) (*Point, error) {
	scope, err := d.Scope()
	if err != nil {
		return nil, err
	}
	cell, err := scope.CellOf(e)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", e.Source, err)
	}
	other := d.view.aside()
	defer other.Close()
	var w *watch
	if frame, noFrame := d.Frame(); cell != nil && (noFrame != nil || !frame.Goroutine.OnStack(cell.Address)) {
		p, _ := d.Process(d.node) // It has a scope.
		w, err = other.watchCell(cell, p.Identity, d.Now())
	} else if err = noFrame; err == nil {
		w, err = other.watchInFrame(e, frame, d.Now())
	}
	if err != nil {
		return nil, err
	} else if w.full {
		return nil, fmt.Errorf("%s changes more than %d times; use a breakpoint with a condition", e.Source, MaxChanges)
	}
	return d.add(&Point{Kind: Watchpoint, What: e.Source + " on " + d.node, watch: w}), nil
}

// watchCell finds the changes to some memory, for as long as that holds the object that it does now.
func (v *view) watchCell(cell *value.Cell, id probe.Identity, now timeline.Moment) (*watch, error) {
	w := &watch{read: func(p *inspect.Process, _ *probe.Hit) value.Value { return cell.Value(p.Reader) }}
	slot := inspect.Slot{Address: cell.Address}
	var state []byte
	// same is the last probe at which the cell had that state, and g and sp are those of the last probe of all.
	var same, g, sp, collections uint64
	// present is set once the slot has been looked at since now. Another object there is then a later one.
	present := false
	err := v.Scan(timeline.Search{Mask: only(id, probe.Everywhere), Match: func(hit *probe.Hit) (done bool) {
		p, count := v.process(hit.Process), v.Now().Count
		if p.Identity != id {
			return false
		}
		current := cell.State(p.Reader)
		changed := !bytes.Equal(current, state)
		// The runtime makes an entry of a map, and the line then fills it in. That is one change.
		unfinished := p.SiteOf(hit).Kind == debuginfo.Return && hit.G == g && hit.SP == sp
		if g, sp = hit.G, hit.SP; changed && unfinished {
			return false
		}
		if collected := p.Collections(); changed || collected != collections || !present && count > now.Passed() {
			switch collections = collected; {
			case !slot.Renewed(p):
			case present:
				return true
			default:
				w.changes, changed = nil, changed && slices.ContainsFunc(current, func(b byte) bool { return b != 0 })
			}
			state, present = append(state[:0], current...), count > now.Passed()
		}
		if changed && same != 0 {
			done = !w.note(change{before: same, after: count})
		}
		same = count
		return done
	}}, v.line.Lives[id])
	return w, err
}

// watchInFrame finds the changes to an expression at the probes of one call.
func (v *view) watchInFrame(e *value.Expression, frame *inspect.Frame, now timeline.Moment) (*watch, error) {
	if frame.Site == nil {
		return nil, errors.New("nothing is known of this frame's variables")
	}
	call, instance := frame.Call, frame.Site.Instance(frame.Level)
	w := &watch{read: func(p *inspect.Process, hit *probe.Hit) value.Value {
		return p.FrameAt(hit, p.SiteOf(hit).Level(instance)).Scope().Evaluate(e)
	}}
	if found, err := v.Backward(v.entryOf(call), timeline.Span{Last: now.Count}); err != nil || !found {
		return nil, cmp.Or(err, errors.New("the start of this call cannot be found"))
	}
	// state is how the value was last printed, if it was known. Bytes would change when a stack moves.
	var state string
	var previous uint64
	var lostAt int
	visit := func(p *inspect.Process, hit *probe.Hit) (done bool) {
		site, count := p.SiteOf(hit), v.Now().Count
		if p.CallAt(hit) != call {
			return false
		} else if site.Kind == debuginfo.Entry && previous != 0 {
			return true // The function is called again.
		} else if site.Level(instance) < 0 {
			return false
		}
		line := site.Calls()[site.Level(instance)].Line
		current := w.read(p, hit)
		switch _, unknown := errors.AsType[value.UnknownName](current.Err()); {
		case unknown:
			state, lostAt = "", 0
		case current.Partial() && lostAt != 0 && lostAt != line:
			lostAt = -1
		case current.Partial():
			lostAt = line
		default:
			printed := current.Format(value.Full)
			if printed != state && previous != 0 {
				done = !w.note(change{previous, count, lostAt < 0})
			}
			state, lostAt = printed, 0
		}
		previous = count
		return done
	}
	search, done := v.follow(only(call.Process, probe.MaskOf(call.Entry)), visit)
	defer done()
	search.Match(v.Hit())
	_, err := v.Forward(search, v.line.Lives[call.Process].Last)
	return w, err
}

// Changes returns how many changes of a watchpoint lie before now, and how many after.
func (d *Debugger) Changes(p *Point) (earlier, later int) {
	earlier = p.watch.earlier(d.Now())
	return earlier, len(p.watch.changes) - earlier
}

func (w *watch) earlier(now timeline.Moment) int {
	return sort.Search(len(w.changes), func(i int) bool { return w.changes[i].before > now.Passed() })
}

// nextChange returns the nearest change of all watchpoints in a direction, or nil.
func (d *Debugger) nextChange(direction Direction) (nearest *Point, at change) {
	for _, p := range d.Points {
		if p.Kind != Watchpoint {
			continue
		}
		changes := p.watch.changes
		if direction == Backward {
			if i := p.watch.earlier(d.Now()) - 1; i >= 0 && (nearest == nil || changes[i].before > at.before) {
				nearest, at = p, changes[i]
			}
			continue
		}
		i := sort.Search(len(changes), func(i int) bool { return changes[i].after > d.Now().Count })
		if i < len(changes) && (nearest == nil || changes[i].after < at.after) {
			nearest, at = p, changes[i]
		}
	}
	return nearest, at
}

// gotoChange goes to the statement that makes a change, or going forward to the one after it.
func (d *Debugger) gotoChange(p *Point, c change, direction Direction) (Stop, error) {
	var values [2]string
	var line string
	for i, count := range []uint64{c.before, c.after} {
		if err := d.GotoProbe(count); err != nil {
			return Stop{}, err
		}
		d.arrive(d.node)
		hit := d.view.Hit()
		current := p.watch.read(d.view.process(hit.Process), hit)
		values[i] = current.Describe(value.Brief)
		if _, unknown := errors.AsType[value.UnknownName](current.Err()); unknown || errors.Is(current.Err(), value.ErrNoKey) {
			values[i] = "nothing"
		}
		if f, err := d.Frame(); err == nil && i == 0 {
			line = f.String()
		}
	}
	what := "has been changed by " + line
	if direction == Backward {
		if err := d.GotoProbe(c.before); err != nil {
			return Stop{}, err
		}
		d.arrive(d.node)
		what = "is changed by this line"
	}
	if c.vague {
		what += ", or earlier while it was optimised out"
	}
	return Stop{p, fmt.Sprintf("Watchpoint %d: %s %s\n  old: %s\n  new: %s", p.ID, p.What, what, values[0], values[1])}, nil
}
