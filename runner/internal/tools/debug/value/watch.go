package value

import (
	"bytes"
	"errors"
	"reflect"
	"slices"

	"github.com/seedfall/seedfall/runner/internal/tools/debug/symbols"
)

// Cell is a variable in memory, an entry of a map, or a whole map. Unlike a Value it can be read at any moment of its process.
type Cell struct {
	// Address is the variable's, or that of the runtime's record of the map.
	Address uint64

	t     *symbols.Type
	isMap bool
	// key is set for an entry.
	key *Value
	// entry is where that was last found, or 0. It cannot have moved while the map's header and the key there are the same.
	entry, keyAt     uint64
	header, keyBytes []byte
}

// longestCell bounds what is compared at every statement.
const longestCell = 1 << 16

// CellOf returns the Cell that an expression names, or nil if its value is not in memory.
func (s *Scope) CellOf(e *Expression) (*Cell, error) {
	if m, key, ok := s.MapIndex(e); ok {
		address, err := m.Uint()
		if err != nil {
			return nil, err
		} else if address == 0 {
			return nil, errors.New("the map is nil")
		}
		if key, err = key.detached(); err != nil {
			return nil, err
		}
		if _, err := m.Lookup(key); err != nil && !errors.Is(err, ErrNoKey) {
			return nil, err
		}
		return &Cell{Address: address, t: m.Type, isMap: true, key: &key}, nil
	}
	switch v := s.Evaluate(e); {
	case errors.Is(v.err, ErrOptimisedOut) && v.Type != nil:
		return nil, nil
	case v.err != nil:
		return nil, v.err
	case v.kind() == reflect.Map && v.Word() != 0:
		return &Cell{Address: v.Word(), t: v.Type, isMap: true}, nil
	case v.Type.Size > longestCell:
		return nil, errors.New("it is larger than 64 KiB; watch a part of it")
	case v.Address != 0:
		return &Cell{Address: v.Address, t: v.Type}, nil
	}
	return nil, nil
}

// detached returns a copy of a key that refers to no memory.
func (v Value) detached() (Value, error) {
	if v.kind() == reflect.Interface {
		v = v.Elem()
	}
	if c, err := v.scalar(); err == nil {
		return Value{Type: v.Type, in: v.in, literal: c}, nil
	}
	data, err := v.Bytes()
	if err == nil && v.kind() != reflect.Pointer {
		v.Type.Pointers(0, func(int64) {
			err = errors.New("a key that holds strings or pointers cannot be watched; watch the whole map")
		})
	}
	return Value{Type: v.Type, in: v.in, data: slices.Clone(data)}, err
}

// Value returns what the Cell holds now.
func (c *Cell) Value(r *Reader) Value {
	if !c.isMap {
		return r.At(c.t, c.Address)
	}
	m := r.words(c.t, c.Address)
	if c.key == nil {
		return m
	}
	entry, err := m.Lookup(*c.key)
	if err != nil {
		return Failed(c.t.Elem, err)
	}
	return entry.Value
}

// State returns bytes that change when the Cell does, or nil if there is nothing there. They must not be kept. It is meant
// to be called at every statement, in order.
func (c *Cell) State(r *Reader) []byte {
	if !c.isMap {
		data, _ := r.Memory.Read(c.Address, uint64(c.t.Size))
		return data
	}
	const headerSize = 32 // its count of entries, its seed and its directory
	header, _ := r.Memory.Read(c.Address, headerSize)
	if c.key == nil {
		return header[:min(len(header), 8)]
	}
	if key, _ := r.Memory.Read(c.keyAt, uint64(len(c.keyBytes))); !bytes.Equal(header, c.header) || !bytes.Equal(key, c.keyBytes) {
		entry, _ := r.words(c.t, c.Address).Lookup(*c.key) // With an error, there is no entry.
		c.header, c.entry, c.keyAt, c.keyBytes = append(c.header[:0], header...), entry.Value.Address, entry.Key.Address, nil
		if c.keyAt != 0 {
			key, _ = entry.Key.Bytes()
			c.keyBytes = slices.Clone(key)
		}
	}
	if c.entry == 0 {
		return nil
	} else if c.t.Elem.Size == 0 {
		return []byte{1}
	}
	data, _ := r.Memory.Read(c.entry, uint64(c.t.Elem.Size))
	return data
}
