package engine

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/seedfall/seedfall/engine/plan"
	"github.com/seedfall/seedfall/engine/trace"
)

// PropertyKind says what is asked of a Property.
type PropertyKind string

// The kinds of property.
const (
	Always              PropertyKind = "always"
	AlwaysOrUnreachable PropertyKind = "always_or_unreachable"
	Sometimes           PropertyKind = "sometimes"
	Reachable           PropertyKind = "reachable"
	Unreachable         PropertyKind = "unreachable"
	Eventually          PropertyKind = "eventually"
)

var propertyKinds = []PropertyKind{Always, AlwaysOrUnreachable, Sometimes, Reachable, Unreachable, Eventually}

// Property is what a run has shown of one that a guest states. Its kind and message identify it.
type Property struct {
	Kind    PropertyKind `json:"kind"`
	Message string       `json:"message"`
	// Where is the file:line at which it first ran.
	Where string `json:"where"`
	// Ran is false if it was only declared.
	Ran bool `json:"ran"`
	// Held is whether it was ever true, which was first at HeldAt.
	Held     bool          `json:"held"`
	HeldAt   plan.Duration `json:"held_at,omitzero"`
	Guidance *Guidance     `json:"guidance,omitempty"`
}

// Guidance is the nearest that a numeric or grouped property came to failing, or a Sometimes to holding.
type Guidance struct {
	// Score is higher the nearer it came: the difference of the operands, or how many parts were as a search wants them.
	Score float64       `json:"score"`
	At    plan.Duration `json:"at"`
}

// LongestMessage is where the message of a property is cut short.
const LongestMessage = longestName

// maxProperties bounds the properties of a run, and the calls of Eventually that wait at once.
const maxProperties = 10_000

var errTooManyProperties = fmt.Errorf("more than %d properties; keep messages constant, and put what varies in the details", maxProperties)

// Properties returns what has been seen of each property so far, in order of message.
func (w *World) Properties() []Property { return w.properties.list() }

// properties is what guests have stated about a run. It holds at most maxProperties of each thing.
type properties struct {
	byKey map[string]Property
	// scores has the best guidance for each message, which may come before its property.
	scores map[string]Guidance
	// sdkHeard has the binaries from which the Antithesis SDK has sent a line.
	sdkHeard map[string]bool
	// setupComplete is whether a guest has called SetupComplete.
	setupComplete bool
}

func (ps properties) clone() properties {
	ps.byKey, ps.scores, ps.sdkHeard = maps.Clone(ps.byKey), maps.Clone(ps.scores), maps.Clone(ps.sdkHeard)
	return ps
}

func (ps *properties) list() []Property {
	list := slices.SortedFunc(maps.Values(ps.byKey), func(a, b Property) int {
		return cmp.Or(cmp.Compare(a.Message, b.Message), cmp.Compare(a.Kind, b.Kind))
	})
	for i := range list {
		if guidance, ok := ps.scores[list[i].Message]; ok {
			list[i].Guidance = &guidance
		}
	}
	return list
}

func (r *request) propertyKey() string { return string(r.Kind) + " " + r.Name }

// declare returns the property that r names, which it adds if need be.
func (ps *properties) declare(r *request) (Property, error) {
	p, known := ps.byKey[r.propertyKey()]
	switch {
	case known:
		return p, nil
	case !slices.Contains(propertyKinds, r.Kind):
		return p, fmt.Errorf("the property %q is of an unknown kind", r.Name)
	case len(ps.byKey) == maxProperties:
		return p, errTooManyProperties
	}
	p = Property{Kind: r.Kind, Message: r.Name, Where: r.Where}
	put(&ps.byKey, r.propertyKey(), p)
	return p, nil
}

// observe takes in one evaluation of a property. If that violates it, observe returns the message of the failure.
func (ps *properties) observe(n *node, r *request) (violation string, err error) {
	p, err := ps.declare(r)
	if err != nil {
		return "", err
	}
	if p.Ran = true; r.Holds && !p.Held {
		p.Held, p.HeldAt = true, n.Env.Now
		n.Record(trace.Fields{Type: trace.TypeHeld, Property: string(r.Kind), Name: r.Name, Details: r.Details})
	}
	ps.byKey[r.propertyKey()] = p
	switch {
	case r.Kind == Unreachable:
		return "reached: " + r.Name, nil
	case !r.Holds && (r.Kind == Always || r.Kind == AlwaysOrUnreachable):
		return "violated: " + r.Name, nil
	}
	return "", nil
}

func (ps *properties) guide(message string, guidance Guidance) error {
	best, known := ps.scores[message]
	if !known && len(ps.scores) == maxProperties {
		return errTooManyProperties
	}
	if !known || guidance.Score > best.Score {
		put(&ps.scores, message, guidance)
	}
	return nil
}

// put makes a map only when it is first needed, since most runs need none.
func put[K comparable, V any](m *map[K]V, key K, value V) {
	if *m == nil {
		*m = map[K]V{}
	}
	(*m)[key] = value
}
