package seedfall

import (
	"go/constant"
	"reflect"
	"slices"

	"cmd/compile/internal/base"
	"cmd/compile/internal/ir"
	"cmd/compile/internal/objw"
	"cmd/compile/internal/reflectdata"
	"cmd/compile/internal/seedfall/debuginfo"
	"cmd/compile/internal/typecheck"
	"cmd/compile/internal/types"
	"cmd/internal/obj"
)

var (
	described debuginfo.Package
	files     = map[string]int{}
	// wanted are the types that have an index. They are described last, when the compiler can work out sizes again.
	wanted  []*types.Type
	indices = map[string]int{}
)

func fileIndex(name string) int {
	if _, seen := files[name]; !seen {
		files[name], described.Files = len(described.Files), append(described.Files, name)
	}
	return files[name]
}

func typeIndex(t *types.Type) int {
	id := t.LinkString()
	if _, seen := indices[id]; !seen {
		indices[id], wanted = len(wanted), append(wanted, t)
	}
	return indices[id]
}

// internals are the types that the debugger needs to read goroutines, channels and maps.
var internals = map[string][]string{
	"runtime":               {"g", "hchan", "moduledata"},
	"internal/runtime/maps": {"Map", "table"},
	"internal/abi":          {"ArrayType", "ChanType", "ITab", "InterfaceType", "MapType", "PtrType", "SliceType", "StructType", "UncommonType"},
}

// Finish puts the description of the package in its object file, as a symbol that the linker will drop.
func Finish() {
	if !enabled() {
		return
	}
	described.Path, described.Name, described.Standard = base.Ctxt.Pkgpath, types.LocalPkg.Name, base.Flag.Std
	for _, name := range internals[described.Path] {
		if def := types.LocalPkg.Lookup(name).Def; def != nil {
			typeIndex(def.Type())
		}
	}
	for _, n := range typecheck.Target.Externs {
		if n.Op() == ir.ONAME && n.Class == ir.PEXTERN && isNamed(n) {
			described.Globals = append(described.Globals, debuginfo.Global{Name: n.Sym().Name, Symbol: n.Linksym().Name, Type: typeIndex(n.Type())})
		}
	}
	for _, n := range typecheck.Target.Externs {
		if n.Op() == ir.OLITERAL && isNamed(n) && slices.Contains([]constant.Kind{constant.Bool, constant.Int, constant.String}, n.Val().Kind()) {
			c := debuginfo.Constant{Name: n.Sym().Name, Value: n.Val().ExactString(), Type: -1}
			if !n.Type().IsUntyped() {
				c.Type = typeIndex(n.Type())
			}
			described.Constants = append(described.Constants, c)
		}
	}
	for i := 0; i < len(wanted); i++ {
		described.Types = append(described.Types, describeType(wanted[i]))
	}
	encoded, err := described.Encode()
	if err != nil {
		base.Fatalf("seedfall: %v", err)
	}
	symbol := base.Ctxt.Lookup("seedfall:debuginfo." + described.Path)
	symbol.WriteBytes(base.Ctxt, 0, encoded)
	objw.Global(symbol, int32(len(encoded)), obj.RODATA|obj.NOPTR|obj.DUPOK)
}

var kinds = map[types.Kind]reflect.Kind{
	types.TBOOL: reflect.Bool, types.TSTRING: reflect.String, types.TUNSAFEPTR: reflect.UnsafePointer,
	types.TINT: reflect.Int, types.TINT8: reflect.Int8, types.TINT16: reflect.Int16, types.TINT32: reflect.Int32, types.TINT64: reflect.Int64,
	types.TUINT: reflect.Uint, types.TUINT8: reflect.Uint8, types.TUINT16: reflect.Uint16, types.TUINT32: reflect.Uint32,
	types.TUINT64: reflect.Uint64, types.TUINTPTR: reflect.Uintptr, types.TFLOAT32: reflect.Float32, types.TFLOAT64: reflect.Float64,
	types.TCOMPLEX64: reflect.Complex64, types.TCOMPLEX128: reflect.Complex128, types.TARRAY: reflect.Array, types.TCHAN: reflect.Chan,
	types.TFUNC: reflect.Func, types.TINTER: reflect.Interface, types.TMAP: reflect.Map, types.TPTR: reflect.Pointer,
	types.TSLICE: reflect.Slice, types.TSTRUCT: reflect.Struct,
}

func describeType(t *types.Type) debuginfo.Type {
	types.CalcSize(t)
	out := debuginfo.Type{Name: t.NameString(), ID: t.LinkString(), Kind: kinds[t.Kind()], Size: t.Size(), Shape: t.HasShape()}
	switch t.Kind() {
	case types.TARRAY:
		out.Elem, out.Len = typeIndex(t.Elem()), t.NumElem()
	case types.TCHAN, types.TPTR, types.TSLICE:
		out.Elem = typeIndex(t.Elem())
	case types.TMAP:
		out.Elem, out.Key, out.Group = typeIndex(t.Elem()), typeIndex(t.Key()), typeIndex(reflectdata.MapGroupType(t))
	case types.TINTER:
		out.HasMethods = !t.IsEmptyInterface()
	case types.TSTRUCT:
		for _, f := range t.Fields() {
			field := debuginfo.Field{Name: "_", Type: typeIndex(f.Type), Offset: f.Offset, Embedded: f.Embedded != 0}
			if f.Sym != nil {
				field.Name = f.Sym.Name
			}
			out.Fields = append(out.Fields, field)
		}
	}
	return out
}
