package engine

import "cmp"

// override applies Setup.Overrides to a World that has its nodes, and has not begun.
func (w *World) override() {
	c := &w.cluster
	o := &c.setup.Overrides
	c.env.Sabotage = o.Sabotage
	if o.Args != nil || o.Duration != 0 {
		p := *c.plan
		if o.Args != nil {
			p.Workload.Args = o.Args
		}
		p.Duration = cmp.Or(o.Duration, p.Duration)
		c.plan = &p
	}
	for _, n := range c.nodes {
		if until, ok := o.PreemptUntil[n.Name]; ok {
			w.agenda.after(until, task{kind: taskStopPreempting, node: n.Index})
		}
	}
}
