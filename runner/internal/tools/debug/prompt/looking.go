package prompt

import (
	"errors"
	"fmt"
	"strings"

	"github.com/seedfall/seedfall/runner/internal/tools/debug/debugger"
	"github.com/seedfall/seedfall/runner/internal/tools/debug/inspect"
	"github.com/seedfall/seedfall/runner/internal/tools/debug/symbols"
	"github.com/seedfall/seedfall/runner/internal/tools/debug/value"
)

func lookingCommands() []command {
	variables := func(arguments bool) func(*Prompt, string) error {
		return func(p *Prompt, _ string) error { return p.variables(arguments) }
	}
	climb := func(sign int) func(*Prompt, string) error {
		return func(p *Prompt, args string) error { return p.climb(sign, args) }
	}
	return []command{
		{names: []string{"print", "p"}, usage: "EXPR", help: "Print a Go expression.", run: (*Prompt).print},
		{names: []string{"whatis"}, usage: "EXPR", help: "Print its type.", run: (*Prompt).whatis},
		{names: []string{"locals"}, help: "Print the frame's local variables.", bare: true, run: variables(false)},
		{names: []string{"args"}, help: "Print its arguments and named results.", bare: true, run: variables(true)},
		{names: []string{"list", "l", "ls"}, usage: "[LOCATION]", help: "Print the source.", run: (*Prompt).list},
		{names: []string{"stack", "bt"}, usage: "[DEPTH]", help: "Print the goroutine's stack.", run: (*Prompt).stack},
		{names: []string{"frame"}, usage: "N [COMMAND]", help: "Select a frame, or run one command in it.", run: (*Prompt).frame},
		{names: []string{"up"}, usage: "[COUNT]", help: "Select the caller.", run: climb(1)},
		{names: []string{"down"}, usage: "[COUNT]", help: "Select the callee.", run: climb(-1)},
		{names: []string{"goroutines", "grs"}, help: "List the node's goroutines.", bare: true, run: (*Prompt).goroutines},
		{names: []string{"goroutine", "gr"}, usage: "ID [COMMAND]", help: "Select a goroutine, or run one command in it.", run: (*Prompt).goroutine},
		{names: []string{"node", "nodes"}, usage: "[NAME [COMMAND]]", help: "List the machines, select one, or run one command on it.", run: (*Prompt).node},
	}
}

// ShowStop prints where the debugger is.
func (p *Prompt) ShowStop() {
	f, err := p.Frame()
	if err != nil {
		p.printf("> %s  %v", debugger.Time(p.Now().At), err)
		return
	}
	p.printf("> %s  %s  goroutine %d  %s", debugger.Time(p.Now().At), p.Node(), f.Goroutine.ID, call(f))
	const around = 2
	_ = p.source(f.Place, around, true) // The line above says where it is, and list says why there is no more.
}

func call(f *inspect.Frame) string { return symbols.ShortName(f.Function) + "  " + f.String() }

func (p *Prompt) source(at symbols.Place, around int, current bool) error {
	lines, err := p.Sources.Lines(at.File)
	if err == nil && at.Line > len(lines) {
		err = fmt.Errorf("%s has only %d lines", at.File, len(lines))
	}
	for n := max(1, at.Line-around); err == nil && n <= min(len(lines), at.Line+around); n++ {
		arrow := "  "
		if n == at.Line && current {
			arrow = "=>"
		}
		p.printf("%s", strings.TrimRight(fmt.Sprintf("%s %4d:  %s", arrow, n, strings.ReplaceAll(lines[n-1], "\t", "    ")), " "))
	}
	return err
}

func (p *Prompt) list(spec string) error {
	const around = 5
	if spec == "" {
		f, err := p.Frame()
		if err != nil {
			return err
		}
		return p.source(f.Place, around, true)
	}
	file, line, isLine, err := p.ParseLine(spec)
	if err != nil {
		return err
	} else if isLine {
		return p.source(symbols.Place{File: file, Line: line}, around, false)
	}
	at, err := p.Locate(spec)
	if err != nil {
		return err
	}
	return p.source(at.Place, around, false)
}

