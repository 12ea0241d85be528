package check

import (
	"fmt"

	"github.com/seedfall/seedfall/internal/check/linear"
	"github.com/seedfall/seedfall/internal/history"
)

// fieldUse is what some events show of one field.
type fieldUse struct {
	field string
	// set is whether any has it, and not as null.
	set bool
	// first is the first event, and spelled the first that tells best what is there instead.
	first, spelled *history.Event
	// named is whether any is known to have it, if only as null.
	named bool
}

func (u *fieldUse) add(e *history.Event, set bool) {
	if u.set = u.set || set; u.set {
		return
	}
	if u.first == nil {
		u.first, u.spelled = e, e
	}
	if e.Spelling == nil {
		return
	}
	u.named = u.named || e.Spelling.Has(u.field)
	if best := u.spelled.Spelling; best.NearMiss(u.field) == "" && (e.Spelling.NearMiss(u.field) != "" || best.Hint(u.field) == "") {
		u.spelled = e
	}
}

// null reports whether there are events, and the field is null or left out in all of them.
func (u *fieldUse) null() bool { return u.first != nil && !u.set }

// missing reports whether a file left the field out of them all.
func (u *fieldUse) missing() bool { return u.null() && u.first.Spelling != nil && !u.named }

// misnamed reports whether it also has something much like the field.
func (u *fieldUse) misnamed() bool { return u.missing() && u.spelled.Spelling.NearMiss(u.field) != "" }

func (u *fieldUse) complain(subject, why string) error {
	hint := u.spelled.Spelling.Hint(u.field)
	if hint != "" {
		hint += fmt.Sprintf(" (line %d)", u.spelled.Line)
	}
	return fmt.Errorf("no %s has a %q, %s%s", subject, u.field, why, hint)
}

// explainUnpaired adds to an error of history.Pair, if its cause is that the processes go by another name.
func explainUnpaired(events []history.Event, err error) error {
	process := fieldUse{field: "process"}
	for i := range events {
		process.add(&events[i], events[i].Process != history.Null)
	}
	if !process.misnamed() {
		return err
	}
	return fmt.Errorf("%w: %w", err, process.complain("event", "so all count as one client's"))
}

// checkFields finds a field that the model needs and the history lacks throughout. It would read as null everywhere, and
// such a history is often valid by accident. The error vacuous is for one that may mean its nulls: it can be wrong, but
// its being right would say nothing.
func checkFields(ops []history.Op, model string) (malformed, vacuous error) {
	f, key := fieldUse{field: "f"}, fieldUse{field: "key"}
	value, arguments, results := fieldUse{field: "value"}, fieldUse{field: "value"}, fieldUse{field: "value"}
	transactional := IsTransactional(model)
	for _, op := range ops {
		call, ok := op.Invocation, op.Outcome() == history.OK
		f.add(call, call.F != "")
		key.add(call, call.Key != "")
		if value.add(call, call.Value != history.Null); ok {
			value.add(op.Completion, op.Completion.Value != history.Null)
		}
		takes, returns := !ok, true // A transaction that commits is read from its completion alone.
		if !transactional {
			takes, returns = linear.Values(model, call.F)
		}
		if takes {
			arguments.add(call, call.Value != history.Null)
		}
		if returns && ok {
			results.add(op.Completion, op.Completion.Value != history.Null)
		}
	}
	writes, reads := "invocation of a write", "completion of a read"
	if transactional {
		writes, reads = "invocation of a transaction that did not commit", "completion of a transaction"
	}
	needs := fmt.Sprintf("which model %s needs", model)
	switch {
	case !transactional && f.missing():
		return f.complain("operation", needs), nil
	case value.missing() && (arguments.null() || results.null()):
		return value.complain("event", needs), nil
	case arguments.missing():
		return arguments.complain(writes, needs), nil
	case results.misnamed(), transactional && results.missing():
		return results.complain(reads, needs), nil
	case !transactional && key.misnamed():
		return key.complain("operation", "so all would act on one object"), nil
	case arguments.null():
		return nil, arguments.complain(writes, fmt.Sprintf("other than null, so model %s has nothing to check", model))
	}
	return nil, nil
}
