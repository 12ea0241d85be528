// Package faults decides when faults strike. It draws them from a seed or follows a schedule, and records them.
//
// Each kind has a random stream for each node, so turning one kind off leaves the draws of the others alone.
package faults

import (
	"cmp"
	"slices"

	"github.com/seedfall/seedfall/engine/internal/queue"
	"github.com/seedfall/seedfall/engine/internal/rng"
	"github.com/seedfall/seedfall/engine/plan"
)

// Source is the faults of one world.
type Source struct {
	// AtMaxDown is set while max_down nodes are down. crash_on_io, which would take down another, is then not drawn.
	AtMaxDown bool

	// following is whether faults come from a schedule, and not from the seed.
	following bool
	// open is whether the plan lets faults be drawn now. stopped is whether none may strike, even from a schedule.
	open, stopped bool

	nodes      []string
	generators []generator
	scheduled  []plan.Fault // timed faults to follow, by time; shared between clones
	// due orders generators, or else scheduled faults, by their next time.
	due queue.Queue[int]
	ops []opCounter // by node, and then by kind
	// immune has the nodes whose operations no fault strikes for now.
	immune []bool

	// seed and timing are those of the latest Draw. closesAt is when faults will stop being drawn.
	seed     uint64
	timing   plan.Timing
	closesAt plan.Duration
	// hosts has one entry for each of nodes, of which the first servers are not the workload's.
	hosts   []host
	servers int
	// bootChance is the chance that one of stoppers is aimed at a first boot.
	bootChance float64
	stoppers   []generator
	// healing has the faults that wait for another to end.
	healing []Due
	// extra has the faults whose time was set by an event or by another fault. extras counts them.
	extra  queue.Queue[Due]
	extras uint64

	recorded []plan.Fault
	lingers  plan.Duration
	// Strays counts the faults of a schedule that were injected outside the time in which the plan allows faults.
	Strays int
}

// generator draws the times of one kind of fault on one node.
type generator struct {
	kind   plan.Kind
	node   string
	mean   int64
	stream rng.Stream
}

// opCounter picks the operations that one kind of fault strikes on one node.
type opCounter struct {
	count     uint64
	chance    float64
	stream    rng.Stream
	scheduled []plan.Fault // by Op; shared between clones
}

// Draw returns a Source whose faults come from the seed. nodes are the names of the hosts, in order.
func Draw(p *plan.Plan, seed uint64, nodes []string) *Source {
	s := newSource(nodes)
	s.Draw(p, seed, 0)
	return s
}

// Draw makes the faults from now on come from a seed.
func (s *Source) Draw(p *plan.Plan, seed uint64, now plan.Duration) {
	s.forget(false)
	s.seed, s.timing, s.servers = seed, timingOf(p, seed), len(p.Nodes)
	if slices.Contains(p.Faults.AimAt, plan.AtBoot) {
		s.bootChance = float64(p.Faults.Aim)
	}
	levels(p, s.nodes, func(index int, name string, spec *plan.Spec, level float64) {
		if spec.Stops != plan.NoStop && spec.Trigger == plan.AtRandomTimes && index >= 0 {
			s.stoppers = append(s.stoppers, generator{kind: spec.Kind, node: name, mean: meanGap(level)})
		}
		level *= Scale(p, seed, spec.Kind)
		if stream := rng.New(seed, string(spec.Kind), name); spec.Trigger == plan.OnOperation {
			c := s.counter(index, opIndex(spec.Kind))
			c.chance, c.stream = min(1, level), stream
		} else if level > 0 {
			s.generators = append(s.generators, generator{spec.Kind, name, meanGap(level), stream})
		}
	})
	if s.open {
		s.Start(now)
	}
}

func meanGap(rate float64) int64 { return int64(min(float64(plan.Second)/rate, maxMeanGap)) }

// maxMeanGap, about two years, keeps the arithmetic of the rarest faults from overflowing.
const maxMeanGap = 1 << 56

// Follow returns a Source whose faults are those of a schedule.
func Follow(schedule []plan.Fault, nodes []string) *Source {
	s := newSource(nodes)
	s.Follow(schedule, 0)
	return s
}

// Follow makes the faults from now on those of a schedule.
func (s *Source) Follow(schedule []plan.Fault, now plan.Duration) {
	s.forget(true)
	for _, f := range schedule {
		if f.Op != 0 || f.At >= now {
			s.add(f)
		}
	}
	for i := range s.ops {
		slices.SortStableFunc(s.ops[i].scheduled, byOp)
	}
}

