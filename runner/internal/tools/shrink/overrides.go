package shrink

import (
	"context"
	"maps"
	"math"
	"regexp"
	"slices"
	"strconv"
	"time"

	"github.com/seedfall/seedfall/engine"
	"github.com/seedfall/seedfall/engine/plan"
)

// removePreemption tries to turn preemption off everywhere.
func (s *shrinker) removePreemption(ctx context.Context) error {
	p := s.runner.Setup.Plan
	if p.Preempt.Strategy == plan.PreemptNone {
		return nil
	}
	_, err := s.first(ctx, "removing preemptions", s.withRetries(s.preemptingUntil(0, p.Machines()...), 0)...)
	return err
}

// endPreemptionEarly bisects for the earliest time from which each machine can do without preemption.
func (s *shrinker) endPreemptionEarly(ctx context.Context) error {
	const halvings = 8
	p := s.runner.Setup.Plan
	if p.Preempt.Strategy == plan.PreemptNone {
		return nil
	}
	for _, machine := range p.Machines() {
		low, high := plan.Duration(0), s.best.Time
		if given, ok := s.best.Overrides.PreemptUntil[machine]; ok {
			high = given
		}
		for i, at := 0, low; i <= halvings && low < high; i, at = i+1, low+(high-low)/2 {
			if fails, err := s.first(ctx, "removing preemptions", s.preemptingUntil(at, machine)); err != nil {
				return err
			} else if fails {
				high = at
			} else {
				low = at
			}
		}
	}
	return nil
}

func (s *shrinker) preemptingUntil(at plan.Duration, machines ...string) *candidate {
	c := s.current()
	c.Overrides.PreemptUntil = map[string]plan.Duration{}
	maps.Copy(c.Overrides.PreemptUntil, s.best.Overrides.PreemptUntil)
	for _, machine := range machines {
		c.Overrides.PreemptUntil[machine] = at
	}
	return c
}

// cutDuration shortens the config's duration, if the run fails by reaching it. The longer run has shown that waiting
// does not help. What is left is several times what the workload and the faults take, so that a fixed program passes.
func (s *shrinker) cutDuration(ctx context.Context) error {
	const margin = 4
	if s.calm == 0 || s.best.Verdict != engine.Timeout && s.best.Class != engine.Deadlock {
		return nil
	}
	quiet := plan.Duration(0)
	for _, f := range s.best.Faults {
		quiet = max(quiet, f.At+f.For)
	}
	var candidates []*candidate
	for _, d := range roundBelow(min(s.best.Time, s.runner.Setup.Plan.Duration)) {
		if d/margin >= s.calm+quiet {
			c := s.current()
			c.Overrides.Duration, c.deadline = d, s.best.Time
			candidates = append(candidates, c)
		}
	}
	_, err := s.first(ctx, "cutting the duration", candidates...)
	return err
}

func (s *shrinker) args() []string {
	if args := s.best.Overrides.Args; len(args) > 0 {
		return args
	}
	return s.runner.Setup.Plan.Workload.Args
}

// size matches an argument that is a whole number or a duration, or a flag that is set to one.
var size = regexp.MustCompile(`^(--?[\w.-]+=)?(?:([1-9]\d{0,8})|(\d[\d.hms]*[hms]))$`)

// scaled returns arguments of which one has been multiplied by a factor below 1, and rounded up. If that one is no
// size, they are unchanged.
func scaled(args []string, i int, factor float64) []string {
	args = slices.Clone(args)
	match := size.FindStringSubmatch(args[i])
	if match == nil {
		return args
	}
	if n, err := strconv.Atoi(match[2]); err == nil {
		args[i] = match[1] + strconv.Itoa(int(math.Ceil(float64(n)*factor)))
	} else if d, err := time.ParseDuration(match[3]); err == nil {
		const unit = 10 * time.Millisecond
		if shorter := time.Duration(math.Ceil(float64(d/unit)*factor)) * unit; shorter > 0 && shorter < d {
			args[i] = match[1] + shorter.String()
		}
	}
	return args
}

// timeWithoutFaults returns how long the workload takes with some arguments, or 0 if it does not pass.
func (s *shrinker) timeWithoutFaults(ctx context.Context, args []string) (plan.Duration, error) {
	c := s.preemptingUntil(0, s.runner.Setup.Plan.Machines()...)
	c.Faults, c.Overrides.Args = c.Faults[:0], args
	r, err := s.runOnce(ctx, c)
	if err != nil || r.Verdict != engine.Pass {
		return 0, err
	}
	return r.Time, nil
}

// findLength looks for the argument that says how long the workload goes on: halving it about halves the run.
func (s *shrinker) findLength(ctx context.Context) error {
	for i := 0; i < len(s.args()) && s.length < 0 && s.calm > 0 && !s.failsMidway(); i++ {
		args := scaled(s.args(), i, 0.5)
		if slices.Equal(args, s.args()) {
			continue
		}
		took, err := s.timeWithoutFaults(ctx, args)
		if err != nil {
			return err
		}
		if took > 0 && took < s.calm-s.calm/3 {
			s.length = i
		}
	}
	return nil
}

// shrinkWorkload halves the sizes among the workload's arguments, while that makes the run fail sooner. It leaves a
// duration alone unless it is the workload's length, as a shorter timeout would fail a correct program too.
func (s *shrinker) shrinkWorkload(ctx context.Context) error {
	for i := range s.args() {
		if match := size.FindStringSubmatch(s.args()[i]); match == nil || match[2] == "" && i != s.length {
			continue
		}
		for halved := true; halved; {
			same, early := s.current(), s.current()
			args := scaled(s.args(), i, 0.5)
			if slices.Equal(args, s.args()) {
				break
			}
			after := s.runner.Setup.Plan.Faults.After
			for k := range early.Faults {
				if f := &early.Faults[k]; f.At > after {
					f.At, f.Op = after+(f.At-after)/2, 0
				}
			}
			for _, c := range []*candidate{same, early} {
				c.Overrides.Args, c.moved, c.deadline = args, true, s.best.Time
			}
			var err error
			if halved, err = s.first(ctx, "shrinking the workload", append(s.withRetries(same, 0), early)...); err != nil {
				return err
			}
		}
	}
	return nil
}
