package dap

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/google/go-dap"

	"github.com/seedfall/seedfall/runner/internal/tools/debug/debugger"
	"github.com/seedfall/seedfall/runner/internal/tools/debug/timeline"
	"github.com/seedfall/seedfall/runner/internal/tools/debug/value"
)

// points has those that the editor has set. Each of its requests replaces a whole group.
type points struct {
	// groups has their ids, by file or by one of the names below.
	groups map[string][]int
	// offers are the variables that it has asked about watching.
	offers []*offer
}

const (
	functionGroup = "\x00functions"
	dataGroup     = "\x00data"
)

type offer struct {
	expression *value.Expression
	moment     timeline.Moment
	selection  debugger.Selection
	// point is nil until it is first watched.
	point *debugger.Point
}

// replace removes a group, and sets count others in its place.
func (s *server) replace(group string, count int, set func(i int) (*debugger.Point, int, error)) []dap.Breakpoint {
	if s.points.groups == nil {
		s.points.groups = map[string][]int{}
	}
	for _, id := range s.points.groups[group] {
		_ = s.Clear(id) // A command in the console may have cleared it.
	}
	delete(s.points.groups, group)
	answers := []dap.Breakpoint{}
	for i := range count {
		point, line, err := set(i)
		if err != nil {
			answers = append(answers, dap.Breakpoint{Message: err.Error()})
			continue
		}
		s.points.groups[group] = append(s.points.groups[group], point.ID)
		answers = append(answers, dap.Breakpoint{Id: point.ID, Verified: true, Line: max(line-1+s.firstLine, 0)})
	}
	return answers
}

func (s *server) breakAt(at *debugger.Location, condition, message string) (point *debugger.Point, line int, err error) {
	var test *value.Expression
	if condition != "" {
		if test, err = value.Parse(condition); err != nil {
			return nil, 0, err
		}
	}
	log, err := parseLogMessage(message)
	if err != nil {
		return nil, 0, err
	}
	if point, err = s.Break(at, test); err == nil {
		point.Log = log
	}
	return point, at.Line, err
}

// parseLogMessage returns what fills in each {expression} of a logpoint, or nil if there is no message.
func parseLogMessage(message string) (func(*value.Scope) string, error) {
	if message == "" {
		return nil, nil
	}
	var texts []string
	var expressions []*value.Expression
	for {
		before, rest, _ := strings.Cut(message, "{")
		source, after, closed := strings.Cut(rest, "}")
		if !closed {
			break
		}
		e, err := value.Parse(source)
		if err != nil {
			return nil, err
		}
		texts, expressions, message = append(texts, before), append(expressions, e), after
	}
	return func(scope *value.Scope) string {
		var line strings.Builder
		for i, e := range expressions {
			line.WriteString(texts[i] + scope.Evaluate(e).Format(value.Brief))
		}
		return scope.Node + ": " + line.String() + message
	}, nil
}

func (s *server) setBreakpoints(args *dap.SetBreakpointsArguments) *dap.SetBreakpointsResponse {
	file := s.FileAt(args.Source.Path)
	answers := s.replace(args.Source.Path, len(args.Breakpoints), func(i int) (*debugger.Point, int, error) {
		if file == "" {
			return nil, 0, fmt.Errorf("no program of this test has code from %s", args.Source.Path)
		}
		b := args.Breakpoints[i]
		at, err := s.AtLine(file, b.Line+1-s.firstLine)
		if err != nil {
			return nil, 0, err
		}
		return s.breakAt(at, b.Condition, b.LogMessage)
	})
	return &dap.SetBreakpointsResponse{Body: dap.SetBreakpointsResponseBody{Breakpoints: answers}}
}

func (s *server) setFunctionBreakpoints(args *dap.SetFunctionBreakpointsArguments) *dap.SetFunctionBreakpointsResponse {
	answers := s.replace(functionGroup, len(args.Breakpoints), func(i int) (*debugger.Point, int, error) {
		at, err := s.Locate(args.Breakpoints[i].Name)
		if err != nil {
			return nil, 0, err
		}
		return s.breakAt(at, args.Breakpoints[i].Condition, "")
	})
	return &dap.SetFunctionBreakpointsResponse{Body: dap.SetFunctionBreakpointsResponseBody{Breakpoints: answers}}
}

func (s *server) dataBreakpointInfo(args *dap.DataBreakpointInfoArguments) (*dap.DataBreakpointInfoResponse, error) {
	c := container{frameID: args.FrameId}
	if args.VariablesReference != 0 {
		var err error
		if c, err = numbered(s.handles.containers, args.VariablesReference, "variable"); err != nil {
			return nil, err
		}
	}
	defer s.Select(s.Selection())
	if err := s.selectFrame(c.frameID); err != nil {
		return nil, err
	}
	e, err := value.Parse(c.child(args.Name))
	if err != nil {
		return &dap.DataBreakpointInfoResponse{Body: dap.DataBreakpointInfoResponseBody{Description: "no expression names this value"}}, nil
	}
	s.points.offers = append(s.points.offers, &offer{expression: e, moment: s.Now(), selection: s.Selection()})
	return &dap.DataBreakpointInfoResponse{Body: dap.DataBreakpointInfoResponseBody{
		DataId: strconv.Itoa(len(s.points.offers)), Description: e.Source + " on " + s.Node(), AccessTypes: []dap.DataBreakpointAccessType{"write"},
	}}, nil
}

func (s *server) setDataBreakpoints(args *dap.SetDataBreakpointsArguments) *dap.SetDataBreakpointsResponse {
	defer s.Select(s.Selection())
	answers := s.replace(dataGroup, len(args.Breakpoints), func(i int) (*debugger.Point, int, error) {
		number, _ := strconv.Atoi(args.Breakpoints[i].DataId) // There is no offer 0.
		o, err := numbered(s.points.offers, number, "variable")
		switch {
		case err != nil:
		case o.point != nil && !slices.Contains(s.Points, o.point):
			s.Points = append(s.Points, o.point)
		case o.moment != s.Now():
			err = errors.New("the variable was chosen at another moment; choose it again")
		case o.point == nil:
			s.Select(o.selection)
			o.point, err = s.Watch(o.expression)
		}
		if err != nil {
			return nil, 0, err
		}
		return o.point, 0, nil
	})
	return &dap.SetDataBreakpointsResponse{Body: dap.SetDataBreakpointsResponseBody{Breakpoints: answers}}
}
