package symbols

import (
	"bytes"
	"cmp"
	"encoding/gob"
	"errors"
	"fmt"
	"maps"
	"os"
	"slices"

	"github.com/seedfall/seedfall/engine"
	"github.com/seedfall/seedfall/internal/probe"
	"github.com/seedfall/seedfall/overlays/debuginfo"
)

// version is that of a stored Table.
const version = 1

// stored is a Table as a file. Its packages keep only the functions that have probes in the program.
type stored struct {
	Version   int
	Packages  []*debuginfo.Package
	Functions []placed
	Addresses []address
}

// placed says where a function is in the program.
type placed struct {
	Package, Function int
	Entry             uint64
	// References has the address of the symbol of each of its references.
	References []uint64
}

type address struct {
	Symbol  string
	Address uint64
}

// described is a function of one of the linker's packages.
type described struct {
	*debuginfo.Function
	pkg int
}

// linker matches the functions of a linked program with their descriptions.
type linker struct {
	stored
	byName    map[string][]described
	addresses map[string]uint64
	sites     uint32
}

// Link gives a linked program its probes. archives are its packages, compiled again with their descriptions. It returns
// a guest, and what Decode takes. A function whose code is not as described gets no probes.
func Link(linked []byte, archives []string) (guest, table []byte, err error) {
	l := &linker{stored: stored{Version: version}, byName: map[string][]described{}, addresses: map[string]uint64{}}
	for _, path := range archives {
		if err := l.read(path); err != nil {
			return nil, nil, fmt.Errorf("%s: %w", path, err)
		}
	}
	if guest, err = (engine.Probing{}).Prepare(linked, l.plan); err != nil {
		return nil, nil, err
	}
	if l.addresses[moduleSymbol] == 0 {
		return nil, nil, errors.New("the archives do not describe its runtime")
	}
	for _, symbol := range slices.Sorted(maps.Keys(l.addresses)) {
		l.Addresses = append(l.Addresses, address{symbol, l.addresses[symbol]})
	}
	var encoded bytes.Buffer
	err = gob.NewEncoder(&encoded).Encode(&l.stored)
	return guest, encoded.Bytes(), err
}

const moduleSymbol = "runtime.firstmoduledata"

func (l *linker) read(path string) error {
	archive, err := os.ReadFile(path)
	if err != nil {
		return err
	}
	p, err := debuginfo.Find(archive)
	if p == nil || err != nil {
		return err
	}
	for i := range p.Functions {
		f := &p.Functions[i]
		l.byName[f.Name] = append(l.byName[f.Name], described{f, len(l.Packages)})
	}
	p.Functions, l.Packages = nil, append(l.Packages, p)
	return nil
}

func (l *linker) plan(f probe.Function) (sites []probe.Site) {
	// Generic code is compiled in each package that uses it.
	shape, candidates := debuginfo.ShapeOf(f.Opcodes), l.byName[f.Name]
	i := slices.IndexFunc(candidates, func(d described) bool { return d.Shape == shape })
	if i < 0 {
		return nil
	}
	d, p := candidates[i], l.Packages[candidates[i].pkg]
	at := placed{Package: d.pkg, Function: len(p.Functions), Entry: f.Entry}
	for _, r := range d.References {
		value, ok := f.Constant(r.Instruction)
		if !ok {
			return nil
		}
		if at.References = append(at.References, uint64(value-r.Offset)); r.Symbol != "" {
			l.addresses[r.Symbol] = uint64(value - r.Offset)
		}
	}
	if len(d.Probes) == 0 {
		return nil
	}
	for i := range d.Probes {
		if where := &d.Probes[i]; where.Kind != debuginfo.Fault {
			sites = append(sites, probe.Site{Instruction: where.Instruction, ID: l.sites, Locals: registersAt(d.Function, where)})
		}
		l.sites++
	}
	slices.SortStableFunc(sites, func(a, b probe.Site) int { return cmp.Compare(a.Instruction, b.Instruction) })
	kept := *d.Function
	kept.References = nil
	p.Functions, l.Functions = append(p.Functions, kept), append(l.Functions, at)
	return sites
}

// registersAt returns the wasm locals that a probe reports.
func registersAt(f *debuginfo.Function, at *debuginfo.Probe) (locals []int) {
	for _, b := range at.Bindings {
		for _, piece := range f.Locations[b.Location] {
			if piece.Home == debuginfo.InRegister && len(locals) < probe.MaxLocals && !slices.Contains(locals, int(piece.At)) {
				locals = append(locals, int(piece.At))
			}
		}
	}
	return locals
}
