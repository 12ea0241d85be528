package value

import (
	"cmp"
	"errors"
	"fmt"
	"go/constant"
	"go/token"
	"math"
	"reflect"
	"strconv"
	"strings"

	"github.com/seedfall/seedfall/runner/internal/tools/debug/symbols"
)

// Bounds on what is compared: the depth of a value, the bytes of a string, and the parts of an array.
const (
	deepest         = 64
	longestCompared = 1 << 24
	mostCompared    = 1 << 16
)

// The types of constants. Each takes the type of the other operand.
var (
	untypedInt   = &symbols.Type{Name: "int", Kind: reflect.Int, Size: 8}
	untypedFloat = &symbols.Type{Name: "float64", Kind: reflect.Float64, Size: 8}
	untypedNil   = &symbols.Type{Name: "nil", Kind: reflect.UnsafePointer, Size: 8}
)

func (v Value) untyped() bool { return v.Type == untypedInt || v.Type == untypedFloat }

func (r *Reader) literal(c constant.Value) Value {
	types := map[constant.Kind]*symbols.Type{
		constant.Bool: basic[reflect.Bool], constant.String: basic[reflect.String], constant.Int: untypedInt, constant.Float: untypedFloat,
	}
	if types[c.Kind()] == nil {
		return failf("the debugger computes only with integers, finite floats, strings and bools")
	}
	return Value{Type: types[c.Kind()], in: r, literal: c}
}

// constant returns the value of a debuginfo.Constant.
func (r *Reader) constant(source string) Value {
	if text, err := strconv.Unquote(source); err == nil {
		return r.literal(constant.MakeString(text))
	} else if source == "true" || source == "false" {
		return r.literal(constant.MakeBool(source == "true"))
	}
	digits, negative := strings.CutPrefix(source, "-")
	c := constant.MakeFromLiteral(digits, token.INT, 0)
	if negative {
		c = constant.UnaryOp(token.SUB, c, 0)
	}
	return r.literal(c)
}

// String returns a string as a value.
func (r *Reader) String(s string) Value { return r.literal(constant.MakeString(s)) }

// Number returns an integer as a value.
func (r *Reader) Number(n int64) Value { return r.literal(constant.MakeInt64(n)) }

// Int returns an integer. One that is unsigned may come out negative.
func (v Value) Int() (int64, error) {
	if kind := v.kind(); !isSigned(kind) && !isUnsigned(kind) {
		return 0, v.refuse("is not an integer").err
	}
	if v.literal != nil {
		low, _ := constant.Uint64Val(constant.BinaryOp(v.literal, token.AND, constant.MakeUint64(math.MaxUint64)))
		return int64(low), nil
	}
	bits, err := v.Uint()
	if unused := 64 - 8*v.Type.Size; isSigned(v.Type.Kind) {
		return int64(bits) << unused >> unused, err
	}
	return int64(bits), err
}

func (v Value) float() (float64, error) {
	if v.literal != nil {
		f, _ := constant.Float64Val(v.literal)
		return f, nil
	}
	bits, err := v.Uint()
	if v.kind() == reflect.Float32 {
		return float64(math.Float32frombits(uint32(bits))), err
	}
	return math.Float64frombits(bits), err
}

// Bool returns a bool.
func (v Value) Bool() (bool, error) {
	if v.kind() != reflect.Bool {
		return false, v.refuse("is not a bool").err
	} else if v.literal != nil {
		return constant.BoolVal(v.literal), nil
	}
	bits, err := v.Uint()
	return bits != 0, err
}

// scalar returns a number, a string or a bool as a constant.
func (v Value) scalar() (constant.Value, error) {
	switch kind := v.kind(); {
	case v.literal != nil && v.err == nil:
		return v.literal, nil
	case isSigned(kind):
		n, err := v.Int()
		return constant.MakeInt64(n), err
	case isUnsigned(kind):
		n, err := v.Uint()
		return constant.MakeUint64(n), err
	case isFloat(kind):
		f, err := v.float()
		if err == nil && (math.IsNaN(f) || math.IsInf(f, 0)) {
			err = fmt.Errorf("the debugger does not compute with %v", f)
		}
		return constant.MakeFloat64(f), err
	case kind == reflect.Bool:
		b, err := v.Bool()
		return constant.MakeBool(b), err
	case kind == reflect.String:
		text, length, err := v.Text(longestCompared)
		if length > longestCompared {
			err = fmt.Errorf("a string of more than %d bytes is too long to compute with", longestCompared)
		}
		return constant.MakeString(text), err
	}
	return nil, v.refuse("is not a number, a string or a bool").err
}

// as converts a number to a numeric type, wrapping or rounding it as Go would.
func (r *Reader) as(t *symbols.Type, c constant.Value) Value {
	v := r.literal(c)
	switch {
	case v.err != nil || t == untypedInt || t == untypedFloat:
		return v
	case isFloat(t.Kind):
		f, _ := v.float()
		if t.Kind == reflect.Float32 {
			return r.words(t, uint64(math.Float32bits(float32(f)))).part(t, 0)
		}
		return r.words(t, math.Float64bits(f))
	case !isNumber(t.Kind):
		v.Type = t
		return v
	case c.Kind() == constant.Float:
		f, _ := v.float()
		return r.as(t, constant.ToInt(constant.MakeFloat64(math.Trunc(f))))
	}
	n, _ := v.Int()
	return r.words(t, uint64(n)).part(t, 0)
}

