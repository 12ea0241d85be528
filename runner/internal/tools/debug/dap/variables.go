package dap

import (
	"errors"
	"fmt"
	"strings"

	"github.com/google/go-dap"

	"github.com/seedfall/seedfall/runner/internal/tools/debug/inspect"
	"github.com/seedfall/seedfall/runner/internal/tools/debug/prompt"
	"github.com/seedfall/seedfall/runner/internal/tools/debug/value"
)

// handles has what the editor refers to by number at one moment. The numbers count from 1.
type handles struct {
	frames     []frameHandle
	containers []container
}

type frameHandle struct {
	*inspect.Frame
	thread thread
	index  int
}

// container is the variables of a frame, or else a value that has children.
type container struct {
	frameID int
	value   *value.Value
	// expression is "" if none names the value.
	expression string
}

func numbered[T any](list []T, id int, noun string) (T, error) {
	if id < 1 || id > len(list) {
		return *new(T), fmt.Errorf("there is no %s %d at this moment", noun, id)
	}
	return list[id-1], nil
}

func (s *server) contain(c container) int {
	s.handles.containers = append(s.handles.containers, c)
	return len(s.handles.containers)
}

// selectFrame selects one that the editor has been given. With the id 0 the selection stays.
func (s *server) selectFrame(id int) error {
	if id == 0 {
		return nil
	}
	f, err := numbered(s.handles.frames, id, "frame")
	if err != nil {
		return err
	}
	if err := s.SelectGoroutine(f.thread.node, f.thread.goroutine); err != nil {
		return err
	}
	return s.SelectFrame(f.index)
}

func (s *server) scopes(args *dap.ScopesArguments) (*dap.ScopesResponse, error) {
	if _, err := numbered(s.handles.frames, args.FrameId, "frame"); err != nil {
		return nil, err
	}
	locals := dap.Scope{Name: "Locals", PresentationHint: "locals", VariablesReference: s.contain(container{frameID: args.FrameId})}
	return &dap.ScopesResponse{Body: dap.ScopesResponseBody{Scopes: []dap.Scope{locals}}}, nil
}

// mostChildren bounds one answer. An editor asks for more by pages.
const mostChildren = 10_000

func (s *server) variables(args *dap.VariablesArguments) (*dap.VariablesResponse, error) {
	c, err := numbered(s.handles.containers, args.VariablesReference, "variable")
	if err != nil {
		return nil, err
	}
	list := []dap.Variable{}
	if c.value == nil {
		for _, v := range s.handles.frames[c.frameID-1].Variables() {
			expression := v.Name
			if v.Shadowed {
				v.Name, expression = "("+v.Name+")", ""
			}
			list = append(list, s.show(v.Named, c.frameID, expression, value.Brief))
		}
	} else if _, indexed := c.value.CountChildren(); args.Filter == "" || indexed == (args.Filter == "indexed") {
		count := mostChildren
		if args.Count > 0 {
			count = min(count, args.Count)
		}
		for _, child := range c.value.Children(args.Start, count) {
			list = append(list, s.show(child, c.frameID, c.child(child.Name), value.Brief))
		}
	}
	return &dap.VariablesResponse{Body: dap.VariablesResponseBody{Variables: list}}, nil
}

// child returns the expression for one of the container's children, or "".
func (c container) child(name string) string {
	switch {
	case c.value == nil:
		return name
	case c.expression == "":
		return ""
	case name == "*":
		return "(*" + c.expression + ")"
	case strings.HasPrefix(name, "["):
		return c.expression + name
	}
	return c.expression + "." + name
}

func (s *server) show(v value.Named, frameID int, expression string, limits value.Limits) dap.Variable {
	shown := dap.Variable{Name: v.Name, Value: v.Describe(limits), Type: v.TypeName(), EvaluateName: expression}
	if count, indexed := v.CountChildren(); count > 0 {
		if shown.VariablesReference = s.contain(container{frameID, &v.Value, expression}); indexed {
			shown.IndexedVariables = count
		}
	}
	return shown
}

// commandMark, at the start of a line in the editor's console, makes that a command of the prompt.
const commandMark = "/"

func (s *server) evaluate(args *dap.EvaluateArguments) (*dap.EvaluateResponse, error) {
	if err := s.selectFrame(args.FrameId); err != nil {
		return nil, err
	}
	if line, ok := strings.CutPrefix(args.Expression, commandMark); ok && args.Context == "repl" {
		return s.command(line)
	}
	e, err := value.Parse(args.Expression)
	if err != nil {
		return nil, err
	}
	scope, err := s.Scope()
	if err != nil {
		return nil, err
	}
	v := scope.Evaluate(e)
	if v.Err() != nil && !v.Partial() {
		return nil, v.Err()
	}
	shown := s.show(value.Named{Value: v}, args.FrameId, "("+e.Source+")", value.Full)
	return &dap.EvaluateResponse{Body: dap.EvaluateResponseBody{
		Result: shown.Value, Type: shown.Type, VariablesReference: shown.VariablesReference, IndexedVariables: shown.IndexedVariables,
	}}, nil
}

func (s *server) command(line string) (*dap.EvaluateResponse, error) {
	var answer strings.Builder
	err := (&prompt.Prompt{Debugger: s.Debugger, Out: &answer}).Run(line)
	if errors.Is(err, prompt.ErrExit) {
		err = errors.New("use the editor to end the session")
	}
	return &dap.EvaluateResponse{Body: dap.EvaluateResponseBody{Result: strings.TrimSuffix(answer.String(), "\n")}}, err
}
