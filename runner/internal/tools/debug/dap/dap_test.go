package dap

import (
	"bufio"
	"encoding/json"
	"io"
	"maps"
	"net"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-dap"

	"github.com/seedfall/seedfall/engine"
	"github.com/seedfall/seedfall/runner/internal/tools/debug/debugtest"
)

// editor is a client, on the other end of a loopback connection.
type editor struct {
	*testing.T
	program *debugtest.Program
	conn    net.Conn
	in      *bufio.Reader
	seq     int
	output  string
	// thread and frame are where it last stopped.
	thread int
	frame  dap.StackFrame
}

func connect(t *testing.T) *editor {
	program := debugtest.Build(t, "../testdata/cluster")
	d := program.Open(t, engine.Setup{Plan: debugtest.Plan([]string{"client"}, "bank")})
	announced, log := io.Pipe()
	served := make(chan error)
	go func() { served <- Listen(d, "the headline", "0", log) }()
	line, _ := bufio.NewReader(announced).ReadString('\n')
	conn, err := net.Dial("tcp", strings.TrimSpace(strings.TrimPrefix(line, "DAP server listening at: ")))
	if err != nil {
		t.Fatal(err)
	}
	e := &editor{T: t, program: program, conn: conn, in: bufio.NewReader(conn)}
	t.Cleanup(func() {
		if _ = conn.Close(); <-served != nil && !t.Failed() {
			t.Error("the server ended with an error")
		}
	})
	if !ask[*dap.InitializeResponse](e, "initialize", dap.InitializeRequestArguments{LinesStartAt1: true}).Body.SupportsStepBack {
		t.Error("it does not offer to step back")
	}
	ask[*dap.AttachResponse](e, "attach", struct{}{})
	e.move("configurationDone")
	return e
}

func (e *editor) request(command string, arguments any) {
	e.seq++
	content, err := json.Marshal(map[string]any{"seq": e.seq, "type": "request", "command": command, "arguments": arguments})
	if err != nil || dap.WriteBaseMessage(e.conn, content) != nil {
		e.Fatal("cannot send ", command)
	}
}

// await skips events until a message of a type comes.
func await[T dap.Message](e *editor) T {
	e.Helper()
	for {
		message, err := dap.ReadProtocolMessage(e.in)
		if wanted, ok := message.(T); ok {
			return wanted
		} else if failed, ok := message.(*dap.ErrorResponse); ok || err != nil {
			e.Fatalf("%v %+v", err, failed)
		} else if output, ok := message.(*dap.OutputEvent); ok {
			e.output += output.Body.Output
		}
	}
}

func ask[T dap.Message](e *editor, command string, arguments any) T {
	e.Helper()
	e.request(command, arguments)
	return await[T](e)
}

func (e *editor) move(command string) (reason string) {
	e.Helper()
	return e.arrive(ask[*dap.StoppedEvent](e, command, dap.NextArguments{ThreadId: e.thread}))
}

func (e *editor) arrive(stop *dap.StoppedEvent) (reason string) {
	e.thread, e.frame = stop.Body.ThreadId, dap.StackFrame{}
	for _, f := range slices.Backward(ask[*dap.StackTraceResponse](e, "stackTrace", dap.StackTraceArguments{ThreadId: e.thread}).Body.StackFrames) {
		if f.PresentationHint == "" && f.Source != nil {
			e.frame = f
		}
	}
	return stop.Body.Reason
}

func (e *editor) source() dap.Source {
	return dap.Source{Path: slices.Collect(maps.Values(e.program.Sources.Files))[0]}
}

func (e *editor) setBreakpoints(list ...dap.SourceBreakpoint) []dap.Breakpoint {
	return ask[*dap.SetBreakpointsResponse](e, "setBreakpoints", dap.SetBreakpointsArguments{Source: e.source(), Breakpoints: list}).Body.Breakpoints
}

// variable follows some names from the frame's locals. It also returns the reference of the last one's container.
func (e *editor) variable(names ...string) (found dap.Variable, in int) {
	e.Helper()
	found.VariablesReference = ask[*dap.ScopesResponse](e, "scopes", dap.ScopesArguments{FrameId: e.frame.Id}).Body.Scopes[0].VariablesReference
	for _, name := range names {
		in = found.VariablesReference
		list := ask[*dap.VariablesResponse](e, "variables", dap.VariablesArguments{VariablesReference: in}).Body.Variables
		i := slices.IndexFunc(list, func(v dap.Variable) bool { return v.Name == name })
		if i < 0 {
			e.Fatalf("there is no %s in %+v", name, list)
		}
		found = list[i]
	}
	return found, in
}

func (e *editor) want(line, value string, names ...string) {
	e.Helper()
	if got, _ := e.variable(names...); got.Value != value || e.frame.Line != e.program.Line(e, line) {
		e.Errorf("at line %d, %v is %s; want the line %q and %s", e.frame.Line, names, got.Value, line, value)
	}
}