// operands returns two scalars, and the type of a result that is computed from them.
func operands(a, b Value) (x, y constant.Value, t *symbols.Type, err error) {
	if err := cmp.Or(a.err, b.err); err != nil {
		return nil, nil, nil, err
	}
	if t = a.Type; a.untyped() && b.Type != untypedInt {
		t = b.Type
	}
	if converts := isNumber(a.kind()) && isNumber(b.kind()) && (a.untyped() || b.untyped()); a.kind() != b.kind() && !converts {
		return nil, nil, nil, fmt.Errorf("the types %s and %s do not match", a.Type.Name, b.Type.Name)
	}
	for _, v := range []*Value{&a, &b} {
		if v.untyped() && isFloat(t.Kind) {
			*v = v.in.as(t, v.literal)
		}
	}
	x, err = a.scalar()
	y, other := b.scalar()
	return x, y, t, cmp.Or(err, other)
}

func (r *Reader) binary(a Value, op token.Token, b Value) Value {
	switch op {
	case token.EQL, token.NEQ:
		same, err := equal(a, b, 0)
		if err != nil {
			return Value{err: err}
		}
		return r.literal(constant.MakeBool(same == (op == token.EQL)))
	case token.SHL, token.SHR:
		return r.shift(a, op, b)
	default:
	}
	x, y, t, err := operands(a, b)
	if err != nil {
		return Value{err: err}
	}
	integers := x.Kind() == constant.Int && y.Kind() == constant.Int && !isFloat(t.Kind)
	switch {
	case t.Kind == reflect.Bool:
	case op == token.LSS || op == token.LEQ || op == token.GTR || op == token.GEQ:
		return r.literal(constant.MakeBool(constant.Compare(x, op, y)))
	case t.Kind == reflect.String && op != token.ADD:
	case (op == token.QUO || op == token.REM) && constant.Sign(y) == 0:
		return failf("division by zero")
	case op == token.QUO && integers:
		return r.as(t, constant.BinaryOp(x, token.QUO_ASSIGN, y)) // This is how package constant spells integer division.
	case integers || op == token.ADD || op == token.SUB || op == token.MUL || op == token.QUO:
		return r.as(t, constant.BinaryOp(x, op, y))
	}
	return failf("%s does not apply to a value of type %s", op, t.Name)
}

func (r *Reader) shift(a Value, op token.Token, b Value) Value {
	const furthest = 512
	_, err := a.Int()
	by, other := b.Int()
	if err = cmp.Or(err, other); err == nil && by < 0 {
		err = errors.New("a shift cannot be negative")
	}
	if err != nil {
		return Value{err: err}
	}
	x, _ := a.scalar() // Int has read it.
	return r.as(a.Type, constant.Shift(x, op, uint(min(by, furthest))))
}

func (r *Reader) unary(op token.Token, v Value) Value {
	x, err := v.scalar()
	switch kind := v.kind(); {
	case err != nil:
		return Value{err: err}
	case op == token.NOT && kind == reflect.Bool, (op == token.SUB || op == token.ADD) && isNumber(kind),
		op == token.XOR && isNumber(kind) && !isFloat(kind):
		return r.as(v.Type, constant.UnaryOp(op, x, 0))
	}
	return failf("%s does not apply to a value of type %s", op, v.Type.Name)
}

// equal is Go's ==.
func equal(a, b Value, depth int) (bool, error) {
	if err := cmp.Or(a.err, b.err); err != nil {
		return false, err
	}
	if a.Type == untypedNil || b.kind() == reflect.Interface && a.kind() != reflect.Interface && b.Type != untypedNil {
		a, b = b, a
	}
	switch kind := a.kind(); {
	case depth > deepest:
		return false, errors.New("the values are too deep to compare")
	case b.Type == untypedNil:
		return a.isNil()
	case kind == reflect.Interface:
		return equalDynamic(a, b, depth)
	case isNumber(kind) || kind == reflect.String || kind == reflect.Bool:
		x, y, _, err := operands(a, b)
		return err == nil && constant.Compare(x, token.EQL, y), err
	case a.Type.Name != b.Type.Name:
		return false, fmt.Errorf("the types %s and %s do not match", a.Type.Name, b.Type.Name)
	case kind == reflect.Pointer || kind == reflect.Chan || kind == reflect.UnsafePointer:
		x, err := a.Uint()
		y, other := b.Uint()
		return x == y, cmp.Or(err, other)
	case kind == reflect.Map || kind == reflect.Slice || kind == reflect.Func || a.parts() > mostCompared:
		return false, a.refuse("cannot be compared").err
	}
	for i := range a.parts() {
		if same, err := equal(a.nthPart(i), b.nthPart(i), depth+1); !same {
			return false, err
		}
	}
	return true, nil
}

// equalDynamic compares an interface with any value.
func equalDynamic(a, b Value, depth int) (bool, error) {
	if a = a.Elem(); b.kind() == reflect.Interface {
		b = b.Elem()
	}
	switch aNil, bNil := errors.Is(a.err, errNil), errors.Is(b.err, errNil); {
	case a.err != nil && !aNil:
		return false, a.err
	case b.err != nil && !bNil:
		return false, b.err
	case aNil || bNil:
		return aNil == bNil, nil
	case a.Type.Name != b.Type.Name:
		return false, nil
	}
	return equal(a, b, depth+1)
}
