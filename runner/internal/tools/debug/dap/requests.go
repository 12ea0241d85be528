package dap

import (
	"encoding/json"
	"fmt"

	"github.com/google/go-dap"

	"github.com/seedfall/seedfall/runner/internal/status"
	"github.com/seedfall/seedfall/runner/internal/tools/debug/debugger"
)

// receive answers a message. A move is answered first, and its stop is reported afterwards.
func (s *server) receive(content []byte) (done bool, err error) {
	var head dap.Request
	if err := json.Unmarshal(content, &head); err != nil {
		return true, status.Badf("the editor does not speak the Debug Adapter Protocol: %w", err)
	} else if head.Type != "request" {
		return false, nil
	}
	message, err := dap.DecodeProtocolMessage(content)
	if err != nil {
		s.respond(&head, nil, err)
		return false, nil
	}
	acknowledge := func() { s.respond(&head, &dap.Response{}, nil) }
	switch r := message.(type) {
	case *dap.InitializeRequest:
		s.respond(&head, s.initialize(content), nil)
		s.send(&dap.InitializedEvent{Event: s.event("initialized")})
	case *dap.LaunchRequest, *dap.AttachRequest, *dap.SetExceptionBreakpointsRequest, *dap.PauseRequest:
		acknowledge()
	case *dap.ConfigurationDoneRequest:
		acknowledge()
		s.say(s.headline)
		s.stopped("entry", nil)
	case *dap.DisconnectRequest:
		acknowledge()
		return true, nil
	case *dap.ContinueRequest:
		s.respond(&head, &dap.ContinueResponse{Body: dap.ContinueResponseBody{AllThreadsContinued: true}}, nil)
		s.proceed(debugger.Forward)
	case *dap.ReverseContinueRequest:
		acknowledge()
		s.proceed(debugger.Backward)
	case *dap.NextRequest:
		s.step(&head, r.Arguments.ThreadId, debugger.Over, debugger.Forward)
	case *dap.StepInRequest:
		s.step(&head, r.Arguments.ThreadId, debugger.Into, debugger.Forward)
	case *dap.StepOutRequest:
		s.step(&head, r.Arguments.ThreadId, debugger.Out, debugger.Forward)
	case *dap.StepBackRequest:
		s.step(&head, r.Arguments.ThreadId, debugger.Over, debugger.Backward)
	default:
		before := s.Generation()
		response, err := s.query(message)
		if s.respond(&head, response, err); s.Generation() != before {
			s.stopped("goto", nil)
		}
	}
	return false, nil
}

func (s *server) query(message dap.Message) (dap.ResponseMessage, error) {
	switch r := message.(type) {
	case *dap.SetBreakpointsRequest:
		return s.setBreakpoints(&r.Arguments), nil
	case *dap.SetFunctionBreakpointsRequest:
		return s.setFunctionBreakpoints(&r.Arguments), nil
	case *dap.DataBreakpointInfoRequest:
		return s.dataBreakpointInfo(&r.Arguments)
	case *dap.SetDataBreakpointsRequest:
		return s.setDataBreakpoints(&r.Arguments), nil
	case *dap.ThreadsRequest:
		return s.listThreads(), nil
	case *dap.StackTraceRequest:
		return s.stackTrace(&r.Arguments)
	case *dap.ScopesRequest:
		return s.scopes(&r.Arguments)
	case *dap.VariablesRequest:
		return s.variables(&r.Arguments)
	case *dap.EvaluateRequest:
		return s.evaluate(&r.Arguments)
	}
	return nil, fmt.Errorf("seedfall does not support the request %s", message.(dap.RequestMessage).GetRequest().Command)
}

func (s *server) initialize(content []byte) *dap.InitializeResponse {
	// Package dap cannot tell false from absent, which means true.
	var request struct{ Arguments struct{ LinesStartAt1 *bool } }
	if json.Unmarshal(content, &request) == nil && request.Arguments.LinesStartAt1 != nil && !*request.Arguments.LinesStartAt1 {
		s.firstLine = 0
	}
	return &dap.InitializeResponse{Body: dap.Capabilities{
		SupportsConfigurationDoneRequest: true, SupportsStepBack: true, SupportsConditionalBreakpoints: true, SupportsFunctionBreakpoints: true,
		SupportsDataBreakpoints: true, SupportsLogPoints: true, SupportsEvaluateForHovers: true, SupportsDelayedStackTraceLoading: true,
	}}
}

// stopped tells the editor where the debugger now is. What it had been told of the last moment no longer holds.
func (s *server) stopped(reason string, at *debugger.Point) {
	s.handles = handles{}
	var goroutine uint64
	if g, err := s.Goroutine(); err == nil {
		goroutine = g.ID
	}
	body := dap.StoppedEventBody{
		Reason: reason, Description: "Paused at " + debugger.Time(s.Now().At), AllThreadsStopped: true, ThreadId: s.threads.id(thread{s.Node(), goroutine}),
	}
	if at != nil {
		body.HitBreakpointIds = []int{at.ID}
	}
	s.send(&dap.StoppedEvent{Event: s.event("stopped"), Body: body})
}

func (s *server) proceed(direction debugger.Direction) {
	stop, err := s.Continue(direction, s.say)
	if err != nil {
		stop.Why = err.Error()
	}
	switch s.say(stop.Why); {
	case stop.Point == nil:
		s.stopped("pause", nil)
	case stop.Point.Kind == debugger.Watchpoint:
		s.stopped("data breakpoint", stop.Point)
	default:
		s.stopped("breakpoint", stop.Point)
	}
}

func (s *server) step(request *dap.Request, threadID int, stride debugger.Stride, direction debugger.Direction) {
	t, err := s.threads.get(threadID)
	if err == nil {
		err = s.SelectGoroutine(t.node, t.goroutine)
	}
	// An editor shows a goroutine that is at a probe in its innermost frame, and any other in its own code.
	if err == nil && s.frameAtProbe() {
		err = s.SelectFrame(0)
	}
	if s.respond(request, &dap.Response{}, err); err != nil {
		return
	}
	if err := s.Step(stride, direction); err != nil {
		s.say(err.Error())
	}
	s.stopped("step", nil)
}

func (s *server) frameAtProbe() bool {
	frames, _, err := s.Stack()
	return err == nil && frames[0].AtProbe()
}
