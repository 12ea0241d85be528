package engine

import (
	"fmt"
	"slices"
	"strconv"

	"github.com/seedfall/seedfall/engine/internal/queue"
	"github.com/seedfall/seedfall/internal/check"
	"github.com/seedfall/seedfall/internal/check/linear"
	"github.com/seedfall/seedfall/internal/history"
)

// Bounds on the answers of a guest's model that are remembered.
const (
	maxTransitions = 1 << 20
	longestState   = 200
)

// question asks a guest's model for one transition.
type question struct {
	State    int           `json:"state"`
	F        string        `json:"f"`
	Argument history.Value `json:"argument"`
	Result   history.Value `json:"result"`
	Certain  bool          `json:"certain"`
}

// guestModel is a sim.Model, as the search sees it. States are the guest's numbers for them.
type guestModel struct {
	w     *World
	n     *node
	epoch uint32
	asked *request
	shown []string
	// known has the next state of each question that was asked, or -1 if there is none.
	known map[question]int
	// answer is the guest's to the last question, or nil until that comes.
	answer *request
	// lost is whether the guest has stopped answering, or answered too much.
	lost bool
}

// checkWithModel serves sim.Model.Check. The search holds state on the host's stack, so the world goes on inside this
// one step, where no snapshot can see it.
func (in *inbox) checkWithModel(n *node, r *request) {
	if in.model != nil {
		answer(n, r, reply{})
		return
	}
	w := in.world
	pauseAt, proceed, events := w.pauseAt, w.proceed, slices.Clip(w.history.events)
	m := &guestModel{w: w, n: n, epoch: n.epoch, asked: r, shown: []string{clip(r.Details, longestState)}, known: map[question]int{}}
	in.model, w.pauseAt, w.proceed = m, queue.Never, nil
	result := judged(check.Own(events, linear.Spec{Initial: "0", Step: m.step, Show: m.show}, checkOptions(w.cluster.plan)))
	in.model, w.pauseAt, w.proceed = nil, max(pauseAt, w.Now()+1), proceed
	switch {
	case n.epoch != m.epoch: // A fault has struck the node that asked.
	case m.lost:
		w.judge.finish(Result{Verdict: Unknown, Message: fmt.Sprintf("the search asked the model for more than %d transitions", maxTransitions)})
	case result.Verdict != Pass:
		w.history.operations.Checked = true
		w.judge.finish(result)
	default:
		w.history.operations.Checked = len(events) == len(w.history.events)
		answer(n, r, reply{Yes: true})
	}
}

func (m *guestModel) step(state string, op history.Op) (string, bool) {
	q := question{F: op.Invocation.F, Argument: op.Invocation.Value, Certain: op.Outcome() == history.OK}
	q.State, _ = strconv.Atoi(state) // It came from Itoa.
	if q.Certain {
		q.Result = op.Completion.Value
	}
	next, ok := m.known[q]
	if !ok {
		if next = m.ask(&q); !m.lost {
			m.known[q] = next
		}
	}
	if next < 0 {
		return state, false
	}
	return strconv.Itoa(next), true
}

func (m *guestModel) ask(q *question) int {
	if m.lost = m.lost || len(m.known) == maxTransitions; m.lost {
		return -1
	}
	m.answer = nil
	answer(m.n, m.asked, reply{Step: q})
	for m.answer == nil && m.n.epoch == m.epoch && !m.w.judge.over() && m.w.step() {
	}
	r := m.answer
	if m.lost = r == nil || r.Number < 0 || r.Number > int64(len(m.shown)); m.lost || !r.Holds {
		return -1
	}
	if int(r.Number) == len(m.shown) {
		m.shown = append(m.shown, clip(r.Details, longestState))
	}
	return int(r.Number)
}

func (m *guestModel) show(state string) string {
	number, _ := strconv.Atoi(state) // It came from Itoa.
	return m.shown[number]
}
