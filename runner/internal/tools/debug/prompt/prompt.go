// Package prompt gives a debugger its commands as text.
package prompt

import (
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/seedfall/seedfall/runner/internal/text"
	"github.com/seedfall/seedfall/runner/internal/tools/debug/debugger"
)

// Prompt runs commands, and prints their answers.
type Prompt struct {
	*debugger.Debugger
	Out io.Writer

	// direction is that of the command that is running.
	direction debugger.Direction
	// err is the first error of Out.
	err error
}

// ErrExit is what the command exit returns.
var ErrExit = errors.New("exit")

type command struct {
	// names has the full name first.
	names       []string
	usage, help string
	// moves is set if rev may come before it, and bare if it takes no arguments.
	moves, bare bool
	run         func(p *Prompt, args string) error
}

// commands returns them in the order of the help.
func commands() []command {
	return slices.Concat(movingCommands(), pointCommands(), lookingCommands(), []command{
		{names: []string{"help", "h"}, help: "List the commands.", run: (*Prompt).help},
		{names: []string{"exit", "quit", "q"}, help: "Leave the debugger.", bare: true, run: func(*Prompt, string) error { return ErrExit }},
	})
}

// Names returns the full names of the commands.
func Names() (names []string) {
	for _, c := range commands() {
		names = append(names, c.names[0])
	}
	return names
}

func lookup(name string) (command, error) {
	for _, c := range commands() {
		if slices.Contains(c.names, name) {
			return c, nil
		}
	}
	if name == "set" || name == "call" {
		return command{}, fmt.Errorf("there is no %s, since that would change the run", name)
	} else if nearest, near := text.Nearest(name, Names()); near {
		return command{}, fmt.Errorf("unknown command %s; did you mean %s?", text.Quote(name), nearest)
	}
	return command{}, fmt.Errorf("unknown command %s; help lists them", text.Quote(name))
}

// Repeats reports whether an empty line after this one should run it again.
func Repeats(line string) bool {
	name, _ := firstWord(line)
	c, _ := lookup(name)
	return c.moves || name == "rev" || name == "rewind" || name == "rw"
}

func firstWord(line string) (word, rest string) {
	line = strings.TrimSpace(line)
	if i := strings.IndexAny(line, " \t"); i >= 0 {
		return line[:i], strings.TrimSpace(line[i:])
	}
	return line, ""
}

// Run runs a command. An empty line, or one that starts with #, does nothing.
func (p *Prompt) Run(line string) error {
	name, args := firstWord(line)
	if name == "" || name[0] == '#' {
		return nil
	}
	c, err := lookup(name)
	switch {
	case err != nil:
		return err
	case c.bare && args != "":
		return fmt.Errorf("%s takes no arguments", c.names[0])
	case p.direction == debugger.Backward && !c.moves:
		return errors.New("rev goes before continue, next, step or stepout")
	}
	return c.run(p, args)
}

// Err returns the first error in printing.
func (p *Prompt) Err() error { return p.err }

// printf prints a line or several. They may hold a program's own text.
func (p *Prompt) printf(format string, args ...any) {
	if p.err == nil {
		_, p.err = io.WriteString(p.Out, text.Lines(fmt.Sprintf(format, args...))+"\n")
	}
}

func (p *Prompt) help(name string) error {
	list := commands()
	if name != "" {
		c, err := lookup(name)
		if list = []command{c}; err != nil {
			return err
		}
	}
	for _, c := range list {
		short := ""
		if len(c.names) > 1 {
			short = " Also " + strings.Join(c.names[1:], ", ") + "."
		}
		p.printf("%-36s %s%s", c.names[0]+" "+c.usage, c.help, short)
	}
	return nil
}
