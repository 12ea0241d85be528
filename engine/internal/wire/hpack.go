package wire

import (
	"cmp"
	"encoding/binary"
	"net/http"
	"slices"
	"sync"

	"golang.org/x/net/http2/hpack"
)

// headerTable is the state of HPACK in one direction.
type headerTable struct {
	decoder *hpack.Decoder
	limit   uint32
}

const (
	firstTableLimit = 4096
	maxTableLimit   = 1 << 20
	// staticFields is the length of the table that never changes.
	staticFields = 61
)

func newHeaderTable() headerTable {
	t := headerTable{hpack.NewDecoder(firstTableLimit, nil), firstTableLimit}
	t.decoder.SetAllowedMaxDynamicTableSize(0) // Only decode changes the limit.
	return t
}

func (t *headerTable) decode(block []byte) (http.Header, error) {
	// The decoder does not tell its limit, which a block may start by changing: RFC 7541, section 6.3.
	for len(block) > 0 && block[0]&0xe0 == 0x20 {
		limit, used := uint64(block[0]&0x1f), 0
		if limit == 0x1f {
			limit, used = binary.Uvarint(block[1:])
			if limit = min(limit, maxTableLimit) + 0x1f; used <= 0 || limit > maxTableLimit {
				return nil, errUnreadable
			}
		}
		t.limit, block = uint32(limit), block[1+used:]
		t.decoder.SetMaxDynamicTableSize(t.limit)
	}
	header, size := http.Header{}, 0
	t.decoder.SetEmitFunc(func(f hpack.HeaderField) {
		if size += int(f.Size()); size <= maxUnit { // One byte can stand for a field of any length.
			header.Add(f.Name, f.Value)
		}
	})
	defer t.decoder.SetEmitFunc(nil)
	_, err := t.decoder.Write(block)
	return header, cmp.Or(err, t.decoder.Close())
}

// cloning is held while a decoder is asked for its table. That writes to it, and several goroutines may copy one snapshot.
var cloning sync.Mutex

// clone asks the decoder for each field of its table, and teaches them to a new one.
func (t *headerTable) clone() headerTable {
	cloning.Lock()
	defer cloning.Unlock()
	var fields []hpack.HeaderField
	for index := uint64(staticFields + 1); ; index++ {
		found, err := t.decoder.DecodeFull(appendInteger(nil, 0x80, 0x7f, index))
		if err != nil {
			_ = t.decoder.Close() // That readies it for the next block.
			break
		}
		fields = append(fields, found...)
	}
	c := newHeaderTable()
	c.limit = t.limit
	c.decoder.SetMaxDynamicTableSize(t.limit)
	for _, f := range slices.Backward(fields) {
		literal := []byte{0x40} // with incremental indexing, and a new name
		for _, text := range []string{f.Name, f.Value} {
			literal = append(appendInteger(literal, 0, 0x7f, uint64(len(text))), text...)
		}
		_, _ = c.decoder.DecodeFull(literal) // It is well formed.
	}
	return c
}

// appendInteger writes an integer of HPACK, whose first byte has some flags and room for values below full.
func appendInteger(b []byte, flags, full byte, value uint64) []byte {
	if value < uint64(full) {
		return append(b, flags|byte(value))
	}
	return binary.AppendUvarint(append(b, flags|full), value-uint64(full))
}
