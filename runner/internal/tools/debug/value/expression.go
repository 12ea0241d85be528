package value

import (
	"cmp"
	"errors"
	"fmt"
	"go/ast"
	"go/constant"
	"go/parser"
	"go/scanner"
	"go/token"
	"go/types"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"github.com/seedfall/seedfall/runner/internal/text"
	"github.com/seedfall/seedfall/runner/internal/tools/debug/symbols"
)

// longestExpression bounds an expression, and so its depth.
const longestExpression = 4096

// Expression is a Go expression that has been parsed.
type Expression struct {
	Source string
	tree   ast.Expr
}

// Parse parses an expression.
func Parse(source string) (*Expression, error) {
	switch source = strings.TrimSpace(source); {
	case source == "":
		return nil, errors.New("give an expression, such as s.items[0]")
	case len(source) > longestExpression:
		return nil, fmt.Errorf("an expression may have at most %d bytes", longestExpression)
	}
	tree, err := parser.ParseExpr(source)
	if list, ok := errors.AsType[scanner.ErrorList](err); ok {
		return nil, fmt.Errorf("%s is not a Go expression: at column %d, %s", text.Quote(source), list[0].Pos.Column, list[0].Msg)
	}
	return &Expression{source, tree}, err
}

// ParseList parses expressions that are separated by commas, or else by spaces.
func ParseList(source string) (list []*Expression, err error) {
	parts := strings.Fields(source)
	if call, err := Parse("f(" + source + ")"); err == nil {
		if tree, ok := call.tree.(*ast.CallExpr); ok && int(tree.Lparen) == len("f(") {
			parts = nil
			for _, arg := range tree.Args {
				parts = append(parts, call.Source[arg.Pos()-1:arg.End()-1])
			}
		}
	}
	for _, part := range parts {
		e, err := Parse(part)
		if err != nil {
			return nil, err
		}
		list = append(list, e)
	}
	return list, nil
}

// Scope gives the names in an expression their meanings.
type Scope struct {
	*Reader
	// Package has the variables that need no qualifier. It may be nil.
	Package *symbols.Package
	// Local returns a variable of the function, if it has one of that name. Names lists them all.
	Local func(name string) (Value, bool)
	Names func() []string
	// Blind is set if the function's variables are not known.
	Blind bool
	// Node and Goroutine are what the functions node() and goroutine() return.
	Node      string
	Goroutine uint64
}

// NamesOnly returns a Scope with no process, whose local variables have only names.
func NamesOnly(table *symbols.Table, p *symbols.Package, locals []string) *Scope {
	return &Scope{
		Reader: &Reader{Table: table}, Package: p, Names: func() []string { return locals },
		Local: func(name string) (Value, bool) { return Failed(nil, ErrOptimisedOut), slices.Contains(locals, name) },
	}
}

// UnknownName is the error for a name that means nothing in a Scope.
type UnknownName string

func (e UnknownName) Error() string { return string(e) }

// Evaluate returns the value of an expression. It runs none of the program's code.
func (s *Scope) Evaluate(e *Expression) Value { return s.evaluate(e.tree) }

// MapIndex returns the map and the key of an expression that has the form m[key].
func (s *Scope) MapIndex(e *Expression) (m, key Value, ok bool) {
	index, ok := ast.Unparen(e.tree).(*ast.IndexExpr)
	if !ok {
		return m, key, false
	}
	m, key = s.evaluate(index.X), s.evaluate(index.Index)
	return m, key, m.kind() == reflect.Map
}

// Check returns an error if an expression has a name that is not known. Nothing is evaluated.
func (s *Scope) Check(e *Expression) (err error) {
	note := func(v Value) {
		if unknown, ok := errors.AsType[UnknownName](v.err); ok && err == nil {
			err = unknown
		}
	}
	var visit func(ast.Node) bool
	visit = func(node ast.Node) bool {
		switch e := node.(type) {
		case *ast.Ident:
			note(s.name(e.Name))
		case *ast.SelectorExpr:
			if v, ok := s.qualified(e); ok {
				note(v)
			} else {
				ast.Inspect(e.X, visit)
			}
		case *ast.TypeAssertExpr:
			ast.Inspect(e.X, visit)
		case *ast.CallExpr:
			for _, arg := range e.Args {
				ast.Inspect(arg, visit)
			}
		default:
			return true
		}
		return false
	}
	ast.Inspect(e.tree, visit)
	return err
}

