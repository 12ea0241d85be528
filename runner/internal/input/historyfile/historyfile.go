// Package historyfile reads histories, ours and Jepsen's: maps in EDN or JSON, one after another or inside one list.
package historyfile

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"unicode/utf8"

	"github.com/seedfall/seedfall/internal/history"
)

// limits bound what a file can make the reader do.
type limits struct {
	fileBytes, eventBytes, events int
	// depth and tags bound the recursion of the EDN decoder.
	depth, tags int
}

var standardLimits = limits{fileBytes: 1 << 30, eventBytes: 16 << 20, events: 10_000_000, depth: 100, tags: 100_000}

// record is a map of a file: an event, or the header {"version": 1}.
type record struct {
	history.Fields
	Version history.Value
}

// Read returns the events of a history. An error names the line and the cause.
func Read(r io.Reader) ([]history.Event, error) { return read(r, standardLimits) }

func read(r io.Reader, limits limits) ([]history.Event, error) {
	var events []history.Event
	err := newSplitter(r, limits).split(func(data []byte, line int) error {
		rec, err := decode(data)
		switch {
		case err != nil:
			return err
		case rec.Type == "" && rec.Version != "":
			if n, _ := rec.Version.Int(); n != history.Version {
				return fmt.Errorf("the history is of version %s, but this seedfall reads version %d", rec.Version, history.Version)
			}
			return nil
		case len(events) == limits.events:
			return fmt.Errorf("the history has more than %d events", limits.events)
		}
		event, err := rec.Event()
		if event.Line = line; len(events) < spelledEvents || rec.Type == "" {
			event.Spelling = spellingOf(data)
		}
		if rec.Type == "" {
			return fmt.Errorf("%w%s", err, event.Spelling.Hint("type"))
		}
		events = append(events, event)
		return err
	})
	if err != nil {
		return nil, err
	}
	return events, nil
}

var errNotUTF8 = errors.New("this is not UTF-8 text; save the file as UTF-8, uncompressed")

// isJSON tells the formats apart by the first key, which in JSON is a string.
func isJSON(data []byte) bool { return bytes.TrimSpace(data[1:])[0] == '"' }

func decode(data []byte) (rec record, err error) {
	if !utf8.Valid(data) {
		return rec, errNotUTF8
	}
	if !isJSON(data) {
		if rec, err = decodeEDN(data); err != nil {
			err = fmt.Errorf("bad EDN in the event that starts here: %.200s", err.Error())
		}
	} else if err = json.Unmarshal(data, &rec); err != nil {
		err = fmt.Errorf("bad JSON in the event that starts here: %w", err)
	}
	return rec, err
}
