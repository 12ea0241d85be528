package debugger_test

import (
	"cmp"
	"fmt"
	"go/ast"
	"go/parser"
	"go/token"
	"go/types"
	"os"
	"path/filepath"
	"slices"
)

// This file edits a program so that it reports each value that it gives a local variable. The debugger must then show the
// last value that was reported, or none. No line moves.

const witnessSource = `package %s

//go:noinline
func witness[T any](id int, value T) bool { return true }
`

// witnessed is a variable that reports its values.
type witnessed struct {
	name, file string
	// scope and changing are ranges of lines: where it is in scope, and where it may have a value that is not yet reported.
	scope    [2]int
	changing [][2]int
	// It is hidden if it may change without a report. A call of a method or a store to a part may do that too, by its type.
	hidden, called, storedTo bool

	function ast.Node
	reports  []insertion
}

type insertion struct {
	at     token.Pos
	format string
}

type witnesses struct {
	list []*witnessed

	files    *token.FileSet
	info     *types.Info
	byObject map[types.Object]*witnessed
}

// addTo edits the package in a directory.
func (w *witnesses) addTo(dir string) {
	w.files, w.byObject = token.NewFileSet(), map[types.Object]*witnessed{}
	w.info = &types.Info{Defs: map[*ast.Ident]types.Object{}, Uses: map[*ast.Ident]types.Object{}}
	var files []*ast.File
	for _, path := range must(filepath.Glob(filepath.Join(dir, "*.go"))) {
		files = append(files, must(parser.ParseFile(w.files, path, nil, parser.SkipObjectResolution)))
	}
	// Names of local variables resolve without the imports.
	_, _ = (&types.Config{Error: func(error) {}}).Check("p", w.files, files, w.info)
	for _, file := range files {
		first := len(w.list)
		ast.PreorderStack(file, nil, func(node ast.Node, stack []ast.Node) bool {
			if name, ok := node.(*ast.Ident); ok {
				w.note(name, stack)
			}
			return true
		})
		w.write(w.files.File(file.Pos()), first)
	}
	check(os.WriteFile(filepath.Join(dir, "witness.go"), fmt.Appendf(nil, witnessSource, files[0].Name.Name), 0o644))
}

func (w *witnesses) write(file *token.File, first int) {
	var all []insertion
	for id := first; id < len(w.list); id++ {
		for _, r := range w.list[id].reports {
			if !w.list[id].hidden {
				all = append(all, insertion{r.at, fmt.Sprintf(r.format, fmt.Sprintf("witness(%d, %s)", id, w.list[id].name))})
			}
		}
	}
	slices.SortStableFunc(all, func(a, b insertion) int { return cmp.Compare(b.at, a.at) })
	source := must(os.ReadFile(file.Name()))
	for _, i := range all {
		source = slices.Insert(source, file.Offset(i.at), []byte(i.format)...)
	}
	check(os.WriteFile(file.Name(), source, 0o644))
}

func (w *witnesses) line(pos token.Pos) int { return w.files.Position(pos).Line }

// note takes in one mention of a name. stack has the nodes around it.
func (w *witnesses) note(name *ast.Ident, stack []ast.Node) {
	var function ast.Node
	for _, node := range stack {
		switch node.(type) {
		case *ast.FuncDecl, *ast.FuncLit:
			function = node
		}
	}
	object, ok := w.info.ObjectOf(name).(*types.Var)
	if !ok || object.Parent() == nil || function == nil || name.Name == "_" {
		return
	}
	declares := w.info.Defs[name] != nil
	if declares {
		v := &witnessed{name: name.Name, file: filepath.Base(w.files.Position(name.Pos()).Filename), function: function}
		v.scope, v.hidden = [2]int{w.line(name.Pos()), w.line(object.Parent().End())}, object.Kind() == types.ResultVar
		w.byObject[object], w.list = v, append(w.list, v)
	}
	v := w.byObject[object]
	if v == nil {
		return
	}
	top, whole := len(stack)-1, ast.Expr(name)
	for ; isPartOf(stack[top], whole); top-- {
		whole = stack[top].(ast.Expr)
	}
	assigned := declares
	switch parent := stack[top].(type) {
	case *ast.UnaryExpr:
		v.hidden = v.hidden || parent.Op == token.AND && whole == name
		v.storedTo = v.storedTo || parent.Op == token.AND
	case *ast.SliceExpr:
		v.storedTo = true
	case *ast.AssignStmt:
		assigned = slices.Contains(parent.Lhs, whole)
	case *ast.IncDecStmt:
		assigned = true
	case *ast.RangeStmt:
		assigned = parent.X != whole
	}
	if _, selects := whole.(*ast.SelectorExpr); selects && !assigned {
		call, isCall := stack[top].(*ast.CallExpr)
		v.called = v.called || isCall && call.Fun == whole
	}
	if assigned && whole != name {
		v.storedTo = true
	} else if assigned {
		v.hidden = !w.report(v, stack[:top+1]) || v.hidden || function != v.function
	}
}

func isPartOf(node ast.Node, whole ast.Expr) bool {
	switch e := node.(type) {
	case *ast.SelectorExpr:
		return e.X == whole
	case *ast.IndexExpr:
		return e.X == whole
	case *ast.ParenExpr:
		return true
	}
	return false
}

// report adds one for the assignment or the declaration at the top of a stack, if there is a place for it.
func (w *witnesses) report(v *witnessed, stack []ast.Node) bool {
	add := func(from ast.Node, at token.Pos, format string) bool {
		v.reports, v.changing = append(v.reports, insertion{at, format}), append(v.changing, [2]int{w.line(from.Pos()), w.line(at)})
		return true
	}
	for i, node := range slices.Backward(stack) {
		switch node := node.(type) {
		case *ast.FuncDecl:
			return node.Body != nil && len(stack)-i <= 4 && add(node, node.Body.Lbrace+1, "%s;")
		case *ast.FuncLit:
			return len(stack)-i <= 4 && add(node, node.Body.Lbrace+1, "%s;")
		case *ast.FuncType:
			if _, isField := stack[i-1].(*ast.Field); isField {
				return false
			}
		case *ast.RangeStmt:
			return node.Tok == token.DEFINE && add(node, node.Body.Lbrace+1, "%s;")
		case ast.Stmt:
			if _, isField := stack[len(stack)-1].(*ast.Field); isField {
				return false
			}
			switch outer := stack[i-1].(type) {
			case *ast.CommClause:
				if outer.Comm == node {
					// A select assigns on its own first line.
					return add(stack[i-3], outer.Colon+1, "%s;")
				}
				return add(node, node.End(), ";%s")
			case *ast.BlockStmt, *ast.CaseClause:
				return add(node, node.End(), ";%s")
			case *ast.IfStmt:
				return add(node, outer.Cond.Pos(), "%s && ")
			case *ast.ForStmt:
				return outer.Cond != nil && add(outer, outer.Cond.Pos(), "%s && ")
			}
			return false
		}
	}
	return false
}

// find returns the id of the innermost variable with a name that is in scope at a line, or -1.
func (w *witnesses) find(name, file string, line int) int {
	for id, v := range slices.Backward(w.list) {
		if v.name == name && v.file == filepath.Base(file) && v.scope[0] <= line && line <= v.scope[1] {
			// On its last line, a scope may have ended.
			if v.hidden || line == v.scope[1] || slices.ContainsFunc(v.changing, func(r [2]int) bool { return r[0] <= line && line <= r[1] }) {
				break
			}
			return id
		}
	}
	return -1
}
