package historyfile

import (
	"encoding/json"
	"slices"
	"strings"

	"github.com/seedfall/seedfall/internal/history"
)

// A Spelling lists the field names that an event was written with, for a "did you mean" in an error. It costs memory
// and a second parse, so only the first events get one, of a few short names.
const spelledEvents, spelledNames, longestName = 1000, 32, 64

// spellingOf lists the fields of an event that has been decoded without an error.
func spellingOf(data []byte) *history.Spelling {
	var known, unknown []string
	for _, name := range fieldNames(data) {
		switch {
		case history.IsField(name):
			known = append(known, name)
		case len(name) <= longestName:
			unknown = append(unknown, name)
		}
	}
	slices.Sort(known)
	slices.Sort(unknown)
	return &history.Spelling{Names: slices.Concat(slices.Compact(known), unknown[:min(len(unknown), spelledNames)])}
}

func fieldNames(data []byte) (names []string) {
	if !isJSON(data) {
		return keywordsOf(data)
	}
	var fields map[string]json.RawMessage
	_ = json.Unmarshal(data, &fields) // It has been decoded before.
	for name := range fields {
		if lower := strings.ToLower(name); history.IsField(lower) { // Package json ignores case.
			name = lower
		}
		names = append(names, name)
	}
	return names
}