func (s *Scope) evaluate(tree ast.Expr) Value {
	switch e := tree.(type) {
	case *ast.ParenExpr:
		return s.evaluate(e.X)
	case *ast.BasicLit:
		return s.literal(constant.MakeFromLiteral(e.Value, e.Kind, 0))
	case *ast.Ident:
		return s.name(e.Name)
	case *ast.SelectorExpr:
		if v, ok := s.qualified(e); ok {
			return v
		}
		return about(e.X, s.evaluate(e.X).field(e.Sel.Name))
	case *ast.StarExpr:
		return about(e.X, s.evaluate(e.X).Elem())
	case *ast.IndexExpr:
		return about(e.X, s.index(s.evaluate(e.X), s.evaluate(e.Index)))
	case *ast.SliceExpr:
		return s.slice(e)
	case *ast.TypeAssertExpr:
		return about(e.X, s.assert(s.evaluate(e.X), e.Type))
	case *ast.CallExpr:
		return s.call(e)
	case *ast.UnaryExpr:
		v := s.evaluate(e.X)
		if e.Op != token.AND || v.err != nil {
			return s.unary(e.Op, v)
		} else if v.Address == 0 {
			return failf("%s has no address here", types.ExprString(e.X))
		}
		return s.words(pointerTo(v.Type), v.Address)
	case *ast.BinaryExpr:
		if e.Op == token.LAND || e.Op == token.LOR {
			return s.logical(e)
		}
		return s.binary(s.evaluate(e.X), e.Op, s.evaluate(e.Y))
	}
	return failf("the debugger cannot evaluate %s", types.ExprString(tree))
}

// about names the operand in the error that it is nil.
func about(operand ast.Expr, result Value) Value {
	if errors.Is(result.err, errNil) {
		result.err = fmt.Errorf("%s is nil", types.ExprString(operand))
	}
	return result
}

func (s *Scope) name(name string) Value {
	if v, ok := s.Local(name); ok {
		return v
	}
	known := s.Names()
	if s.Package != nil {
		if v, ok := s.Global(s.Package, name); ok {
			return v
		}
	}
	switch name {
	case "true", "false":
		return s.constant(name)
	case "nil":
		return s.words(untypedNil, 0)
	}
	if s.Blind {
		return failf("nothing is known of this frame's variables. Choose another frame, or write a package's variable as main.%s", name)
	} else if s.Package != nil {
		for _, g := range s.Package.Globals {
			known = append(known, g.Name)
		}
	}
	message := "there is no variable " + name + " here"
	if nearest, near := text.Nearest(name, known); near {
		message += "; did you mean " + nearest + "?"
	}
	return Value{err: UnknownName(message)}
}

// qualified returns the value of a name in a package, which is given by its name or by its quoted path.
func (s *Scope) qualified(e *ast.SelectorExpr) (v Value, ok bool) {
	var matches func(p *symbols.Package) bool
	switch x := e.X.(type) {
	case *ast.Ident:
		if _, local := s.Local(x.Name); local {
			return v, false
		} else if s.Package != nil {
			if t, _ := s.Package.Global(x.Name); t != nil {
				return v, false
			}
		}
		matches = func(p *symbols.Package) bool { return p.Name == x.Name }
	case *ast.BasicLit:
		path, _ := strconv.Unquote(x.Value)
		matches = func(p *symbols.Package) bool { return p.Path == path }
	default:
		return v, false
	}
	var paths []string
	for _, p := range s.Table.Packages {
		if !matches(p) {
			continue
		}
		if found, has := s.Global(p, e.Sel.Name); has {
			v, paths = found, append(paths, strconv.Quote(p.Path)+"."+e.Sel.Name)
		} else if !ok {
			v = Value{err: UnknownName(found.err.Error())}
		}
		ok = true
	}
	if len(paths) > 1 {
		v = failf("%s could be %s", types.ExprString(e), strings.Join(paths, " or "))
	}
	return v, ok
}

// field is a selector. It looks through interfaces, pointers and embedded fields.
func (v Value) field(name string) Value {
	for i := 0; i < deepest && (v.kind() == reflect.Pointer || v.kind() == reflect.Interface); i++ {
		v = v.Elem()
	}
	if v.kind() != reflect.Struct {
		return v.refuse("has no field " + name)
	}
	type route struct {
		to   *symbols.Type
		path []string
	}
	var names []string
	seen := map[*symbols.Type]bool{}
	for queue := []route{{to: v.Type}}; len(queue) > 0; queue = queue[1:] {
		t, path := queue[0].to, queue[0].path
		if t.Kind == reflect.Pointer {
			t = t.Elem
		}
		for _, f := range t.Fields {
			longer := append(path[:len(path):len(path)], f.Name)
			if names = append(names, f.Name); f.Name == name {
				return v.Member(longer...)
			} else if f.Embedded && !seen[f.Type] {
				seen[f.Type], queue = true, append(queue, route{f.Type, longer})
			}
		}
	}
	if nearest, near := text.Nearest(name, names); near {
		return failf("%s has no field %s; did you mean %s?", v.Type.Name, name, nearest)
	}
	return failf("%s has no field %s", v.Type.Name, name)
}

