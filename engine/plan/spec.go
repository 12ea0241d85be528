package plan

import (
	"iter"
	"reflect"
	"slices"
)

// Spec says all about a kind of fault but what it does. The config's defaults, checks, schema and manual follow it, as
// do the drawing of faults, swarms, sf.scale and the checks on a schedule.
type Spec struct {
	Kind    Kind
	Trigger Trigger
	Scope   Scope
	// Stops says whether it takes a node down. A Fault's For is then how long the node stays down.
	Stops Stop

	// OnTheWire says that it happens between machines. Every other kind spares a Reliable node.
	OnTheWire bool
	// OnRequest says that its operations are the requests which a machine is sent.
	OnRequest bool

	// Key turns it on. It is a Rate, a Chance, or for the Trigger AtStart a bound.
	Key Key
	// Lasts, if it has a Name, is the Range of a Fault's For: how long the fault is in force.
	Lasts Key
	// Tuning has its other keys.
	Tuning []Key

	// By, Amount, Cuts and Bandwidth say which of those fields a Fault of this kind has.
	By, Amount      Bounds
	Cuts, Bandwidth bool
	// Modes are the values of a Fault's Mode, if it has one.
	Modes []Mode
	// NeedsDNS is whether it makes sense only if Plan.UsesDNS.
	NeedsDNS bool
}

// Trigger says what makes a fault strike.
type Trigger uint8

// The triggers.
const (
	AtRandomTimes Trigger = iota // as often as its Rate says
	AtStart                      // once on each node, as the run begins
	OnOperation                  // in a system call, with its Chance
	ByBranching                  // only when a tool gives a run another future
)

// Scope says what a fault strikes.
type Scope uint8

// The scopes.
const (
	ScopeNode    Scope = iota // one node
	ScopeWorld                // no one machine
	ScopeTraffic              // the packets of one node, though a schedule may name a machine of the workload instead
	ScopeMachine              // one node, or one machine of the workload
)

// Stop is a way in which a fault takes a node down.
type Stop uint8

// The ways of stopping.
const (
	NoStop Stop = iota
	ProcessDeath
	PowerLoss
)

// Bounds are the least and the greatest value of a field of a Fault. The zero Bounds say that the field is not used.
type Bounds struct {
	Min, Max int64
	// Unit says what a plain number means.
	Unit string
}

// Key is a key of a config's faults.
type Key struct {
	// Name is the JSON name of a field of Faults or NodeFaults.
	Name string
	// Doc is its line in the manual and the schema.
	Doc string
	// Min and Max bound its value. Max 0 leaves the bound of the field's type.
	Min, Max float64
	// Default is for a whole number, a Size or a Duration, and DefaultRange for a Range.
	Default      int64
	DefaultRange Range
}

// Specs yields the Spec of every Kind. The caller must not change them.
func Specs() iter.Seq[*Spec] {
	return func(yield func(*Spec) bool) {
		for i := range specs {
			if !yield(&specs[i]) {
				return
			}
		}
	}
}

// Spec returns the kind's row, or nil if there is no such kind. The caller must not change it.
func (k Kind) Spec() *Spec {
	for i := range specs {
		if specs[i].Kind == k {
			return &specs[i]
		}
	}
	return nil
}

// OfWorld reports whether faults of this kind belong to no one node.
func (k Kind) OfWorld() bool {
	spec := k.Spec()
	return spec != nil && spec.Scope == ScopeWorld
}

// TimedKinds and OpKinds list every Kind but Reseed.
var (
	TimedKinds = kindsOf(AtRandomTimes, AtStart)
	OpKinds    = kindsOf(OnOperation)
)

func kindsOf(triggers ...Trigger) (kinds []Kind) {
	for spec := range Specs() {
		if slices.Contains(triggers, spec.Trigger) {
			kinds = append(kinds, spec.Kind)
		}
	}
	return kinds
}

// Keys lists all keys of the kind.
func (s *Spec) Keys() []Key {
	return slices.DeleteFunc(append([]Key{s.Key, s.Lasts}, s.Tuning...), func(k Key) bool { return k.Name == "" })
}

// IsLasting reports whether a fault of this kind is in force for a while, and then ends.
func (s *Spec) IsLasting() bool { return s.Lasts.Name != "" }

// Level returns the value of the kind's Key, which is 0 if it is off. node is that of the node in question, or else the
// world's own.
func (s *Spec) Level(world *Faults, node *NodeFaults) float64 {
	if s.Key.Name == "" {
		return 0
	}
	value := s.Key.field(world, node)
	if value.CanInt() {
		return float64(value.Int())
	}
	return value.Float()
}

// UsesDNS reports whether the machines' names are served by the resolver, and not by /etc/hosts. That depends on the
// Plan alone, and on no seed or schedule, so that a schedule repeats its run with or without any of its faults.
func (p *Plan) UsesDNS() bool {
	for spec := range Specs() {
		if spec.NeedsDNS && p.turnsOn(spec) {
			return true
		}
	}
	return p.Faults.UseDNS
}

func (p *Plan) turnsOn(spec *Spec) bool {
	if spec.Scope == ScopeWorld {
		return spec.Level(&p.Faults, &p.Faults.NodeFaults) > 0
	}
	for _, node := range p.Nodes {
		if spec.Level(&p.Faults, &node.Faults) > 0 {
			return true
		}
	}
	return false
}

// Length returns the Range from which a Fault's For is drawn, and whether the kind has one.
func (s *Spec) Length(world *Faults, node *NodeFaults) (Range, bool) {
	if s.IsLasting() {
		return reflect.TypeAssert[Range](s.Lasts.field(world, node))
	}
	return node.RestartDelay, s.Stops != NoStop
}

func (k *Key) setDefault(f *Faults) {
	if field := k.field(f, &f.NodeFaults); k.DefaultRange != (Range{}) {
		field.Set(reflect.ValueOf(k.DefaultRange))
	} else if k.Default != 0 {
		field.SetInt(k.Default)
	}
}

func (k *Key) field(world *Faults, node *NodeFaults) reflect.Value {
	if i, ok := nodeFields[k.Name]; ok {
		return reflect.ValueOf(node).Elem().Field(i)
	}
	if i, ok := worldFields[k.Name]; ok {
		return reflect.ValueOf(world).Elem().Field(i)
	}
	panic("plan: neither Faults nor NodeFaults has a field with the JSON name " + k.Name)
}

// nodeFields and worldFields have the index of each field, by its JSON name.
var nodeFields, worldFields = fieldsOf[NodeFaults](), fieldsOf[Faults]()

func fieldsOf[T NodeFaults | Faults]() map[string]int {
	fields := map[string]int{}
	for field := range reflect.TypeFor[T]().Fields() {
		fields[field.Tag.Get("json")] = field.Index[0]
	}
	return fields
}
