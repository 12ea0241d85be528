package wasm

import (
	"bytes"
	"errors"
	"fmt"
)

const header = "\x00asm\x01\x00\x00\x00"

// Section ids.
const (
	sectionCustom = iota
	sectionType
	sectionImport
	sectionFunction
	sectionTable
	sectionMemory
	sectionGlobal
	sectionExport
	sectionStart
	sectionElement
	sectionCode
	sectionData
)

// maxData bounds a program's static data.
const maxData = 1 << 30

// module is a linked Go program, decoded as far as rewriting it needs.
type module struct {
	sections    [sectionData + 1][]byte
	nameSection []byte

	params      [][]ValueType // by type
	results     [][]ValueType // likewise
	importTypes []uint32
	imports     []string // module.name
	types       []uint32 // by function, less the imports
	bodies      [][]byte // likewise
	names       map[int]string
	// firstSlot is the table slot of the first function. A Go PC is a slot and, in its low 16 bits, a place.
	firstSlot uint32
	slots     int

	// data is the start of memory, which is pages long.
	data  []byte
	pages uint32
}

func decodeModule(binary []byte) (*module, error) {
	rest, ok := bytes.CutPrefix(binary, []byte(header))
	if !ok {
		return nil, errors.New("it is not a WebAssembly module; a go_binary that sets goos or goarch cannot be rebuilt as one")
	}
	m := &module{names: map[int]string{}}
	r := reader{rest: rest}
	for r.more() {
		switch id, content := r.byte(), r.sized(); {
		case id == sectionCustom:
			if bytes.HasPrefix(content, []byte("\x04name")) {
				m.nameSection = content
			}
		case id > sectionData || id == sectionStart:
			return nil, fmt.Errorf("section %d is not one that Go emits", id)
		default:
			m.sections[id] = content
		}
	}
	if r.err != nil {
		return nil, r.err
	}
	if m.nameSection == nil {
		return nil, errors.New("it has been stripped of its function names; do not link it with -s")
	}
	for _, part := range []struct {
		name    string
		content []byte
		decode  func(*reader)
	}{
		{"name", m.nameSection, m.decodeNames},
		{"type", m.sections[sectionType], m.decodeTypes},
		{"import", m.sections[sectionImport], m.decodeImports},
		{"function", m.sections[sectionFunction], m.decodeFunctions},
		{"memory", m.sections[sectionMemory], m.decodeMemory},
		{"element", m.sections[sectionElement], m.decodeElements},
		{"code", m.sections[sectionCode], m.decodeCode},
		{"data", m.sections[sectionData], m.decodeData},
	} {
		r := reader{rest: part.content}
		if part.decode(&r); r.err != nil {
			return nil, fmt.Errorf("its %s section: %w", part.name, r.err)
		}
	}
	return m, nil
}

func (m *module) decodeNames(r *reader) {
	const functionNames = 1
	r.sized()
	r.expect(functionNames)
	r.uint()
	for range r.count() {
		index := r.uint()
		m.names[int(index)] = string(r.sized())
	}
}

func (m *module) decodeTypes(r *reader) {
	for range r.count() {
		r.expect(0x60)
		m.params, m.results = append(m.params, r.types()), append(m.results, r.types())
	}
}

func (m *module) decodeImports(r *reader) {
	for range r.count() {
		m.imports = append(m.imports, string(r.sized())+"."+string(r.sized()))
		r.expect(0)
		m.importTypes = append(m.importTypes, r.index(len(m.params)))
	}
}

func (m *module) decodeFunctions(r *reader) {
	for range r.count() {
		m.types = append(m.types, r.index(len(m.params)))
	}
}

func (m *module) decodeMemory(r *reader) {
	r.expect(1)
	r.byte() // whether a maximum follows
	if m.pages = r.uint(); m.pages > maxData>>16 {
		r.fail(errors.New("the program has more than 1 GiB of static data"))
	}
}

func (m *module) decodeElements(r *reader) {
	r.expect(1, 0)
	m.firstSlot = r.offset()
	m.slots = r.count()
	for i := range m.slots {
		if int(r.uint()) != len(m.imports)+i || i >= len(m.types) {
			r.fail(errMalformed)
		}
	}
}

func (m *module) decodeCode(r *reader) {
	for range r.count() {
		m.bodies = append(m.bodies, r.sized())
	}
	if len(m.bodies) != len(m.types) {
		r.fail(errMalformed)
	}
}

func (m *module) decodeData(r *reader) {
	if !r.more() {
		return
	}
	for range r.count() {
		r.expect(0)
		offset, content := uint64(r.offset()), r.sized()
		end := offset + uint64(len(content))
		if end > uint64(m.pages)<<16 {
			r.fail(errMalformed)
			return
		}
		if short := int(end) - len(m.data); short > 0 {
			m.data = append(m.data, make([]byte, short)...)
		}
		copy(m.data[offset:], content)
	}
}

// extend adds count encoded entries to a section that is a vector.
func (m *module) extend(id, count int, entries []byte) {
	r := reader{rest: m.sections[id]}
	m.sections[id] = append(append(appendUint(nil, int(r.uint())+count), r.rest...), entries...)
}

// addType returns the index of a new type.
func (m *module) addType(s Signature) int {
	encoded := []byte{0x60}
	for _, types := range [][]ValueType{s.Params, s.Results} {
		encoded = appendUint(encoded, len(types))
		for _, t := range types {
			encoded = append(encoded, byte(t))
		}
	}
	m.extend(sectionType, 1, encoded)
	m.params = append(m.params, s.Params)
	return len(m.params) - 1
}

// addFunction returns the index of a new function.
func (m *module) addFunction(f *Function, results ...ValueType) int {
	m.extend(sectionFunction, 1, appendUint(nil, m.addType(Signature{f.Locals[:f.Params], results})))
	m.bodies = append(m.bodies, f.encode(nil))
	return len(m.imports) + len(m.bodies) - 1
}

// encode returns the module without its data.
func (m *module) encode() []byte {
	code := appendUint(nil, len(m.bodies))
	for _, body := range m.bodies {
		code = appendSized(code, body)
	}
	m.sections[sectionCode] = code
	out := []byte(header)
	for id := sectionType; id <= sectionCode; id++ {
		if m.sections[id] != nil {
			out = appendSized(append(out, byte(id)), m.sections[id])
		}
	}
	return appendSized(append(out, sectionCustom), m.nameSection)
}
