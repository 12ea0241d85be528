package failure

import (
	"cmp"
	"maps"
	"slices"

	"github.com/seedfall/seedfall/engine"
)

// Variant is one wording of a failure, as the lowest of its seeds gives it.
type Variant struct {
	Message string `json:"message"`
	Seed    uint64 `json:"seed"`
	Count   int    `json:"count"`
}

// Variants collects the messages of one cause that differ in a word, and not only in numbers. Grouping has to guess
// which words are ids, so a report lists these, and a wrong guess hides no bug. The zero value is ready for use.
type Variants struct{ byWording map[string]Variant }

func wording(r *engine.Result) string {
	if isHistoryFailure(r) || r.Verdict == engine.Nondeterministic {
		return ""
	}
	return masker{node: r.Node, keepWords: true}.mask(colors.ReplaceAllString(r.Message, ""))
}

// Add takes in a result.
func (v *Variants) Add(r *engine.Result) {
	if v.byWording == nil {
		v.byWording = map[string]Variant{}
	}
	key := wording(r)
	known := v.byWording[key]
	if known.Count++; known.Count == 1 || r.Seed < known.Seed {
		known.Message, known.Seed = r.Message, r.Seed
	}
	v.byWording[key] = known
}

// Besides lists the variants other than that of a result, the most frequent first.
func (v *Variants) Besides(r *engine.Result) []Variant {
	others := maps.Clone(v.byWording)
	delete(others, wording(r))
	return slices.SortedFunc(maps.Values(others), func(a, b Variant) int {
		return cmp.Or(cmp.Compare(b.Count, a.Count), cmp.Compare(a.Seed, b.Seed), cmp.Compare(a.Message, b.Message))
	})
}
