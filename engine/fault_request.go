package engine

import (
	"errors"
	"fmt"
	"slices"

	"github.com/seedfall/seedfall/engine/internal/kernel"
	"github.com/seedfall/seedfall/engine/plan"
)

// This file sets up the faults that strike a request. Package kernel applies them.

// newRequests returns nil unless something may need requests to be read. That must be known from the start, since a
// connection cannot be joined midway.
func newRequests(setup *Setup, machines []string) *kernel.Requests {
	p := setup.Plan
	if !setup.Requests && !p.HasRequestFaults() && !slices.ContainsFunc(setup.Schedule, plan.Fault.StrikesRequest) &&
		!setup.anyGuest(func(g *Guest) bool { return g.ordersRequestFaults }) {
		return nil
	}
	r := &kernel.Requests{Scopes: p.Faults.Requests, Report: setup.Requests}
	for _, name := range machines {
		delay := p.Faults.LateRequestDelay
		if node, ok := p.Nodes[name]; ok {
			delay = node.Faults.LateRequestDelay
		}
		r.Delays = append(r.Delays, delay)
	}
	return r
}

// orderRequestFault directs a fault at the next request that matches. Its kind is the request's Details.
func (o *operator) orderRequestFault(to []*node, r *request) error {
	f := plan.Fault{Kind: plan.Kind(r.Details), Mode: plan.ModeClose}
	switch {
	case o.env.Requests == nil || !f.StrikesRequest() || len(to) != 1:
		return errors.New("a fault can be directed at a request only through package sim")
	case len(o.env.Requests.Orders) >= maxOrdered:
		return fmt.Errorf("more than %d faults wait for their requests", maxOrdered)
	case f.Kind == plan.LateRequest:
		if f.Mode, f.By = "", plan.Duration(r.Within); f.By < 0 || f.By > plan.MaxLatency {
			return fmt.Errorf("a request can be delayed by 0s to %v, not %v", plan.MaxLatency, f.By)
		}
	case f.Kind == plan.HTTPError:
		if f.Mode, f.Amount = plan.ModeUnhandled, r.Number; r.Holds {
			f.Mode = plan.ModeHandled
		}
		if bounds := f.Kind.Spec().Amount; f.Amount < bounds.Min || f.Amount > bounds.Max {
			return fmt.Errorf("want an HTTP status from %d to %d, not %d", bounds.Min, bounds.Max, f.Amount)
		}
	}
	scope := plan.RequestScope{To: []string{to[0].Name}, Path: r.Name}
	o.env.Requests.Orders = append(o.env.Requests.Orders, kernel.Order{Scope: scope, Fault: f})
	return nil
}
