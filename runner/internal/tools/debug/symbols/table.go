// Package symbols knows where a program's statements, variables and types are.
package symbols

import (
	"bytes"
	"encoding/gob"
	"fmt"
	"strings"

	"github.com/seedfall/seedfall/overlays/debuginfo"
)

// Table describes one program that has probes.
type Table struct {
	Packages []*Package
	// Sites are by the id of their probe.
	Sites []Site

	byPath    map[string]*Package
	byEntry   map[uint64]*Function
	addresses map[string]uint64
	types     map[string]*Type
	// looping is nil until HasLoopBodies needs it.
	looping map[string]bool
}

// Package is a package of a program.
type Package struct {
	*debuginfo.Package
	table *Table
}

// Function is a function that has probes.
type Function struct {
	*debuginfo.Function
	Package *Package
	// Entry is its PC, and Addresses has that of the symbol of each of its references.
	Entry     uint64
	Addresses []uint64
	sites     []Site
}

// Site is a probe in a function.
type Site struct {
	*debuginfo.Probe
	Function *Function
}

// Place is a line of a function, which may have been inlined.
type Place struct {
	Function, File string
	Line           int
}

func (p Place) String() string { return fmt.Sprintf("%s:%d", p.File, p.Line) }

// Decode reads what Link returned.
func Decode(file []byte) (*Table, error) {
	var s stored
	if err := gob.NewDecoder(bytes.NewReader(file)).Decode(&s); err != nil || s.Version != version {
		return nil, fmt.Errorf("it is not a table of symbols of version %d", version)
	}
	t := &Table{byPath: map[string]*Package{}, byEntry: map[uint64]*Function{}, addresses: map[string]uint64{}, types: map[string]*Type{}}
	for _, described := range s.Packages {
		p := &Package{described, t}
		t.Packages, t.byPath[p.Path] = append(t.Packages, p), p
	}
	for _, a := range s.Addresses {
		t.addresses[a.Symbol] = a.Address
	}
	for _, at := range s.Functions {
		p := t.Packages[at.Package]
		f := &Function{Function: &p.Functions[at.Function], Package: p, Entry: at.Entry, Addresses: at.References}
		for i := range f.Probes {
			f.sites = append(f.sites, Site{&f.Probes[i], f})
		}
		t.byEntry[f.Entry], t.Sites = f, append(t.Sites, f.sites...)
	}
	return t, nil
}

// Package returns the package with an import path, or nil.
func (t *Table) Package(path string) *Package { return t.byPath[path] }

// PackageOf returns the package of a function, given its full name, or nil.
func (t *Table) PackageOf(function string) *Package {
	name, _, _ := strings.Cut(function, "[")
	last := strings.LastIndex(name, "/") + 1
	element, _, _ := strings.Cut(name[last:], ".")
	// The linker writes a dot in the last element of an import path as %2e.
	return t.byPath[name[:last]+strings.ReplaceAll(element, "%2e", ".")]
}

// Global returns a variable of the package. Its type is nil if there is none, and its address 0 if no code refers to it.
func (p *Package) Global(name string) (t *Type, address uint64) {
	for _, g := range p.Globals {
		if g.Name == name {
			return p.Type(g.Type), p.table.addresses[g.Symbol]
		}
	}
	return nil, 0
}

// Constant returns a constant of the package, or nil.
func (p *Package) Constant(name string) *debuginfo.Constant {
	for i := range p.Constants {
		if p.Constants[i].Name == name {
			return &p.Constants[i]
		}
	}
	return nil
}

// NameOf returns the name of the only constant of a type that has a value, or "".
func (t *Table) NameOf(of *Type, value string) (name string) {
	qualifier, _, _ := strings.Cut(of.Name, ".")
	for _, p := range t.Packages {
		if p.Name != qualifier {
			continue
		}
		for _, c := range p.Constants {
			if c.Value == value && c.Type >= 0 && p.Types[c.Type].Name == of.Name {
				if name != "" {
					return ""
				}
				name = c.Name
			}
		}
	}
	return name
}

// ReturnSite returns the site that describes a frame while the call with a return address runs, or nil.
func (t *Table) ReturnSite(pc uint64) *Site {
	place := int(uint16(pc))
	if f := t.byEntry[pc-uint64(place)]; f != nil && place != 0 {
		for i := range f.sites {
			if f.sites[i].Place == place {
				return &f.sites[i]
			}
		}
	}
	return nil
}

// Registers returns the wasm locals that the site's probe reports, in order.
func (s *Site) Registers() []int { return registersAt(s.Function.Function, s.Probe) }

// Calls returns the site's line, and then those of the inlined calls that it is in, the innermost first.
func (s *Site) Calls() (calls []Place) {
	for at := s.Position; ; at = s.Function.Inlines[at.Inline-1].Call {
		if calls = append(calls, s.Function.place(at)); at.Inline == 0 {
			return calls
		}
	}
}

// Where returns the first of Calls.
func (s *Site) Where() Place { return s.Function.place(s.Position) }

func (f *Function) place(at debuginfo.Position) Place {
	place := Place{f.Name, f.Package.Files[at.File], at.Line}
	if at.Inline != 0 {
		place.Function = f.Inlines[at.Inline-1].Function
	}
	return place
}

// Instance identifies one of Calls within the function. That of the function itself is 0.
func (s *Site) Instance(level int) int {
	instance := s.Inline
	for ; level > 0; level-- {
		instance = s.Function.Inlines[instance-1].Call.Inline
	}
	return instance
}

// Level undoes Instance. It returns -1 if the site is not in that call.
func (s *Site) Level(instance int) int {
	for level, at := 0, s.Inline; ; level, at = level+1, s.Function.Inlines[at-1].Call.Inline {
		switch at {
		case instance:
			return level
		case 0:
			return -1
		}
	}
}
