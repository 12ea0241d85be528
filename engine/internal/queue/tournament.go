package queue

import (
	"math/bits"
	"slices"

	"github.com/seedfall/seedfall/engine/plan"
)

// Tournament is a tournament tree. It holds one time for each of a fixed number of players, such as the nodes of a
// world. Changing a time takes logarithmic time, and finding the earliest takes constant time.
type Tournament struct {
	// tree is a complete binary tree from index 1, whose leaves are the players.
	tree []entrant
}

type entrant struct {
	at     plan.Duration
	player int
}

// NewTournament returns a Tournament whose times are all Never.
func NewTournament(players int) Tournament {
	tree := make([]entrant, 2<<bits.Len(uint(players-1)))
	for i := range tree {
		tree[i].at = Never
	}
	return Tournament{tree}
}

// Clone returns an independent copy.
func (t Tournament) Clone() Tournament { return Tournament{slices.Clone(t.tree)} }

// Set changes a player's time.
func (t Tournament) Set(player int, at plan.Duration) {
	i := len(t.tree)/2 + player
	t.tree[i] = entrant{at, player}
	for i /= 2; i > 0; i /= 2 {
		if left, right := t.tree[2*i], t.tree[2*i+1]; left.at <= right.at {
			t.tree[i] = left
		} else {
			t.tree[i] = right
		}
	}
}

// First returns the earliest time, and the lowest player that has it.
func (t Tournament) First() (plan.Duration, int) { return t.tree[1].at, t.tree[1].player }
