package historyfile

import (
	"encoding/json"
	"fmt"
	"math/big"
	"regexp"
	"slices"
	"strconv"

	"olympos.io/encoding/edn"

	"github.com/seedfall/seedfall/internal/history"
)

// clojureToken matches what Clojure prints but EDN lacks, which Jepsen's errors and faults hold: an object's address, a
// ratio, ##Inf or ##NaN. It matches strings too, only so that their contents are skipped.
var clojureToken = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|[\s,\[({](?:0x[0-9a-fA-F]+|-?\d+/\d+|##-?[A-Za-z]+)`)

// parseMap parses an event. If that fails, it tries again with each token that only Clojure reads turned into a string.
func parseMap(data []byte) (map[any]any, error) {
	tree, err := parseEDN(data)
	if err != nil {
		tree, err = parseEDN(clojureToken.ReplaceAllFunc(data, func(token []byte) []byte {
			if token[0] == '"' {
				return token
			}
			return fmt.Appendf(nil, "%c%q", token[0], token[1:])
		}))
	}
	fields, _ := tree.(map[any]any)
	return fields, err
}

// keywordsOf lists the keys of an event that has been decoded before.
func keywordsOf(data []byte) (names []string) {
	fields, _ := parseMap(data)
	for key := range fields {
		if name, ok := key.(edn.Keyword); ok {
			names = append(names, string(name))
		}
	}
	return names
}

func decodeEDN(data []byte) (rec record, _ error) {
	fields, err := parseMap(data)
	if err != nil {
		return rec, err
	}
	for _, field := range []struct {
		name edn.Keyword
		into *history.Value
	}{
		{"process", &rec.Process}, {"type", &rec.Type}, {"f", &rec.F}, {"key", &rec.Key}, {"value", &rec.Value},
		{"time", &rec.Time}, {"version", &rec.Version},
	} {
		if value, present := fields[field.name]; present {
			if *field.into, err = history.ValueOf(asJSON(value)); err != nil {
				return rec, fmt.Errorf("%s: %w", field.name, err)
			}
		}
	}
	return rec, nil
}

func parseEDN(data []byte) (tree any, err error) {
	defer func() {
		if cause := recover(); cause != nil { // The library lets its own run-time errors through.
			err = fmt.Errorf("%v", cause)
		}
	}()
	err = edn.Unmarshal(data, &tree)
	return tree, err
}

// asJSON turns keywords and symbols into strings, and sets into sorted lists. It drops tags.
func asJSON(tree any) any {
	switch tree := tree.(type) {
	case edn.Keyword:
		return string(tree)
	case edn.Symbol:
		return string(tree)
	case rune:
		return string(tree)
	case edn.Tag:
		return asJSON(tree.Value)
	case *any: // A collection that is a key.
		return asJSON(*tree)
	case big.Int:
		return json.Number(tree.String())
	case float64:
		return json.Number(strconv.FormatFloat(tree, 'g', -1, 64))
	case []any:
		for i, item := range tree {
			tree[i] = asJSON(item)
		}
	case map[any]bool:
		items := make([]history.Value, 0, len(tree))
		for item := range tree {
			items = append(items, spell(item))
		}
		slices.Sort(items)
		return items
	case map[any]any:
		return asObject(tree)
	}
	return tree
}

// asObject makes an object of a map whose keys are all names, and otherwise a set of [key, value].
func asObject(tree map[any]any) any {
	object := map[string]any{}
	pairs := make([]history.Value, 0, len(tree))
	for key, item := range tree {
		k, v := spell(key), spell(item)
		pairs = append(pairs, "["+k+","+v+"]")
		var name string
		if k.IsString() && json.Unmarshal([]byte(k), &name) == nil {
			object[name] = v
		}
	}
	if len(object) == len(tree) {
		return object
	}
	slices.Sort(pairs)
	return pairs
}

// spell returns an EDN value as canonical JSON.
func spell(tree any) history.Value {
	value, _ := history.ValueOf(asJSON(tree)) // What JSON cannot hold, such as a date after the year 9999, is null.
	return value.OrNull()
}
