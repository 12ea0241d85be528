package prompt

import (
	"errors"
	"fmt"
	"math"
	"slices"
	"strings"
	"time"

	"github.com/seedfall/seedfall/engine/trace"
	"github.com/seedfall/seedfall/runner/internal/report"
	"github.com/seedfall/seedfall/runner/internal/text"
	"github.com/seedfall/seedfall/runner/internal/tools/debug/debugger"
	"github.com/seedfall/seedfall/runner/internal/tools/debug/value"
)

func pointCommands() []command {
	return []command{
		{names: []string{"break", "b"}, usage: "LOCATION [if EXPR]", help: "Stop at FILE:LINE or a function, on any node.", run: (*Prompt).setBreak},
		{names: []string{"condition", "cond"}, usage: "ID [EXPR]", help: "Change or remove a breakpoint's condition.", run: (*Prompt).condition},
		{names: []string{"watch"}, usage: "EXPR", help: "Stop where a variable changes.", run: (*Prompt).watch},
		{names: []string{"trace", "t"}, usage: "LOCATION EXPR... [if EXPR]", help: "Print values at each time that a line runs.", run: (*Prompt).trace},
		{names: []string{"events"}, usage: "[KIND|NODE...] [FROM [TO]]", help: "Print the run's trace, with those values.", run: (*Prompt).events},
		{names: []string{"breakpoints", "bp"}, help: "List what break, watch and trace have set.", bare: true, run: (*Prompt).points},
		{names: []string{"clear"}, usage: "ID", help: "Remove one of those.", run: (*Prompt).clear},
		{names: []string{"clearall"}, help: "Remove them all.", bare: true, run: func(p *Prompt, _ string) error { p.Points = nil; return nil }},
	}
}

// cutCondition splits off the condition at the end of some arguments, which is nil if there is none.
func cutCondition(args string) (rest string, condition *value.Expression, err error) {
	rest, source, found := strings.Cut(" "+args+" ", " if ")
	if found {
		condition, err = value.Parse(source)
	}
	return strings.TrimSpace(rest), condition, err
}

func (p *Prompt) setBreak(args string) error {
	spec, condition, err := cutCondition(args)
	if err != nil {
		return err
	}
	at, err := p.Locate(spec)
	if err != nil {
		return err
	}
	point, err := p.Break(at, condition)
	if err == nil {
		p.printf("%s", describe(point))
	}
	return err
}

func describe(point *debugger.Point) string {
	line := fmt.Sprintf("%s %d: %s", point.Kind, point.ID, point.What)
	if point.Condition != nil {
		line += " if " + point.Condition.Source
	}
	return line
}

func (p *Prompt) condition(args string) error {
	word, source := firstWord(args)
	id, err := number(word, "the number of a breakpoint")
	var condition *value.Expression
	if err == nil && source != "" {
		condition, err = value.Parse(source)
	}
	if err != nil {
		return err
	}
	return p.SetCondition(id, condition)
}

func (p *Prompt) watch(args string) error {
	switch flag, rest := firstWord(args); flag {
	case "-w":
		args = rest
	case "-r", "-rw":
		return errors.New("a watchpoint sees changes, and not reads")
	}
	e, err := value.Parse(args)
	if err != nil {
		return err
	}
	point, err := p.Watch(e)
	if err == nil {
		earlier, later := p.Changes(point)
		p.printf("%s, which has %s before now and %d after", describe(point), text.Count(earlier, "change"), later)
	}
	return err
}

func (p *Prompt) trace(args string) error {
	args, condition, err := cutCondition(args)
	if err != nil {
		return err
	}
	spec, sources := firstWord(args)
	at, err := p.Locate(spec)
	if err != nil {
		return err
	}
	expressions, err := value.ParseList(sources)
	if err != nil {
		return err
	}
	point, err := p.Trace(at, condition, expressions)
	if err != nil {
		return err
	}
	err = p.events("")
	p.printf("%s, which runs %s", describe(point), text.Count(point.Runs(), "time"))
	return err
}

// story has the kinds of event that are printed unless others are named.
var story = []trace.Kind{trace.Process, trace.Log, trace.Fault, trace.Admin, trace.Check, debugger.TraceKind}

func (p *Prompt) events(args string) error {
	all, machines := append(slices.Clip(trace.Kinds), debugger.TraceKind), p.Plan.Machines()
	var kinds []trace.Kind
	var nodes []string
	var times []time.Duration
	for word := range strings.FieldsFuncSeq(args, func(r rune) bool { return r == ' ' || r == ',' || r == '\t' }) {
		switch at, err := time.ParseDuration(word); {
		case slices.Contains(machines, word):
			nodes = append(nodes, word)
		case slices.Contains(all, trace.Kind(word)):
			kinds = append(kinds, trace.Kind(word))
		case word == "all":
			kinds = all
		case err == nil && len(times) < 2:
			times = append(times, at)
		default:
			return errors.New(text.Unknown("kind, node or time", word, slices.Concat(text.Strings(all...), machines, []string{"all"})))
		}
	}
	if times = append(times, []time.Duration{0, math.MaxInt64}[len(times):]...); kinds == nil {
		kinds = story
	}
	width := report.NodeWidth(p.Plan)
	return p.Events(func(label string, e trace.Event) {
		// Times are compared as they are printed, so that one copied from a line includes that line.
		if at := time.Duration(e.At); at >= times[0] && at.Truncate(time.Microsecond) <= times[1] && slices.Contains(kinds, e.Kind) &&
			(nodes == nil || e.Node == "" || slices.Contains(nodes, e.Node)) {
			p.printf("%7s %s", label, strings.TrimSuffix(report.Event(e, width), "\n"))
		}
	})
}

func (p *Prompt) points(string) error {
	for _, point := range p.Points {
		p.printf("%s", describe(point))
	}
	if len(p.Points) == 0 {
		p.printf("There are none.")
	}
	return nil
}

func (p *Prompt) clear(args string) error {
	id, err := number(args, "the number of a breakpoint")
	if err != nil {
		return err
	}
	return p.Clear(id)
}