func byOp(a, b plan.Fault) int { return cmp.Compare(a.Op, b.Op) }

// forget drops the faults to come.
func (s *Source) forget(following bool) {
	// The pauses of a schedule that already wait have had their time, so another schedule with the same past has them too.
	if !s.following || !following {
		s.dropWaiting()
	}
	s.following, s.generators, s.scheduled, s.due = following, nil, nil, queue.Queue[int]{}
	s.timing, s.bootChance, s.stoppers = plan.Timing{}, 0, nil
	for i := range s.ops {
		s.ops[i] = opCounter{count: s.ops[i].count}
	}
}

// dropWaiting drops the faults that wait for something other than a generator or a schedule.
func (s *Source) dropWaiting() {
	s.healing, s.extra = nil, queue.Queue[Due]{}
	for i := range s.hosts {
		s.hosts[i].aimed, s.hosts[i].stops = nil, nil
	}
}

func (s *Source) add(f plan.Fault) {
	f.Note = ""
	if k := opIndex(f.Kind); k < 0 && (!s.stopped || f.Kind == plan.Reseed) {
		s.due.Push(f.At, uint64(len(s.scheduled)), len(s.scheduled))
		s.scheduled = append(s.scheduled, f)
	} else if i := slices.Index(s.nodes, f.Node); k >= 0 && i >= 0 {
		c := s.counter(i, k)
		c.scheduled = append(c.scheduled, f)
	}
}

// Add adds a fault to the schedule that the Source follows.
func (s *Source) Add(f plan.Fault) {
	k, i := opIndex(f.Kind), slices.Index(s.nodes, f.Node)
	if k < 0 || i < 0 {
		s.scheduled = slices.Clip(s.scheduled)
		s.add(f)
		return
	}
	c := s.counter(i, k)
	c.scheduled = slices.Clip(c.scheduled)
	s.add(f)
	slices.SortStableFunc(c.scheduled, byOp)
}

// Operations returns how many of a node's operations a kind of fault could have struck.
func (s *Source) Operations(node int, kind plan.Kind) uint64 {
	return s.counter(node, opIndex(kind)).count
}

func (s *Source) counter(node, kind int) *opCounter { return &s.ops[node*len(opKinds)+kind] }

func newSource(nodes []string) *Source {
	return &Source{
		nodes: nodes, ops: make([]opCounter, len(nodes)*len(opKinds)), immune: make([]bool, len(nodes)),
		hosts: make([]host, len(nodes)), closesAt: queue.Never,
	}
}

// Clone returns an independent copy.
func (s *Source) Clone() *Source {
	c := *s
	c.generators = slices.Clone(s.generators)
	c.due, c.extra, c.hosts = s.due.Clone(), s.extra.Clone(), slices.Clone(s.hosts)
	for i := range c.hosts {
		h := &c.hosts[i]
		h.aimed, h.stops = slices.Clone(h.aimed), slices.Clone(h.stops)
	}
	c.timing.AimAt, c.stoppers, c.healing = slices.Clone(s.timing.AimAt), slices.Clone(s.stoppers), slices.Clone(s.healing)
	c.ops, c.immune = slices.Clone(s.ops), slices.Clone(s.immune)
	c.recorded = slices.Clone(s.recorded)
	return &c
}

// Following reports whether the faults come from a schedule, and so have their details already.
func (s *Source) Following() bool { return s.following }

// Start lets faults be drawn from now on. A schedule says for itself when its faults strike.
func (s *Source) Start(now plan.Duration) {
	s.open = !s.stopped
	for i := 0; s.open && i < len(s.generators); i++ {
		s.drawNext(i, now)
	}
}

// Hurry divides the wait for the next timed fault by times. It does nothing to a schedule.
func (s *Source) Hurry(now plan.Duration, times int64) {
	if !s.following && s.due.Len() > 0 {
		at, i := s.due.Pop()
		s.due.Push(now+1+(at-now-1)/plan.Duration(times), uint64(i), i)
	}
}

// Close undoes Start: no faults are drawn until the next one.
func (s *Source) Close() {
	if s.open = false; !s.following {
		s.due = queue.Queue[int]{}
		s.dropWaiting()
	}
}

