package debugger

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/seedfall/seedfall/internal/probe"
	"github.com/seedfall/seedfall/runner/internal/text"
	"github.com/seedfall/seedfall/runner/internal/tools/debug/symbols"
	"github.com/seedfall/seedfall/runner/internal/tools/debug/value"
)

// Location is a line or the start of a function, in every program that has it.
type Location struct {
	Name string
	symbols.Place

	sites map[*symbols.Table][]uint32
	mask  probe.Mask
}

func (l *Location) has(table *symbols.Table, site uint32) bool {
	_, found := slices.BinarySearch(l.sites[table], site)
	return found
}

// locationOf returns nil if there are no sites.
func (d *Debugger) locationOf(sitesIn func(*symbols.Table) []uint32) *Location {
	l := &Location{sites: map[*symbols.Table][]uint32{}}
	for _, binary := range slices.Sorted(maps.Keys(d.tables)) {
		table := d.tables[binary]
		l.sites[table] = sitesIn(table)
		for _, id := range l.sites[table] {
			if l.mask == 0 {
				l.Place = table.Sites[id].Where()
			}
			l.mask |= probe.MaskOf(table.Sites[id].Function.Entry)
		}
	}
	if l.Name = l.String(); l.mask == 0 {
		return nil
	}
	return l
}

// check returns an error if an expression has a name that means nothing at the Location. They may be nil.
func (l *Location) check(expressions ...*value.Expression) error {
	for _, e := range expressions {
		if e != nil {
			if err := l.checkOne(e); err != nil {
				return fmt.Errorf("%s: %w", l.Name, err)
			}
		}
	}
	return nil
}

func (l *Location) checkOne(e *value.Expression) (err error) {
	for table, ids := range l.sites {
		for _, id := range ids {
			site := &table.Sites[id]
			var names []string
			for _, b := range site.Bindings {
				if b.Level == 0 {
					names = append(names, site.Function.Variables[b.Variable].Name)
				}
			}
			if err = value.NamesOnly(table, table.PackageOf(site.Where().Function), names).Check(e); err == nil {
				return nil
			}
		}
	}
	return err
}

// Locate finds FILE:LINE, a LINE of the selected frame's file, or a function.
func (d *Debugger) Locate(spec string) (*Location, error) {
	file, line, isLine, err := d.ParseLine(spec)
	if err != nil {
		return nil, err
	} else if isLine {
		return d.AtLine(file, line)
	}
	found := map[*symbols.Table]map[string][]uint32{}
	name, err := d.choose("function", spec, func(table *symbols.Table) map[string]bool {
		found[table] = table.Entries(spec)
		names := map[string]bool{}
		for name := range found[table] {
			p := table.PackageOf(name)
			names[name] = p != nil && p.Standard
		}
		return names
	})
	if err != nil {
		return nil, err
	}
	l := d.locationOf(func(table *symbols.Table) []uint32 { return found[table][name] })
	l.Name = symbols.ShortName(name) + " at " + l.Name
	return l, nil
}

// ParseLine returns the full name of the file in FILE:LINE or LINE. It returns false for anything else.
func (d *Debugger) ParseLine(spec string) (file string, line int, ok bool, err error) {
	colon := strings.LastIndex(spec, ":")
	line, err = strconv.Atoi(spec[colon+1:])
	switch {
	case spec == "":
		return "", 0, false, errors.New("give FILE:LINE or a function")
	case colon < 0 && err != nil && !strings.HasSuffix(spec, ".go"):
		return "", 0, false, nil
	case err != nil || line < 1:
		return "", 0, false, fmt.Errorf("%s has no line number; write FILE:LINE, such as main.go:40", text.Quote(spec))
	case colon < 0:
		f, err := d.Frame()
		if err != nil {
			return "", 0, false, fmt.Errorf("a line without a file needs a frame, but %w", err)
		}
		return f.File, line, true, nil
	}
	name := strings.TrimPrefix(spec[:colon], "./")
	file, err = d.choose("file", name, func(table *symbols.Table) map[string]bool {
		files := table.Files()
		maps.DeleteFunc(files, func(file string, _ bool) bool { return file != name && !strings.HasSuffix(file, "/"+name) })
		return files
	})
	return file, line, true, err
}

// choose returns the one file or function that a user means. candidates gives those of a program, each with whether it is of
// the standard library. Of several, the user's own come first, and of those the selected node's.
func (d *Debugger) choose(noun, typed string, candidates func(*symbols.Table) map[string]bool) (string, error) {
	var here *symbols.Table
	if p, err := d.Process(d.node); err == nil {
		here = p.Table
	}
	var all, own, near []string
	for _, table := range d.tables {
		for name, standard := range candidates(table) {
			if all = append(all, name); name == typed {
				near = append(near, name)
			}
			if !standard {
				own = append(own, name)
			}
			if !standard && table == here {
				near = append(near, name)
			}
		}
	}
	for _, list := range [][]string{own, near, all} {
		if slices.Sort(list); len(slices.Compact(slices.Clone(list))) == 1 {
			return list[0], nil
		}
	}
	switch {
	case slices.Contains(all, typed):
		return typed, nil
	case len(all) == 0:
		return "", fmt.Errorf("no program has code of a %s %s. The debugger cannot stop in the runtime, or in code that is never called", noun, text.Quote(typed))
	case len(own) > 0:
		all = own
	}
	return "", fmt.Errorf("%s could be %s; write more of its name", text.Quote(typed), text.List(slices.Compact(all), 6))
}

// AtLine finds a line of a file, given its full name.
func (d *Debugger) AtLine(file string, line int) (*Location, error) {
	if l := d.locationOf(func(table *symbols.Table) []uint32 { return table.AtLine(file, line) }); l != nil {
		return l, nil
	}
	lines := d.Lines(file)
	i, _ := slices.BinarySearch(lines, line)
	switch near := lines[max(i-1, 0):min(i+1, len(lines))]; len(near) {
	case 0:
		return nil, fmt.Errorf("%s has no code that the debugger can stop in", file)
	case 1:
		return nil, fmt.Errorf("%s:%d has no code; the nearest line that has some is %d", file, line, near[0])
	default:
		return nil, fmt.Errorf("%s:%d has no code; the nearest lines that have some are %d and %d", file, line, near[0], near[1])
	}
}

// Lines returns those of a file that have code, in order.
func (d *Debugger) Lines(file string) (lines []int) {
	for _, table := range d.tables {
		lines = append(lines, table.Lines(file)...)
	}
	slices.Sort(lines)
	return slices.Compact(lines)
}

// FileAt returns the name that the programs have for a file of the host, or "".
func (d *Debugger) FileAt(path string) string {
	for _, table := range d.tables {
		for name := range table.Files() {
			if d.Sources.Is(name, path) {
				return name
			}
		}
	}
	return ""
}
