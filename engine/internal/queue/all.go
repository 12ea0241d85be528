package queue

import (
	"iter"

	"github.com/seedfall/seedfall/engine/plan"
)

// All yields each value and its time, in no useful order.
func (q *Queue[T]) All() iter.Seq2[plan.Duration, T] {
	return func(yield func(plan.Duration, T) bool) {
		for _, it := range q.items {
			if !yield(it.at, it.value) {
				return
			}
		}
	}
}
