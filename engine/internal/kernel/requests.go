package kernel

import (
	"fmt"
	"slices"

	"github.com/seedfall/seedfall/engine/internal/faults"
	"github.com/seedfall/seedfall/engine/internal/linux"
	"github.com/seedfall/seedfall/engine/internal/network"
	"github.com/seedfall/seedfall/engine/internal/wire"
	"github.com/seedfall/seedfall/engine/plan"
	"github.com/seedfall/seedfall/engine/trace"
)

// This file shows TCP connections to package wire, and has the faults that strike a request.

// Requests is what a world that reads requests has.
type Requests struct {
	Watcher wire.Watcher
	// Scopes is the plan's, and never changes.
	Scopes []plan.RequestScope
	// Delays has the late_request_delay of each host, and never changes.
	Delays []plan.Range
	// Report is whether the trace's sink is told of them.
	Report bool
	// Orders are the faults that the workload has directed at requests to come, oldest first.
	Orders []Order
	// Unmatched describes the first few that were dropped, as no request had matched them.
	Unmatched []string
}

// DropOrders gives up those that are still waiting. It does nothing for nil.
func (r *Requests) DropOrders() {
	const most = 16
	for ; r != nil && len(r.Orders) > 0; r.Orders = r.Orders[1:] {
		o := &r.Orders[0]
		if text := fmt.Sprintf("%s for %q to %s", o.Fault.Kind, o.Scope.Path, o.Scope.To[0]); len(r.Unmatched) < most && !slices.Contains(r.Unmatched, text) {
			r.Unmatched = append(r.Unmatched, text)
		}
	}
}

// Order is a fault for the next request in a scope.
type Order struct {
	Scope plan.RequestScope
	Fault plan.Fault
}

// Clone returns an independent copy, or nil for nil.
func (r *Requests) Clone() *Requests {
	if r == nil {
		return nil
	}
	c := *r
	c.Watcher, c.Orders, c.Unmatched = *r.Watcher.Clone(), slices.Clone(r.Orders), slices.Clone(r.Unmatched)
	return &c
}

// tap is a socket's place in a connection that is watched. The zero tap is none.
type tap struct {
	connection wire.ID
	side       wire.Side
}

// watchConnect starts to watch a TCP connection that a socket has begun.
func (s *socket) watchConnect(h *Host) {
	if h.Env.Requests == nil || s.kind != network.TCP {
		return
	}
	if to, ok := h.net().HostName(h.Index, h.net().Info(s.id).Remote.IP.Addr()); ok {
		s.tap = tap{wire.ID(s.id), wire.Client}
		h.Env.Requests.Watcher.Open(h.Env.Now, s.tap.connection, h.Name, to)
	}
}

func (s *socket) watchAccepted(h *Host) {
	if s.tap = (tap{}); h.Env.Requests != nil && s.kind == network.TCP {
		s.tap = tap{wire.ID(h.net().Info(s.id).Client), wire.Server}
	}
}

// sendWatched is Send for a socket that has a tap. The watcher also sees what cannot be sent: a request that is lost so,
// or an answer, which shows that its request was handled.
func (s *socket) sendWatched(h *Host, data []byte) (int, linux.Errno) {
	net := h.net()
	taken, proxy := data[:net.Takes(s.id, len(data))], h.Env.fateOf
	if !net.Info(s.id).Connected {
		proxy = func(*trace.Exchange) wire.Fate { return wire.Fate{} }
	}
	action := h.Env.Requests.Watcher.Send(h.Env.Now, s.tap.connection, s.tap.side, taken, proxy)
	if action.Cut {
		net.Cut(s.id, action.Last, action.Reset)
	} else if action.Delay > 0 {
		net.Delay(s.id, action.Delay)
	}
	h.Env.reportRequests()
	return net.Send(s.id, data, nil, nil)
}

func (s *socket) watchRead(h *Host, count int) {
	h.Env.Requests.Watcher.Read(h.Env.Now, s.tap.connection, s.tap.side, count)
	h.Env.reportRequests()
}

func (s *socket) watchClose(h *Host) {
	h.Env.Requests.Watcher.Close(h.Env.Now, s.tap.connection, s.tap.side)
	h.Env.reportRequests()
}

// BreakConnection takes in that a fault has struck one.
func (e *Env) BreakConnection(connection *network.Info, by plan.Kind) {
	if e.Requests != nil {
		e.Requests.Watcher.Broken(e.Now, wire.ID(connection.Client), by)
	}
}

