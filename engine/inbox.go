package engine

import (
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/seedfall/seedfall/engine/internal/kernel"
	"github.com/seedfall/seedfall/engine/internal/rng"
	"github.com/seedfall/seedfall/engine/trace"
)

// inbox takes in the lines that guests write to kernel.ChannelPath, and hands each to the part of the World that it is for.
type inbox struct {
	world *World
	// sharedKnobs are the knobs that were used in the shared start.
	sharedKnobs map[string]bool
	// model is the sim.Model that a search is asking. It is nil between the World's steps.
	model *guestModel
}

// hear is called in the middle of a system call.
func (in *inbox) hear(n *node, from *kernel.Process, line []byte) {
	if in.world.judge.result != nil {
		return
	}
	var fields map[string]json.RawMessage
	err := json.Unmarshal(line, &fields)
	for _, key := range slices.Sorted(maps.Keys(fields)) {
		switch {
		case err != nil:
		case key == "seedfall":
			err = in.hearSim(n, from, fields[key])
		default:
			err = in.hearAntithesis(n, key, fields[key])
		}
	}
	if err != nil {
		in.world.judge.halt(Result{Verdict: Unsupported, Node: n.Name, Message: kernel.ChannelPath + ": " + clip(err.Error(), longestName)})
	}
}

func (in *inbox) hearSim(n *node, from *kernel.Process, body []byte) error {
	w, r := in.world, &request{pid: from.ID()}
	if err := json.Unmarshal(body, r); err != nil {
		return err
	}
	if r.Version != protocol {
		return fmt.Errorf("the guest has version %d of package sim's protocol, not %d", r.Version, protocol)
	}
	r.Name, r.Where = clip(r.Name, longestName), clip(r.Where, longestName)
	r.Details, r.Stack = clip(r.Details, longestDetails), clip(r.Stack, longestStack)
	switch r.Do {
	case "assert":
		w.judge.violate(n, Assertion, r.Name, r)
	case "property":
		return in.observe(n, r)
	case "guide":
		return w.properties.guide(r.Name, Guidance{r.Score, w.Now()})
	case "await":
		if err := in.observe(n, r); err != nil {
			return err
		}
		if !r.Holds {
			return w.liveness.begin(n, r)
		}
		w.liveness.end(n, r)
	case "admit":
		from.AllowNetwork(int(r.Number))
	case "setup":
		in.completeSetup(n)
	case "event":
		n.Record(trace.Fields{Type: trace.TypeEvent, Name: r.Name, Details: r.Details})
	case "history":
		return w.history.record(n, r)
	case "stepped":
		if in.model != nil && in.model.n == n {
			in.model.answer = r
		}
		w.agenda.interrupt()
	case "buggify":
		answer(n, r, w.injector.buggify(n, r.Name))
	case "knob":
		return in.knob(n, r)
	default:
		// The rest acts on other machines, which cannot be done while this one is on the stack. The task comes before
		// the guest's next system call.
		w.agenda.after(0, task{kind: taskRequest, node: n.Index, epoch: n.epoch, request: r})
	}
	return nil
}

// serve answers a request that has waited for its guest to be suspended.
func (in *inbox) serve(from *node, r *request) {
	if r.Do == "check" {
		in.checkWithModel(from, r)
		return
	}
	result, err := in.world.operator.order(from, r)
	if err != nil {
		result.Error = err.Error()
	}
	answer(from, r, result)
}

func (in *inbox) observe(n *node, r *request) error {
	violation, err := in.world.properties.observe(n, r)
	if violation != "" {
		in.world.judge.violate(n, Assertion, violation, r)
	}
	return err
}

// completeSetup takes in a call of SetupComplete. Only the first counts.
func (in *inbox) completeSetup(n *node) {
	if w := in.world; !w.properties.setupComplete {
		w.properties.setupComplete = true
		n.Record(trace.Fields{Type: trace.TypeSetupComplete})
		w.phases.setupCompleted()
	}
}

// knob uses the first seed, so that a branch keeps the answer that other machines already have. For the same reason an
// answer that was given in the shared start stands.
func (in *inbox) knob(n *node, r *request) error {
	c := &in.world.cluster
	seed := c.setup.Seed
	switch {
	case in.sharedKnobs[r.Name]:
		seed = sharedSeed
	case !c.sharing:
	case len(in.sharedKnobs) == maxProperties:
		return fmt.Errorf("more than %d knobs in the shared start", maxProperties)
	default:
		put(&in.sharedKnobs, r.Name, true)
	}
	stream := rng.New(seed, "knob", r.Name)
	choice := stream.Intn(int(max(r.Number, 1)))
	n.Record(trace.Fields{Type: trace.TypeKnob, Name: r.Name, Number: int64(choice)})
	answer(n, r, reply{Number: choice})
	return nil
}
