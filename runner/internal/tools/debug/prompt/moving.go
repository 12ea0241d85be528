package prompt

import (
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/seedfall/seedfall/engine/plan"
	"github.com/seedfall/seedfall/runner/internal/text"
	"github.com/seedfall/seedfall/runner/internal/tools/debug/debugger"
)

func movingCommands() []command {
	step := func(stride debugger.Stride) func(*Prompt, string) error {
		return func(p *Prompt, args string) error { return p.step(stride, args) }
	}
	return []command{
		{names: []string{"continue", "c"}, help: "Run to a breakpoint, a watched change or the end.", moves: true, bare: true, run: (*Prompt).proceed},
		{names: []string{"next", "n"}, usage: "[COUNT]", help: "Run to the next line of this call.", moves: true, run: step(debugger.Over)},
		{names: []string{"step", "s"}, usage: "[COUNT]", help: "Run to the next line of this goroutine.", moves: true, run: step(debugger.Into)},
		{names: []string{"stepout", "so"}, help: "Run until this call returns.", moves: true, bare: true, run: step(debugger.Out)},
		{names: []string{"rev"}, usage: "COMMAND", help: "Do one of those four backwards.", run: (*Prompt).reverse},
		{names: []string{"rewind", "rw"}, help: "Short for rev continue.", bare: true, run: func(p *Prompt, _ string) error { return p.reverse("continue") }},
		{names: []string{"goto"}, usage: "TIME|EVENT|start|failure|end", help: "Go to a time such as 1.5s, or to a label that events shows.", run: (*Prompt).Goto},
		{names: []string{"restart", "r"}, help: "Short for goto start.", bare: true, run: func(p *Prompt, _ string) error { return p.Goto("start") }},
	}
}

func (p *Prompt) reverse(line string) error {
	if line == "" || line[0] == '#' {
		return errors.New("rev goes before continue, next, step or stepout")
	}
	p.direction = debugger.Backward
	defer func() { p.direction = debugger.Forward }()
	return p.Run(line)
}

func (p *Prompt) proceed(string) error {
	stop, err := p.Continue(p.direction, func(message string) { p.printf("%s", message) })
	if err == nil {
		p.printf("%s", stop.Why)
		p.ShowStop()
	}
	return err
}

func (p *Prompt) step(stride debugger.Stride, args string) error {
	count, err := optionalNumber(args, "a count", 1)
	steps := 0
	for ; err == nil && steps < count; steps++ {
		if err = p.Step(stride, p.direction); err != nil {
			break
		}
	}
	if steps > 0 {
		p.ShowStop()
	}
	return err
}

func number(word, what string) (int, error) {
	n, err := strconv.Atoi(word)
	if word == "" {
		return 0, fmt.Errorf("give %s", what)
	} else if err != nil || n < 0 {
		return 0, fmt.Errorf("%s is not %s", text.Quote(word), what)
	}
	return n, nil
}

func optionalNumber(word, what string, otherwise int) (int, error) {
	if word == "" {
		return otherwise, nil
	}
	return number(word, what)
}

// ParseTarget returns what moves a debugger to a time, an event, a line of a tracepoint, or a moment with a name.
func ParseTarget(target string) (move func(*debugger.Debugger) error, err error) {
	switch target {
	case "start", "0":
		return func(d *debugger.Debugger) error { return d.GotoTime(0) }, nil
	case "failure":
		return (*debugger.Debugger).GotoFailure, nil
	case "end":
		return (*debugger.Debugger).GotoEnd, nil
	}
	if n, err := strconv.Atoi(strings.TrimPrefix(target, "event ")); err == nil {
		return func(d *debugger.Debugger) error { return d.GotoEvent(n) }, nil
	} else if n, err := strconv.Atoi(strings.TrimPrefix(target, "t")); err == nil {
		return func(d *debugger.Debugger) error { return d.GotoTraceLine(n) }, nil
	} else if at, err := time.ParseDuration(target); err == nil && at >= 0 {
		return func(d *debugger.Debugger) error { return d.GotoTime(plan.Duration(at)) }, nil
	}
	return nil, fmt.Errorf("%s is not a time such as 1.5s, the number of an event, start, failure or end", text.Quote(target))
}

// Goto is the command.
func (p *Prompt) Goto(target string) error {
	move, err := ParseTarget(target)
	if err == nil {
		err = move(p.Debugger)
	}
	if err == nil {
		p.ShowStop()
	}
	return err
}
