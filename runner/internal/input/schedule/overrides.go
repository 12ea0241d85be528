package schedule

import (
	"maps"
	"slices"
	"strings"

	"github.com/seedfall/seedfall/engine/plan"
	"github.com/seedfall/seedfall/runner/internal/text"
)

func (ps *parser) overrides(v value, p *plan.Plan) (o plan.Overrides) {
	given := fill(ps, v, &o)
	// An empty list is refused because saving a schedule, or sending it to a child process, would turn it into no list.
	if o.Args != nil && len(o.Args) == 0 {
		ps.fail(given["args"], "is empty; leave it out to keep the config's arguments")
	}
	if slices.ContainsFunc(o.Args, func(arg string) bool { return strings.Contains(arg, "\x00") }) {
		ps.fail(given["args"], "an argument cannot hold a NUL")
	}
	if _, ok := given["duration"]; ok && (o.Duration <= 0 || o.Duration > plan.MaxDuration) {
		ps.fail(given["duration"], "%v is out of range; want a duration from 1ns to %v", o.Duration, plan.MaxDuration)
	}
	for _, machine := range slices.Sorted(maps.Keys(o.PreemptUntil)) {
		if !slices.Contains(p.Machines(), machine) {
			ps.fail(given["preempt_until"], "%s", text.Unknown("node", machine, p.Machines()))
		} else if at := o.PreemptUntil[machine]; at < 0 || at > maxAt {
			ps.fail(given["preempt_until"], "%v is out of range; want a duration from 0s to %v", at, maxAt)
		}
	}
	if complaint := CheckSabotage(o.Sabotage); o.Sabotage != "" && complaint != "" {
		ps.fail(given["sabotage"], "%s", complaint)
	}
	return o
}

// CheckSabotage says what is wrong with the name of a sabotage, or returns "".
func CheckSabotage(name plan.Sabotage) string {
	if slices.Contains(plan.Sabotages, name) {
		return ""
	}
	return text.Unknown("sabotage", name, plan.Sabotages)
}
