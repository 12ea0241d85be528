package wire

import (
	"bytes"
	"slices"
	"strconv"
	"strings"

	"github.com/seedfall/seedfall/engine/trace"
)

// redis reads RESP2 and RESP3. The published parsers either block or lack RESP3, and all hold a value whole.
type redis struct {
	sides [2]value
	// unanswered has the ids of the commands whose replies have yet to start, in order.
	unanswered []int64
	// last is the id of a command after which replies no longer pair with commands.
	last int64
}

// value is a command or a reply that is being read.
type value struct {
	// kind is its first byte, or 0 between values, and id the request that a reply belongs to.
	kind byte
	id   int64
	// missing counts the elements that are still to come, at any depth, and left the bytes of the current string.
	missing, left int64
	// words has its elements so far, with spaces between.
	words string
}

// unpaired are the commands that end the rule of one reply for each.
var unpaired = []string{"MONITOR", "PSUBSCRIBE", "PSYNC", "SSUBSCRIBE", "SUBSCRIBE", "SYNC"}

func (r *redis) size() int { return 8 * cap(r.unanswered) }

func (r *redis) clone() protocol {
	c := *r
	c.unanswered = slices.Clone(r.unanswered)
	return &c
}

func (r *redis) step(c *connection, side Side, b []byte) (int, error) {
	v := &r.sides[side]
	starts := v.kind == 0
	if starts && side == Client && b[0] != '*' {
		return 0, errUnreadable
	}
	used, err := v.step(b)
	if used == 0 {
		return 0, err
	}
	whole := v.missing == 0 && v.left == 0
	if side == Server {
		err = r.reply(c, v, starts, whole)
	} else if whole {
		err = r.command(c, v.words)
	}
	if whole {
		*v = value{}
	}
	return used, err
}

func (r *redis) command(c *connection, words string) error {
	name, arguments, _ := strings.Cut(words, " ")
	if name = strings.ToUpper(name); name == "" || !isText([]byte(name)) || len(r.unanswered) == maxPending {
		return errUnreadable
	}
	switch lower := strings.ToLower(arguments); {
	case name == "CLIENT" && strings.HasPrefix(lower, "reply"):
		return errUnreadable
	case name == "AUTH" || name == "HELLO" && strings.Contains(lower, " auth "):
		arguments = ""
	}
	id := c.begin(trace.Redis, name, arguments).id
	if r.unanswered = append(r.unanswered, id); r.last == 0 && slices.Contains(unpaired, name) {
		r.last = id
	}
	return nil
}

func (r *redis) reply(c *connection, v *value, starts, whole bool) error {
	if starts && len(r.unanswered) > 0 && (v.kind != '>' || r.unanswered[0] == r.last) {
		v.id, r.unanswered = r.unanswered[0], r.unanswered[1:]
	}
	x := c.find(v.id)
	switch x.Status, x.Answer = "OK", v.words; v.kind {
	case '+':
		x.Status, x.Answer = v.words, ""
	case '-', '!':
		x.Status, x.Answer, _ = strings.Cut(v.words, " ")
		x.Error = true
	}
	if c.answer(x, whole); whole && r.last != 0 && v.id == r.last {
		return errUnreadable
	}
	return nil
}

// step reads one line, or some of a string.
func (v *value) step(b []byte) (int, error) {
	if v.left > 0 {
		used := min(int64(len(b)), v.left)
		v.add("", b[:min(used, max(v.left-2, 0))])
		v.left -= used
		return int(used), nil
	}
	line, _, whole := bytes.Cut(b[1:], []byte("\r\n"))
	if !whole {
		return 0, nil
	}
	if v.kind == 0 {
		v.kind, v.missing = b[0], 1
	}
	v.missing--
	count, err := strconv.ParseInt(string(line), 10, 32)
	switch kind := b[0]; {
	case strings.IndexByte("+-:,#(", kind) >= 0:
		v.add(" ", line)
	case kind == '_' || err == nil && count == -1:
		v.add(" ", []byte("(nil)"))
	case err != nil || count < 0:
		return 0, errUnreadable
	case kind == '$' || kind == '=' || kind == '!':
		v.add(" ", nil)
		v.left = count + 2
	case kind == '*' || kind == '~' || kind == '>':
		v.missing += count
	case kind == '%':
		v.missing += 2 * count
	case kind == '|': // Attributes come before the value that they describe.
		v.missing += 2*count + 1
	default:
		return 0, errUnreadable
	}
	return len(line) + 3, nil
}

func (v *value) add(separator string, more []byte) {
	if v.words == "" {
		separator = ""
	}
	v.words = extended(v.words, separator, more)
}