func (p *Prompt) evaluate(source string) (value.Value, error) {
	e, err := value.Parse(source)
	if err != nil {
		return value.Value{}, err
	}
	scope, err := p.Scope()
	if err != nil {
		return value.Value{}, err
	}
	v := scope.Evaluate(e)
	if errors.Is(v.Err(), value.ErrOptimisedOut) {
		return v, nil
	}
	return v, v.Err()
}

func (p *Prompt) print(source string) error {
	v, err := p.evaluate(source)
	if err == nil {
		p.printf("%s", v.Describe(value.Full))
	}
	return err
}

func (p *Prompt) whatis(source string) error {
	v, err := p.evaluate(source)
	switch {
	case err != nil:
		return err
	case v.Type == nil:
		return v.Err()
	}
	p.printf("%s", v.TypeName())
	return nil
}

func (p *Prompt) variables(arguments bool) error {
	f, err := p.Frame()
	if err != nil {
		return err
	} else if f.Site == nil {
		return fmt.Errorf("nothing is known of the variables of %s at this point; choose another frame", symbols.ShortName(f.Function))
	}
	none := true
	for _, v := range f.Variables() {
		if v.Argument != arguments {
			continue
		}
		if none = false; v.Shadowed {
			v.Name = "(" + v.Name + ")"
		}
		p.printf("%s = %s", v.Name, v.Describe(value.Brief))
	}
	if none {
		p.printf("There are none.")
	}
	return nil
}

func mark(selected bool) string {
	if selected {
		return "*"
	}
	return " "
}

func (p *Prompt) stack(args string) error {
	const usual = 50
	depth, err := optionalNumber(args, "a number of frames", usual)
	if err != nil {
		return err
	}
	frames, selected, err := p.Stack()
	for i, f := range frames[:min(depth, len(frames))] {
		p.printf("%s %3d  %s", mark(i == selected), i, call(f))
	}
	if len(frames) > depth {
		p.printf("  ...+%d more", len(frames)-depth)
	}
	return err
}

// within changes the selection for good, or only for a command if there is one.
func (p *Prompt) within(command string, choose func() error) error {
	before, now := p.Selection(), p.Now()
	if err := choose(); err != nil {
		return err
	} else if command == "" {
		p.ShowStop()
		return nil
	}
	err := p.Run(command)
	if p.Now() == now {
		p.Select(before)
	}
	return err
}

func (p *Prompt) frame(args string) error {
	word, command := firstWord(args)
	index, err := number(word, "the number of a frame")
	if err != nil {
		return err
	}
	return p.within(command, func() error { return p.SelectFrame(index) })
}

func (p *Prompt) climb(sign int, args string) error {
	count, err := optionalNumber(args, "a count", 1)
	if err != nil {
		return err
	}
	_, selected, err := p.Stack()
	if err != nil {
		return err
	}
	return p.within("", func() error { return p.SelectFrame(selected + sign*count) })
}

func (p *Prompt) goroutines(string) error {
	process, err := p.Process(p.Node())
	if err != nil {
		return err
	}
	selected, _ := p.Goroutine() // With none, none is marked.
	for _, g := range process.Goroutines() {
		where := ""
		if frames := g.Frames(); len(frames) > 0 {
			where = call(frames[inspect.FirstOwn(frames)])
		}
		p.printf("%s %4d  %-16s  %s", mark(g.ID == selected.ID), g.ID, g.State, where)
	}
	return nil
}

func (p *Prompt) goroutine(args string) error {
	word, command := firstWord(args)
	id, err := number(word, "the number of a goroutine")
	if err != nil {
		return err
	}
	return p.within(command, func() error { return p.SelectGoroutine(p.Node(), uint64(id)) })
}

func (p *Prompt) node(args string) error {
	if name, command := firstWord(args); name != "" {
		return p.within(command, func() error { return p.SelectNode(name) })
	}
	for _, m := range p.Machines() {
		p.printf("%s", strings.TrimRight(fmt.Sprintf("%s %-12s %-9s %s", mark(m.Name == p.Node()), m.Name, m.State, m.Binary), " "))
	}
	return nil
}
