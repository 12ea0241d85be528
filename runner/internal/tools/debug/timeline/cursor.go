package timeline

import (
	"errors"
	"fmt"
	"iter"
	"math"

	"github.com/seedfall/seedfall/engine"
	"github.com/seedfall/seedfall/engine/plan"
	"github.com/seedfall/seedfall/internal/child"
	"github.com/seedfall/seedfall/internal/probe"
)

// Cursor is a world that is stopped at a Moment of a Timeline.
//
// A probe is in the middle of a step of the engine, so the world runs in a coroutine, which waits there.
type Cursor struct {
	line   *Timeline
	world  *engine.World
	tracer *probe.Tracer
	now    Moment
	// hit is nil unless now is a probe.
	hit *probe.Hit
	// runs counts the times that a world has been run.
	runs int
	// ended is set once the world has run to its end, and is at no Moment.
	ended bool

	// resume and abandon are nil unless the coroutine is waiting at a probe, or running.
	resume  func() (error, bool)
	abandon func()
	search  Search
	found   bool
}

// Search looks for probes.
type Search struct {
	// Mask chooses those to look at. Match may be given others too.
	Mask func(probe.Identity) probe.Mask
	// Match is called while the Cursor is at the probe.
	Match func(*probe.Hit) bool
	// Jumped, if set, is called when a search backward has moved to a pause. It returns whether to look at earlier probes
	// than those from there on.
	Jumped func() bool
}

// Cursor returns one that is nowhere until its first Seek.
func (t *Timeline) Cursor() *Cursor { return &Cursor{line: t, ended: true} }

// Now returns where the Cursor is.
func (c *Cursor) Now() Moment { return c.now }

// Generation changes whenever what was read from the world may no longer be used, even if the Cursor is back where it was.
func (c *Cursor) Generation() int { return c.runs }

// Hit returns the probe that it is at, or nil at a pause.
func (c *Cursor) Hit() *probe.Hit { return c.hit }

// World returns the world, to be read.
func (c *Cursor) World() engine.Probing { return engine.Probing{World: c.world} }

// Close frees the world.
func (c *Cursor) Close() {
	if c.abandon != nil {
		c.abandon()
	}
	if c.world != nil {
		c.world.Close()
	}
	*c = Cursor{line: c.line, runs: c.runs, ended: true}
}

func (c *Cursor) restore(from checkpoint) {
	if c.Close(); from.snapshot == nil {
		c.world = engine.New(c.line.setup)
	} else {
		c.world = from.snapshot.Restore(nil)
	}
	c.now, c.ended = from.Moment, false
	c.tracer = &probe.Tracer{Count: from.Count, Mask: func(id probe.Identity) probe.Mask {
		if c.search.Mask == nil {
			return 0
		}
		return c.search.Mask(id)
	}}
	c.World().Follow(c.tracer)
}

// errAbandoned unwinds a world that waits at a probe, and is no longer wanted.
var errAbandoned = errors.New("abandoned")

// run goes on until a search matches, a count of probes is reached, or, unless it starts at a probe, a time.
func (c *Cursor) run(search Search, until uint64, limit plan.Duration) error {
	if c.resume == nil {
		c.resume, c.abandon = iter.Pull(func(yield func(error) bool) { c.coroutine(limit, yield) })
	}
	c.search, c.tracer.Until, c.found = search, until, false
	c.runs++
	end := child.Watch(c.world.String())
	err, waiting := c.resume()
	if end(); err != nil || !waiting {
		c.abandon()
		c.resume, c.abandon, c.hit = nil, nil, nil
	}
	return err
}

func (c *Cursor) coroutine(limit plan.Duration, yield func(error) bool) {
	abandoned := false
	defer func() {
		if abandoned {
			_ = recover() // wazero has recovered it already, and native code has not.
		}
	}()
	c.tracer.Hit = func(hit *probe.Hit) {
		c.hit, c.now = hit, Moment{Count: c.tracer.Count, At: plan.Duration(hit.At)}
		c.found = c.search.Match != nil && c.search.Match(hit)
		if (c.found || c.now.Count == c.tracer.Until) && !yield(nil) {
			abandoned = true
			panic(errAbandoned)
		}
	}
	result, err := c.world.RunWhile(limit, func() bool { return c.line.ctx.Err() == nil })
	if abandoned {
		return
	}
	if err == nil {
		err = c.line.ctx.Err()
	}
	if c.now, c.ended = (Moment{c.tracer.Count, true, limit}), result != nil || err != nil; err != nil {
		yield(err)
	}
}

// Seek goes to a Moment.
func (c *Cursor) Seek(to Moment) error {
	from := c.line.before(to)
	if to.Paused {
		if c.ended || !c.now.Paused || c.now.At > to.At || c.now.At < from.At {
			c.restore(from)
		}
		return c.run(Search{}, 0, to.At)
	}
	if !c.ended && !c.now.Paused && c.now.Count == to.Count {
		return nil
	}
	if c.ended || c.now.Count >= to.Count || c.now.Count < from.Count {
		c.restore(from)
	}
	if err := c.run(Search{}, to.Count, math.MaxInt64); err != nil {
		return err
	} else if c.hit == nil {
		return fmt.Errorf("the run did not repeat itself: it ended after %d of %d statements", c.now.Count, to.Count)
	}
	return nil
}

// Forward goes to the first match after now, and no later than the probe last. With none, it may be anywhere.
func (c *Cursor) Forward(search Search, last uint64) (found bool, err error) {
	if c.now.Count >= last {
		return false, nil
	}
	err = c.run(search, last, math.MaxInt64)
	return c.found, err
}

// Backward goes to the last match in a Span. With none, it may be anywhere. Match sees stretches of the Span, the latest
// first, and the probes of each in order.
func (c *Cursor) Backward(search Search, in Span) (found bool, err error) {
	var latest uint64
	noting := Search{Mask: search.Mask, Match: func(hit *probe.Hit) bool {
		if search.Match(hit) && c.now.Count > in.After {
			latest = c.now.Count
		}
		return false
	}}
	for more := true; more && latest == 0 && in.Last > in.After; {
		from := c.line.before(Moment{Count: in.Last})
		c.restore(from)
		more = search.Jumped == nil || search.Jumped()
		if search.Jumped == nil && in.After > from.Count {
			if err := c.run(Search{}, in.After, math.MaxInt64); err != nil {
				return false, err
			}
		}
		if err := c.run(noting, in.Last, math.MaxInt64); err != nil {
			return false, err
		}
		in.Last = from.Count
	}
	if latest == 0 {
		return false, nil
	}
	return true, c.Seek(Moment{Count: latest})
}

// Scan shows all the probes of a Span to a search, in order, until it matches. It may show earlier ones too.
func (c *Cursor) Scan(search Search, in Span) error {
	c.restore(c.line.before(Moment{Count: in.After + 1}))
	_, err := c.Forward(search, in.Last)
	return err
}