// TLSKey takes in a secret that a guest's crypto/tls has made.
func (e *Env) TLSKey(label string, clientRandom, secret []byte) {
	if e.Requests != nil {
		e.Requests.Watcher.Key(label, clientRandom, secret)
	}
}

// EndRequests reports those that are under way when the run ends, and returns Requests.Unmatched.
func (e *Env) EndRequests() []string {
	if e.Requests == nil {
		return nil
	}
	e.Requests.Watcher.End(e.Now)
	e.reportRequests()
	e.Requests.DropOrders()
	return e.Requests.Unmatched
}

func (e *Env) reportRequests() {
	for _, x := range e.Requests.Watcher.Ended() {
		if e.Requests.Report {
			e.Trace.Observe(e.Now, trace.TypeRequestEnd, &x)
		}
	}
}

// fateOf lets at most one fault strike a request.
func (e *Env) fateOf(x *trace.Exchange) wire.Fate {
	r := e.Requests
	if r.Report {
		e.Trace.Observe(e.Now, trace.TypeRequest, x) // A pin may add a fault for this very request.
	}
	if x.From == x.To {
		return wire.Fate{} // There is no proxy within a machine.
	}
	includes := func(s plan.RequestScope) bool { return s.Includes(x.From, x.To, x.Method, x.Target) }
	applies := func(kind plan.Kind) bool { return kind != plan.HTTPError || x.Protocol.IsHTTP() }
	var struck *plan.Fault
	event, to := trace.TypeFault, slices.Index(e.Names, x.To)
	if i := slices.IndexFunc(r.Orders, func(o Order) bool { return applies(o.Fault.Kind) && includes(o.Scope) }); i >= 0 {
		struck, event = new(r.Orders[i].Fault), trace.TypeOrderedFault
		r.Orders = slices.Delete(r.Orders, i, i+1)
	}
	inScope := e.Faults.Following() || len(r.Scopes) == 0 || slices.ContainsFunc(r.Scopes, includes)
	for _, kind := range [...]plan.Kind{plan.LostAnswer, plan.LostRequest, plan.LateRequest, plan.HTTPError} {
		if !applies(kind) {
			continue
		}
		if struck != nil || !inScope {
			e.Faults.Spare(to, kind)
		} else if struck = e.Faults.MaybeInject(e.Now, to, kind); struck != nil && !e.Faults.Following() {
			e.drawRequestFault(struck, r.Delays[to])
		}
	}
	if struck == nil {
		return wire.Fate{}
	}
	e.Faults.Lingers(e.Now + struck.By)
	struck.Note = describeRequestFault(struck, x)
	e.Trace.Record(e.Now, x.To, &trace.Entry{Fields: trace.Fields{Type: event, Fault: struck.Kind}, Text: struck.Note})
	return wire.Fate{Kind: struck.Kind, Mode: struck.Mode, Status: int(struck.Amount), Delay: struck.By}
}

func (e *Env) drawRequestFault(f *plan.Fault, delay plan.Range) {
	details := faults.Details(f, "request")
	if modes := f.Kind.Spec().Modes; len(modes) > 0 {
		f.Mode = modes[details.Intn(len(modes))]
	}
	switch statuses := [...]int64{429, 502, 503}; f.Kind {
	case plan.LateRequest:
		f.By = e.Faults.Length(f, delay)
	case plan.HTTPError:
		f.Amount = statuses[details.Intn(len(statuses))]
	}
}

func describeRequestFault(f *plan.Fault, x *trace.Exchange) string {
	request := fmt.Sprintf("%.80s from %s", x.Line(), x.From)
	switch {
	case f.Kind == plan.LateRequest:
		return fmt.Sprintf("LATE REQUEST: %s is held back for %v", request, f.By-f.By%plan.Microsecond)
	case f.Kind == plan.LostAnswer:
		return fmt.Sprintf("LOST ANSWER: the connection of %s ends once it has been handled", request)
	case f.Kind == plan.LostRequest:
		return fmt.Sprintf("LOST REQUEST: the connection of %s ends before it arrives", request)
	case f.Mode == plan.ModeHandled:
		return fmt.Sprintf("HTTP ERROR: a proxy answers %s with %d, once it has been handled", request, f.Amount)
	}
	return fmt.Sprintf("HTTP ERROR: a proxy answers %s with %d, and does not pass it on", request, f.Amount)
}
