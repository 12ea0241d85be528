package config

import (
	"fmt"
	"path"
	"slices"

	"github.com/google/go-jsonnet"
	"github.com/google/go-jsonnet/ast"
	"github.com/google/go-jsonnet/toolutils"
)

// place is a line of a source. Line 0 is the file as a whole.
type place struct {
	file string
	line int
}

func (p place) String() string {
	if p.line == 0 {
		return p.file
	}
	return fmt.Sprintf("%s:%d", p.file, p.line)
}

// computed stands for a key whose name is an expression.
var computed = step{name: "[*]", isIndex: true}

// mention is a place in a source where a key or list element is written. Its route has only the keys and indexes that
// enclose it in the same expression, so it may be just the end of the full route.
type mention struct {
	at route
	place
}

// locator finds the line on which a value was written. Jsonnet does not record that, so the locator searches the
// sources' syntax trees for the best match of the value's route.
type locator struct {
	config   string
	mentions map[step][]mention // by the last step
}

func newLocator(vm *jsonnet.VM, config string, files []string) *locator {
	l := &locator{config: config, mentions: map[step][]mention{}}
	for _, file := range files {
		// A file that does not parse was read by importstr.
		if root, _, err := vm.ImportAST("", path.Clean(file)); err == nil {
			l.walk(file, root, nil)
		}
	}
	return l
}

func (l *locator) walk(file string, node ast.Node, at route) {
	note := func(at route, line int, value ast.Node) {
		if last := at[len(at)-1]; line > 0 {
			l.mentions[last] = append(l.mentions[last], mention{at, place{file, line}})
		}
		l.walk(file, value, at[max(0, len(at)-8):])
	}
	switch node := node.(type) {
	case nil:
	case *ast.DesugaredObject:
		for _, local := range node.Locals {
			l.walk(file, local.Body, nil)
		}
		for _, field := range node.Fields {
			next := computed
			if name, ok := field.Name.(*ast.LiteralString); ok {
				next = step{name: name.Value}
			}
			note(append(slices.Clip(at), next), field.LocRange.Begin.Line, field.Body)
		}
	case *ast.Array:
		for i, element := range node.Elements {
			note(at.index(i), element.Expr.Loc().Begin.Line, element.Expr)
		}
	case *ast.Local:
		for _, bind := range node.Binds {
			l.walk(file, bind.Body, nil)
		}
		l.walk(file, node.Body, at)
	case *ast.Binary:
		l.walk(file, node.Left, at)
		if _, isList := node.Right.(*ast.Array); isList {
			at = nil // Its indexes have shifted.
		}
		l.walk(file, node.Right, at)
	case *ast.Conditional:
		l.walk(file, node.BranchTrue, at)
		l.walk(file, node.BranchFalse, at)
	default:
		for _, child := range toolutils.Children(node) {
			l.walk(file, child, nil)
		}
	}
}

// find returns the line that wrote the value, or else the nearest value around it that can be placed.
func (l *locator) find(at route) place {
	for ; len(at) > 0; at = at[:len(at)-1] {
		var best []mention
		for _, m := range l.mentions[at[len(at)-1]] {
			switch {
			case !m.ends(at):
			case len(best) == 0 || len(m.at) > len(best[0].at):
				best = []mention{m}
			case len(m.at) == len(best[0].at):
				best = append(best, m)
			}
		}
		if len(best) == 1 {
			return best[0].place
		}
		// Of several that spell the whole route, the last in the config itself overrides the others.
		for _, m := range slices.Backward(best) {
			if len(m.at) == len(at) && m.file == l.config {
				return m.place
			}
		}
	}
	return place{file: l.config}
}

// ends reports whether the mention's route could be the end of at. One that is only indexes would match too much, and
// never does.
func (m mention) ends(at route) bool {
	return len(m.at) <= len(at) &&
		slices.ContainsFunc(m.at, func(s step) bool { return !s.isIndex }) &&
		slices.EqualFunc(m.at, at[len(at)-len(m.at):], func(written, wanted step) bool {
			return written == wanted || written == computed && !wanted.isIndex
		})
}