func (s *Scope) index(v, key Value) Value {
	if v.kind() == reflect.Interface {
		v = v.Elem()
	}
	if v.kind() == reflect.Pointer && v.Type.Elem.Kind == reflect.Array {
		v = v.Elem()
	}
	if err := cmp.Or(v.err, key.err); err != nil {
		return Value{err: err}
	}
	if v.kind() == reflect.Map {
		entry, err := v.Lookup(key)
		if err != nil {
			return Failed(v.Type.Elem, err)
		}
		return entry.Value
	}
	i, err := key.Int()
	if err != nil {
		return Value{err: err}
	}
	return v.Index(int(i))
}

func (s *Scope) slice(e *ast.SliceExpr) Value {
	v := s.evaluate(e.X)
	if v.kind() == reflect.Pointer || v.kind() == reflect.Interface {
		v = about(e.X, v.Elem())
	}
	length, err := v.Len()
	limit := length
	if v.kind() == reflect.Slice && err == nil && e.High != nil {
		limit, err = v.capacity()
	}
	bounds := [2]int64{0, int64(length)}
	for i, bound := range []ast.Expr{e.Low, e.High} {
		if bound != nil && err == nil {
			bounds[i], err = s.evaluate(bound).Int()
		}
	}
	low, high := bounds[0], bounds[1]
	switch {
	case err != nil:
		return Value{err: err}
	case e.Slice3:
		return failf("the debugger cannot evaluate a slice with three bounds")
	case low < 0 || low > high || high > int64(limit):
		return failf("[%d:%d] is out of range: the length is %d", low, high, length)
	case v.literal != nil:
		return s.String(constant.StringVal(v.literal)[low:high])
	case v.kind() == reflect.Array:
		part := &symbols.Type{Name: "[]" + v.Type.Elem.Name, Kind: reflect.Array, Elem: v.Type.Elem, Len: high - low, Size: (high - low) * v.Type.Elem.Size}
		return v.part(part, low*v.Type.Elem.Size)
	case v.kind() != reflect.Slice && v.kind() != reflect.String:
		return v.refuse("cannot be sliced")
	}
	address, err := v.word(0)
	if err != nil {
		return Value{err: err}
	} else if v.kind() == reflect.String {
		return s.words(v.Type, address+uint64(low), uint64(high-low))
	}
	sliced := s.words(v.Type, address+uint64(low*v.Type.Elem.Size), uint64(high-low), 0)
	capacity, err := v.capacity()
	if err != nil {
		sliced.lost = append(make([]bool, 16), true, true, true, true, true, true, true, true)
		return sliced
	}
	return s.words(v.Type, address+uint64(low*v.Type.Elem.Size), uint64(high-low), uint64(int64(capacity)-low))
}

func (s *Scope) assert(v Value, to ast.Expr) Value {
	if v.kind() != reflect.Interface {
		return v.refuse("is not an interface")
	}
	held := v.Elem()
	if held.err != nil || to == nil {
		return held
	}
	name, wanted := held.Type.Name, types.ExprString(to)
	if name == wanted || s.Package != nil && strings.ReplaceAll(name, s.Package.Name+".", "") == wanted {
		return held
	}
	return failf("it holds a %s, and not a %s", name, wanted)
}

func (s *Scope) logical(e *ast.BinaryExpr) Value {
	result, err := s.evaluate(e.X).Bool()
	if err == nil && result == (e.Op == token.LAND) {
		result, err = s.evaluate(e.Y).Bool()
	}
	if err != nil {
		return Value{err: err}
	}
	return s.literal(constant.MakeBool(result))
}

func (s *Scope) call(e *ast.CallExpr) Value {
	name := types.ExprString(e.Fun)
	switch {
	case len(e.Args) == 0 && name == "node":
		return s.String(s.Node)
	case len(e.Args) == 0 && name == "goroutine":
		return s.Number(int64(s.Goroutine))
	case len(e.Args) == 1 && (name == "len" || name == "cap"):
		v := s.evaluate(e.Args[0])
		n, err := v.Len()
		if name == "cap" {
			n, err = v.capacity()
		}
		if err != nil {
			return Value{err: err}
		}
		return s.words(basic[reflect.Int], uint64(n))
	case len(e.Args) == 1:
		aliases := map[string]string{"byte": "uint8", "rune": "int32"}
		for _, t := range basic {
			if t.Name == cmp.Or(aliases[name], name) {
				return s.convert(s.evaluate(e.Args[0]), t)
			}
		}
	}
	return failf("the debugger cannot call %s, since that would change the run. It has len, cap, node, goroutine and conversions to basic types", name)
}

func (s *Scope) convert(v Value, t *symbols.Type) Value {
	if t.Kind == reflect.String && v.kind() == reflect.Slice && v.Type.Elem.Kind == reflect.Uint8 {
		return v.part(t, 0)
	}
	x, err := v.scalar()
	if err != nil {
		return Value{err: err}
	} else if v.kind() != t.Kind && (!isNumber(v.kind()) || !isNumber(t.Kind)) {
		return v.refuse("cannot be converted to " + t.Name)
	}
	return s.as(t, x)
}
