package gc

import (
	"cmd/compile/internal/base"
	"cmd/compile/internal/ir"
	"cmd/compile/internal/objw"
	"cmd/compile/internal/typecheck"
	"cmd/internal/obj"
	"cmd/internal/objabi"
)

// describeGlobals gives each variable of the package a record of its name, since wasm has no table of data symbols. The
// linker keeps the record only if it keeps the variable.
func describeGlobals(mark string) {
	if !base.Flag.Cfg.Instrumenting {
		return
	}
	for _, n := range typecheck.Target.Externs {
		if n.Op() != ir.ONAME || n.Class != ir.PEXTERN || ir.IsBlank(n) || n.Sym().Linkname != "" || n.Sym().Name[0] == '.' {
			continue
		}
		variable := n.Linksym()
		if !variable.OnList() || n.Type().Size() == 0 {
			continue
		}
		record := base.Ctxt.Lookup("seedfall:var." + variable.Name)
		record.WriteString(base.Ctxt, 0, len(mark), mark)
		at := objw.SymPtr(record, len(mark), variable, 0)
		at = objw.Uintptr(record, at, uint64(n.Type().Size()))
		at = objw.Uintptr(record, at, uint64(len(variable.Name)))
		record.WriteString(base.Ctxt, int64(at), len(variable.Name), variable.Name)
		objw.Global(record, int32(at+len(variable.Name)), obj.RODATA|obj.NOPTR)
		variable.AddRel(base.Ctxt, obj.Reloc{Type: objabi.R_KEEP, Sym: record})
	}
}
