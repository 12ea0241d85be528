package summaryfile

import (
	"fmt"
	"math"
	"slices"

	"github.com/seedfall/seedfall/engine"
	"github.com/seedfall/seedfall/runner/internal/text"
)

// Utilization says how much each seed still adds. A signal is a property that held, a kind of fault that fired, or a
// distinct failure.
type Utilization struct {
	// Curve has the totals after some numbers of seeds. It ends with all of them.
	Curve []Point `json:"curve"`
	// LastNew is how many seeds had run when the last new block or signal came.
	LastNew int `json:"last_new"`
	// Unique counts the seeds with a block or signal that no other has. Its share of all seeds estimates the chance
	// that one more would find something new.
	Unique int `json:"unique"`
	// Answer and Reason answer "would more seeds help?".
	Answer Answer `json:"answer"`
	Reason string `json:"reason"`
}

// Point is what the first Seeds seeds reached together.
type Point struct {
	Seeds   int `json:"seeds"`
	Blocks  int `json:"blocks"`
	Signals int `json:"signals"`
}

// Answer says whether more seeds would help.
type Answer string

// The answers.
const (
	Yes      Answer = "yes"
	Slowly   Answer = "slowly"
	Unlikely Answer = "unlikely"
	// FixFirst is for a sweep in which most seeds end early.
	FixFirst Answer = "fix_first"
)

const (
	// With fewer than fewSeeds, finding nothing new says little.
	fewSeeds = 30
	// More seeds are worth running if at least one in worthwhileSeeds finds something new.
	worthwhileSeeds = 100
	// curveSteps is about how many points a curve has at most.
	curveSteps = 400
)

// discoveries records which seed was first to reach each block and signal, and whether another has reached it since. A
// seed is identified by its index in the sweep.
type discoveries struct {
	blocks  map[string]*firstFinders // by binary
	signals firstFinders
	numbers map[string]int // of signals
	indexes map[uint64]int
	// gains has what each seed added.
	gains []Point
}

// firstFinders tracks a set of numbered blocks or signals: which were reached by exactly one seed, and which by more.
type firstFinders struct {
	again engine.BlockSet
	// finder has, for each thing that exactly one seed has reached, that seed's index.
	finder map[int]int
}

// add records that the seed at an index reached a thing that is not in again, and reports whether it was the first to
// do so.
func (f *firstFinders) add(thing, index int) bool {
	if _, once := f.finder[thing]; once {
		delete(f.finder, thing)
		f.again.Add(thing)
		return false
	}
	if f.finder == nil {
		f.finder = map[int]int{}
	}
	f.finder[thing] = index
	return true
}

// begin starts the next seed, with its coverage. It skips the blocks that two seeds have already reached, which keeps
// it cheap.
func (n *discoveries) begin(seed uint64, coverage engine.Coverage) {
	if n.blocks == nil {
		n.blocks, n.numbers, n.indexes = map[string]*firstFinders{}, map[string]int{}, map[uint64]int{}
	}
	var gain Point
	n.indexes[seed] = len(n.gains)
	for binary, set := range coverage {
		if n.blocks[binary] == nil {
			n.blocks[binary] = &firstFinders{}
		}
		f := n.blocks[binary]
		for block := range set.Without(f.again) {
			if f.add(block, len(n.gains)) {
				gain.Blocks++
			}
		}
	}
	n.gains = append(n.gains, gain)
}

// signal records that the current seed gave a signal. Call it at most once for each name and seed.
func (n *discoveries) signal(name string) {
	number, known := n.numbers[name]
	if !known {
		number = len(n.numbers)
		n.numbers[name] = number
	}
	if index := len(n.gains) - 1; !n.signals.again.Has(number) && n.signals.add(number, index) {
		n.gains[index].Signals++
	}
}

// utilization computes the curve and the answer. failures has the seeds of each distinct failure.
func (n *discoveries) utilization(failures [][]uint64, passed int) Utilization {
	gains, unique := slices.Clone(n.gains), map[int]bool{}
	for _, seeds := range failures {
		first := len(gains) - 1
		for _, seed := range seeds {
			first = min(first, n.indexes[seed])
		}
		if gains[first].Signals++; len(seeds) == 1 {
			unique[first] = true
		}
	}
	for _, f := range n.blocks {
		for _, index := range f.finder {
			unique[index] = true
		}
	}
	for _, index := range n.signals.finder {
		unique[index] = true
	}

	u := Utilization{Unique: len(unique), Curve: []Point{}}
	var total Point
	next := 0
	for index, gain := range gains {
		total = Point{index + 1, total.Blocks + gain.Blocks, total.Signals + gain.Signals}
		found := gain != Point{}
		if found {
			u.LastNew = total.Seeds
		}
		// Points thin out as seeds grow, to suit a logarithmic axis.
		if found && total.Seeds >= next || total.Seeds == len(gains) {
			u.Curve, next = append(u.Curve, total), total.Seeds+total.Seeds*10/curveSteps
		}
	}
	u.Answer, u.Reason = u.answer(len(gains), passed)
	return u
}

func firstSeeds(count int) string {
	if count <= 1 {
		return "the first"
	}
	return fmt.Sprint("the first ", count)
}

func (u *Utilization) answer(seeds, passed int) (Answer, string) {
	switch {
	case 2*passed < seeds:
		return FixFirst, fmt.Sprintf("%d of %s did not pass. A run ends at its first failure, so these hide whatever lies behind them.",
			seeds-passed, text.Count(seeds, "seed"))
	case seeds < fewSeeds:
		return Yes, fmt.Sprintf("With only %s, a bug that strikes one run in %d would be missed more often than not.",
			text.Count(seeds, "seed"), 2*seeds+1)
	case u.Unique == 0:
		// The largest chance p for which (1-p)^seeds is 5% is just under 3/seeds.
		return Unlikely, fmt.Sprintf("Every block and signal was reached by at least two seeds, and %s reached them all. "+
			"A bug that strikes one run in %d would have shown, with 95%% confidence. "+
			"Other faults or a richer workload are the better bet.", firstSeeds(u.LastNew), seeds/3)
	}
	every := int(math.Round(float64(seeds) / float64(u.Unique)))
	reason := fmt.Sprintf("%d of %d seeds reached a block or signal that no other did, so expect something new from about one more seed in %d.",
		u.Unique, seeds, every)
	if every <= worthwhileSeeds {
		return Yes, reason
	}
	return Slowly, reason
}
