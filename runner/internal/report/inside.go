package report

import (
	"fmt"
	"strings"
	"text/tabwriter"

	"github.com/seedfall/seedfall/engine"
	"github.com/seedfall/seedfall/runner/internal/text"
)

// Inside prints the goroutines, sockets and files of a paused world, for replay --at.
func Inside(in *engine.Inspection) string {
	var b strings.Builder
	fmt.Fprintf(&b, "INSIDE  at %s\n", strings.TrimSpace(microseconds(in.At)))
	var faults strings.Builder
	for _, f := range in.Faults {
		fmt.Fprintf(&faults, "since %s  %s  %s\n", strings.TrimSpace(microseconds(f.At)), nodeName(f.Node), text.Line(f.Note))
	}
	b.WriteString(Paragraphs(faults.String()))
	for _, m := range in.Machines {
		fmt.Fprintf(&b, "\n%s\n", strings.TrimSpace(text.Line(m.Name+": "+m.State+" "+m.Binary)))
		b.WriteString(Paragraphs(goroutines(&m), connections(m.Connections), files(m.Files)))
	}
	return b.String()
}

// goroutines gives each frame one line, and leaves out the runtime's own. Goroutines with the same stack share it.
func goroutines(m *engine.Machine) string {
	var stacks []string
	groups, all := map[string][]goroutine{}, parseStack(m.Goroutines)
	for _, g := range all {
		var stack strings.Builder
		for _, f := range g.frames {
			fmt.Fprintf(&stack, "  %s  %s", text.Line(f.function), text.Line(f.place))
			if f.repeats > 0 {
				stack.WriteString("  (recursive)")
			}
			stack.WriteString("\n")
		}
		if groups[stack.String()] == nil {
			stacks = append(stacks, stack.String())
		}
		groups[stack.String()] = append(groups[stack.String()], g)
	}
	var b strings.Builder
	for _, stack := range stacks {
		group := groups[stack]
		var titles []string
		for _, g := range group[:min(len(group), 3)] {
			titles = append(titles, text.Line(g.name+" "+g.state))
		}
		b.WriteString(strings.Join(titles, ", "))
		if rest := countGoroutines(group) - len(titles); rest > 0 {
			fmt.Fprintf(&b, " and %d more", rest)
		}
		b.WriteString(":\n" + stack)
	}
	if rest := unprinted(m.Goroutines, all); rest > 0 {
		b.WriteString("and " + text.Count(rest, "more goroutine") + "\n")
	} else if m.GoroutinesCut {
		b.WriteString("and more goroutines than there is room for\n")
	}
	return b.String()
}

func connections(list []engine.Connection) string {
	rows := make([][]string, len(list))
	for i, c := range list {
		note := ""
		if c.Retransmissions > 0 {
			note = text.Count(c.Retransmissions, "retransmission") + " unanswered"
		}
		rows[i] = []string{c.Protocol, c.State, c.Local, c.Remote, fmt.Sprint(c.Unread), fmt.Sprint(c.Unacknowledged), note}
	}
	return columns([]string{"SOCKET", "STATE", "LOCAL", "PEER", "UNREAD", "UNACKED", ""}, rows)
}

func files(list []engine.FileState) string {
	rows := make([][]string, len(list))
	for i, f := range list {
		rows[i] = []string{f.Path, fileVersion(f.Live), fileVersion(f.Durable), atRisk(&f)}
	}
	return columns([]string{"FILE", "PROGRAM SEES", "DURABLE", ""}, rows)
}

func fileVersion(v *engine.FileVersion) string {
	switch {
	case v == nil:
		return "-"
	case v.Type == "file":
		return fmt.Sprintf("%d B", v.Size)
	case v.Type == "symlink":
		return "-> " + v.Target
	}
	return v.Type
}

// atRisk says what a power loss could do to a file.
func atRisk(f *engine.FileState) string {
	switch {
	case f.Alike():
		return ""
	case f.Durable == nil:
		return "its name is not durable"
	case f.Live == nil:
		return "its removal is not durable"
	case f.Live.Type != f.Durable.Type || f.Live.Target != f.Durable.Target:
		return "its replacement is not durable"
	}
	var notes []string
	if f.Differing > 0 {
		notes = append(notes, fmt.Sprintf("%d B differ, from offset %d", f.Differing, f.FirstDiffering))
	}
	if grown := f.Live.Size - f.Durable.Size; grown > 0 {
		notes = append(notes, fmt.Sprintf("the last %d B are not durable", grown))
	} else if grown < 0 {
		notes = append(notes, "its shortening is not durable")
	}
	return strings.Join(notes, "; ")
}

// columns aligns rows under a heading, or is empty if there are none.
func columns(heading []string, rows [][]string) string {
	if len(rows) == 0 {
		return ""
	}
	var b strings.Builder
	table := tabwriter.NewWriter(&b, 0, 0, 2, ' ', 0)
	for _, row := range append([][]string{heading}, rows...) {
		for i, cell := range row {
			row[i] = strings.ReplaceAll(text.Line(text.Clip(cell, maxLine)), "\t", `\t`)
		}
		_, _ = fmt.Fprintln(table, strings.Join(row, "\t")) // A Builder cannot fail.
	}
	_ = table.Flush()
	return b.String()
}
