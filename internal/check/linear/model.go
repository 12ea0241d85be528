package linear

import (
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/seedfall/seedfall/internal/history"
)

// never is a position after every event.
const never = math.MaxInt

// hopeless is what blur makes of a state that the history's results rule out, until it is overwritten.
const hopeless = "!"

// verb is what an operation does. Models share verbs where they agree.
type verb uint8

const (
	read verb = iota
	write
	cas
	concatenate
	erase
	add
	remove
	opaque // of a Spec
)

// action is an operation as a model sees it.
type action struct {
	op   history.Op
	verb verb
	// input and output are without the key. Output is only known if the action is certain.
	input, output history.Value
	// certain is false if the action may never have taken effect.
	certain bool

	// A model's prepare sets these as it likes, for its step.
	expect, next string
	number       int64
	members      []int

	// The rest narrows the search, for actions that are not certain. A history that has a linearization has one that
	// obeys them.
	earliest int     // It takes effect after this position.
	after    *action // It takes effect only once this one has.
}

func newAction(op history.Op, v verb) *action {
	a := &action{op: op, verb: v, input: op.Invocation.Value, certain: op.Outcome() == history.OK, earliest: op.Call}
	if a.certain {
		a.output = op.Completion.Value
	}
	return a
}

// object is the sequential specification of one key. States are strings, so that they compare and hash.
type object struct {
	initial string
	step    func(state string, a *action) (next string, legal bool)
	show    func(state string) string
	// blur, if set, merges states that the history's operations cannot tell apart.
	blur func(state string) string
	// reveal, if set, gives the state after a certain action, where that does not depend on the state before.
	reveal func(a *action) (state string, known bool)
	// commutes says that any two updates can swap places, or else the second hides the first.
	commutes bool
}

type model struct {
	verbs map[string]verb
	// prepare checks the actions on one key.
	prepare func(actions []*action) (object, error)
}

var models = map[string]model{
	"cas-register": {map[string]verb{"read": read, "write": write, "cas": cas}, prepareRegister},
	"counter":      {map[string]verb{"read": read, "add": add}, prepareCounter},
	"kv": {map[string]verb{
		"get": read, "read": read, "put": write, "write": write, "cas": cas, "append": concatenate, "delete": erase,
	}, prepareKV},
	"mutex": {map[string]verb{"acquire": add, "release": remove}, prepareMutex},
	"queue": {map[string]verb{"enqueue": add, "dequeue": remove}, prepareQueue},
	"set":   {map[string]verb{"read": read, "add": add, "remove": remove}, prepareSet},
}

// Models names the models, in order.
func Models() []string { return slices.Sorted(maps.Keys(models)) }

// Values reports whether a model reads the value of an operation's invocation, and that of its completion.
func Values(model, f string) (takes, returns bool) {
	v, known := models[model].verbs[f]
	switch {
	case !known, v == erase, model == "mutex":
		return false, false
	case v == read, v == remove && model == "queue":
		return false, true
	}
	return true, false
}

// partition is the actions on one key, in the order of their calls.
type partition struct {
	key     history.Value
	actions []*action
	object  object
}

// splitter sorts actions into partitions, which are in the order of their first calls.
type splitter struct {
	parts []*partition
	byKey map[history.Value]*partition
}

// add leaves out an action that neither changes nor shows anything.
func (s *splitter) add(key history.Value, a *action) {
	if a.op.Outcome() == history.Fail || a.verb == read && !a.certain {
		return
	}
	if s.byKey == nil {
		s.byKey = map[history.Value]*partition{}
	}
	part := s.byKey[key]
	if part == nil {
		part = &partition{key: key}
		s.byKey[key], s.parts = part, append(s.parts, part)
	}
	part.actions = append(part.actions, a)
}

// partitions splits a history by key, since it is linearizable exactly if each key's part is.
func (m model) partitions(ops []history.Op) ([]*partition, error) {
	var split splitter
	tuples := m.hasTuples(ops)
	for _, op := range ops {
		a, key, err := m.action(op, tuples)
		if err != nil {
			return nil, err
		}
		split.add(key, a)
	}
	for _, part := range split.parts {
		chainEqualActions(part.actions)
		var err error
		if part.object, err = m.prepare(part.actions); err != nil {
			return nil, err
		}
	}
	return split.parts, nil
}

func (m model) action(op history.Op, tuples bool) (*action, history.Value, error) {
	verb, known := m.verbs[op.Invocation.F]
	if !known {
		return nil, "", op.Errorf(`"f" is %.40q, but this model's operations are %s`, op.Invocation.F,
			strings.Join(slices.Sorted(maps.Keys(m.verbs)), ", "))
	}
	a, key := newAction(op, verb), op.Invocation.Key
	if a.certain {
		if other := op.Completion.Key; other != "" && other != key {
			return nil, "", op.Errorf("the invocation has key %s, but its completion has key %s", key, other)
		}
	}
	if tuples {
		key, a.input, _ = a.input.Pair()
		other, output, ok := a.output.Pair()
		if a.output = output; a.certain && verb == read && (!ok || other != key) {
			return nil, "", op.Errorf("a read of key %s must return [%[1]s, value], not %s", key, op.Completion.Value)
		}
	}
	return a, key, nil
}

// hasTuples spots Jepsen's independent keys: every value is [key, value], and a read is invoked with [key, nil].
func (m model) hasTuples(ops []history.Op) bool {
	found := false
	for _, op := range ops {
		_, value, ok := op.Invocation.Value.Pair()
		if !ok || op.Invocation.Key != "" {
			return false
		}
		verb, known := m.verbs[op.Invocation.F]
		found = found || known && verb == read && value == history.Null
	}
	return found
}

// chainEqualActions orders uncertain actions that are alike, since the earlier can always stand in for the later.
func chainEqualActions(actions []*action) {
	type likeness struct {
		verb  verb
		input history.Value
	}
	last := map[likeness]*action{}
	for _, a := range actions {
		if !a.certain {
			like := likeness{a.verb, a.input}
			a.after, last[like] = last[like], a
		}
	}
}
