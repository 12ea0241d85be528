package trace

import (
	"fmt"
	"strings"

	"github.com/seedfall/seedfall/engine/plan"
)

// Message is the text of an event that has no Type. The engine records an Entry instead.
type Message struct {
	// Format is a constant for fmt, whose operands are [1] S, [2] A, [3] B and [4] A as a plan.Size. When it is
	// empty, the text is S.
	Format string
	S      string
	A, B   int64
	// Sum is hashed but not shown: a checksum of the data that moved.
	Sum uint32
}

// Text makes a Message of plain text.
func Text(s string) Message { return Message{S: s} }

func (m Message) String() string {
	if m.Format == "" {
		return m.S
	}
	if !strings.Contains(m.Format, "%[") {
		return m.Format
	}
	return fmt.Sprintf(m.Format, m.S, m.A, m.B, plan.Size(m.A))
}

// Add records an event that has only text.
func (r *Recorder) Add(at plan.Duration, node string, kind Kind, m Message) {
	r.hash = mixString(mix(mix(r.hash, uint64(m.A)), uint64(m.B)), m.Format)
	r.record(at, node, kind, &Entry{Text: m.String(), Sum: m.Sum})
}