func TestAnEditorSetsABreakpointReadsALocalAndStepsBack(t *testing.T) {
	e := connect(t)
	set := e.setBreakpoints(dap.SourceBreakpoint{Line: e.program.Line(t, "account"), Condition: "amount == 2"}, dap.SourceBreakpoint{Line: 2})
	if !set[0].Verified || set[1].Verified || !strings.Contains(set[1].Message, "has no code") {
		t.Errorf("%+v", set)
	}
	if reason := e.move("continue"); reason != "breakpoint" {
		t.Errorf("it stopped for %s", reason)
	}
	e.want("account", "2", "amount")
	e.want("account", "3", "b", "total")
	e.move("stepBack")
	e.want("total", "1", "b", "total")
	e.move("next")
	e.move("next")
	e.want("count", "3", "b", "accounts", `["ann"]`)
	e.move("stepOut")
	e.want("call", `"ann"`, "name")

	var names []string
	for _, thread := range ask[*dap.ThreadsResponse](e, "threads", nil).Body.Threads {
		names = append(names, thread.Name)
	}
	for _, want := range []string{"bank: goroutine 1 main.serve (IO wait)", "main.(*bank).audit (sleep)", "workload: goroutine 1 main.client"} {
		if !strings.Contains(strings.Join(names, "\n"), want) {
			t.Errorf("no thread of %q is %s", names, want)
		}
	}
	ask[*dap.DisconnectResponse](e, "disconnect", nil)
}

func TestAnEditorWatchesAVariableBackwards(t *testing.T) {
	e := connect(t)
	e.setBreakpoints(dap.SourceBreakpoint{Line: e.program.Line(t, "total"), Condition: "amount == 3"},
		dap.SourceBreakpoint{Line: e.program.Line(t, "lock"), LogMessage: "{name} pays {amount * 10}!"})
	e.move("continue")
	entry, in := e.variable("b", "accounts", `["ann"]`)
	offer := ask[*dap.DataBreakpointInfoResponse](e, "dataBreakpointInfo", dap.DataBreakpointInfoArguments{VariablesReference: in, Name: entry.Name})
	for range 2 {
		watched := dap.SetDataBreakpointsArguments{Breakpoints: []dap.DataBreakpoint{{DataId: offer.Body.DataId.(string)}}}
		if set := ask[*dap.SetDataBreakpointsResponse](e, "setDataBreakpoints", watched).Body.Breakpoints; !set[0].Verified {
			t.Fatalf("%+v", set)
		}
	}
	if reason := e.move("reverseContinue"); reason != "data breakpoint" {
		t.Errorf("it stopped for %s", reason)
	}
	e.want("bug", "3", "b", "accounts", `["ann"]`)
	if !strings.Contains(e.output, "the headline\n") || !strings.Contains(e.output, `bank: "ann" pays 20!`) {
		t.Errorf("the output is %q", e.output)
	}
}

func TestTheConsoleTakesExpressionsCommandsAndMistakes(t *testing.T) {
	e := connect(t)
	e.arrive(ask[*dap.StoppedEvent](e, "evaluate", dap.EvaluateArguments{Expression: "/goto failure", Context: "repl"}))
	e.want("fail", "6", "want")
	for _, c := range []struct {
		command   string
		arguments any
		want      string
	}{
		{"evaluate", dap.EvaluateArguments{Expression: "wnat", FrameId: e.frame.Id}, "did you mean want?"},
		{"variables", dap.VariablesArguments{VariablesReference: 999}, "there is no variable 999"},
		{"stackTrace", dap.StackTraceArguments{ThreadId: -1}, "there is no thread -1"},
		{"setVariable", nil, "does not support the request setVariable"},
		{"frobnicate", nil, "frobnicate"},
		{"next", "text", "cannot unmarshal"},
	} {
		if got := ask[*dap.ErrorResponse](e, c.command, c.arguments).Message; !strings.Contains(got, c.want) {
			t.Errorf("%s: got %q, want %q", c.command, got, c.want)
		}
	}
	if got := ask[*dap.EvaluateResponse](e, "evaluate", dap.EvaluateArguments{Expression: "want - got", FrameId: e.frame.Id}).Body.Result; got != "3" {
		t.Errorf("got %s", got)
	}
}

func TestOnlyLoopbackIsAccepted(t *testing.T) {
	for spec, want := range map[string]bool{
		"4711": true, "localhost:4711": true, "127.0.0.1:0": true, "[::1]:4711": true,
		":4711": false, "0.0.0.0:4711": false, "[::]:4711": false, "192.0.2.1:4711": false, "example.com:4711": false, "70000": false, "": false,
	} {
		if _, err := Loopback(spec); (err == nil) != want {
			t.Errorf("%q: %v", spec, err)
		}
	}
}