// Stop ends all faults for good. The reseeds of a schedule still happen, since they are not faults.
func (s *Source) Stop() {
	pending := s.due
	s.dropWaiting()
	s.open, s.stopped, s.due = false, true, queue.Queue[int]{}
	for s.following && pending.Len() > 0 {
		if at, i := pending.Pop(); s.scheduled[i].Kind == plan.Reseed {
			s.due.Push(at, uint64(i), i)
		}
	}
}

// SetImmune says whether to leave a node's operations alone.
func (s *Source) SetImmune(node int, immune bool) { s.immune[node] = immune }

// drawNext draws when generator i gives its next fault.
func (s *Source) drawNext(i int, now plan.Duration) {
	g := &s.generators[i]
	s.due.Push(now+1+plan.Duration(g.stream.Exponential(g.mean)), uint64(i), i)
}

// Next returns when the next timed fault is due, or queue.Never.
func (s *Source) Next() plan.Duration { return min(s.due.Next(), s.extra.Next()) }

// Take returns the timed fault that is due, or false if it has begun to wait for its target. One that was drawn has no
// details but its Salt, and its Cuts if it repeats another.
func (s *Source) Take() (Due, bool) {
	if s.extra.Next() < s.due.Next() {
		_, due := s.extra.Pop()
		return due, true
	}
	at, i := s.due.Pop()
	if s.following {
		return Due{Fault: s.scheduled[i]}, true
	}
	g := &s.generators[i]
	f := plan.Fault{At: at, Kind: g.kind, Node: g.node, Salt: uint32(g.stream.Uint64())}
	s.drawNext(i, at)
	return s.aim(Due{Fault: f})
}

// Record adds a fault to the schedule. The pointer is for setting its Note, and is valid until the next fault.
func (s *Source) Record(f plan.Fault) *plan.Fault {
	if trigger := f.Kind.Spec().Trigger; !s.open && trigger != plan.AtStart && trigger != plan.ByBranching {
		s.Strays++
	}
	s.recorded = append(s.recorded, f)
	return s.Last()
}

// Last returns the fault recorded last.
func (s *Source) Last() *plan.Fault { return &s.recorded[len(s.recorded)-1] }

// LastAt returns when the last fault struck, or when a request that it holds back is to arrive, or 0.
func (s *Source) LastAt() plan.Duration {
	if len(s.recorded) == 0 {
		return 0
	}
	return max(s.Last().At, s.lingers)
}

// Lingers is told that a fault of an operation has its effect only later.
func (s *Source) Lingers(until plan.Duration) { s.lingers = max(s.lingers, until) }

// StruckSince reports whether a fault that matches has struck at or after a time.
func (s *Source) StruckSince(at plan.Duration, match func(*plan.Fault) bool) bool {
	for i := len(s.recorded) - 1; i >= 0 && s.recorded[i].At >= at; i-- {
		if match(&s.recorded[i]) {
			return true
		}
	}
	return s.lingers > at
}

// Schedule returns the faults that have struck. It is never nil.
func (s *Source) Schedule() []plan.Fault { return append([]plan.Fault{}, s.recorded...) }

// MaybeInject counts an operation at which a fault of this kind could be injected. If one is due, it records and
// returns it, and the caller must apply it.
func (s *Source) MaybeInject(now plan.Duration, node int, kind plan.Kind) *plan.Fault {
	c := s.counter(node, opIndex(kind))
	c.count++
	if s.stopped || !s.open && !s.following || s.immune[node] {
		return nil
	}
	if s.following {
		for len(c.scheduled) > 0 && c.scheduled[0].Op < c.count {
			c.scheduled = c.scheduled[1:]
		}
		if len(c.scheduled) == 0 || c.scheduled[0].Op != c.count {
			return nil
		}
		f := c.scheduled[0]
		f.At = now
		return s.Record(f)
	}
	if c.chance == 0 || !c.stream.Chance(c.chance) || kind == plan.CrashOnIO && s.AtMaxDown {
		return nil
	}
	return s.Record(plan.Fault{At: now, Kind: kind, Node: s.nodes[node], Op: c.count, Salt: uint32(c.stream.Uint64())})
}

// Spare counts an operation at which no fault of this kind is to be injected.
func (s *Source) Spare(node int, kind plan.Kind) { s.counter(node, opIndex(kind)).count++ }

// Details returns the stream from which one aspect of a fault is drawn, such as which writes it tears.
func Details(f *plan.Fault, aspect string) rng.Stream { return rng.New(uint64(f.Salt), aspect) }
