package trace

import (
	"fmt"
	"strings"
	"time"

	"github.com/seedfall/seedfall/engine/plan"
)

// Exchange is a request and its answer, as they were read off a connection. Its strings hold guests' words, which may be any
// bytes, and only the start of those that are long.
type Exchange struct {
	Protocol Protocol `json:"protocol"`
	TLS      bool     `json:"tls,omitempty"`
	// From is the caller, and To the machine that it asked.
	From string `json:"from"`
	To   string `json:"to"`
	// Connection is the same for requests that shared one.
	Connection int64 `json:"connection"`

	// Method is also the first word of a statement or a command, in upper case. Target is the path, or the other words.
	Method string `json:"method"`
	Target string `json:"target,omitempty"`
	// Headers leaves out those that every client sends, and credentials.
	Headers string `json:"headers,omitempty"`
	// Body is also the parameters of a statement.
	Body string `json:"body,omitempty"`

	// Status and Answer are what To sent back, whether or not that arrived.
	Status string `json:"status,omitempty"`
	Answer string `json:"answer,omitempty"`
	// Error is whether the Status is one of failure.
	Error   bool    `json:"error,omitempty"`
	Outcome Outcome `json:"outcome,omitempty"`
	// Fault is the one that struck this request or its connection at FaultAt, and Instead the HTTP status that it gave the caller.
	Fault   plan.Kind     `json:"fault,omitempty"`
	FaultAt plan.Duration `json:"fault_at,omitzero"`
	Instead int           `json:"instead,omitempty"`

	// Start is when it was sent, and Took how long the caller waited.
	Start plan.Duration `json:"start"`
	Took  plan.Duration `json:"took,omitzero"`
}

// Protocol is one that requests can be read from.
type Protocol string

// The protocols.
const (
	HTTP1    Protocol = "http/1.1"
	HTTP2    Protocol = "http/2"
	GRPC     Protocol = "grpc"
	Redis    Protocol = "redis"
	Postgres Protocol = "postgres"
)

// IsHTTP reports whether its requests have a path and an HTTP status.
func (p Protocol) IsHTTP() bool { return p == HTTP1 || p == HTTP2 || p == GRPC }

// Outcome is how an Exchange ended.
type Outcome string

// The outcomes.
const (
	Answered    Outcome = "answered"    // the caller has read the whole answer
	Partial     Outcome = "partial"     // it has read only the start
	AnswerLost  Outcome = "answer_lost" // the request was handled, and the caller never read any of the answer
	Unanswered  Outcome = "unanswered"  // the server has read the request, and never answered
	Undelivered Outcome = "undelivered" // the server never read it
	Pending     Outcome = "pending"     // the caller was still waiting when the run ended
)

// Line is the request itself, as in "POST /orders/7".
func (x *Exchange) Line() string { return joined(x.Method, " ", x.Target) }

// Result says what came of it, as in "201 in 4.2ms".
func (x *Exchange) Result() string {
	took := time.Duration(x.Took).Round(100 * time.Microsecond)
	if x.Took < plan.Millisecond {
		took = time.Duration(x.Took).Round(time.Microsecond)
	}
	var result string
	switch x.Outcome {
	case Answered:
		return fmt.Sprintf("%s in %v", x.Status, took)
	case Partial:
		result = x.Status + ", read only in part"
	case AnswerLost:
		result = x.Status + ", but THE ANSWER NEVER ARRIVED"
	case Unanswered:
		result = "read, but never answered"
	case Undelivered:
		result = "never read"
	case Pending:
		return "under way when the run ended"
	}
	if x.Instead != 0 {
		return fmt.Sprintf("%s; the caller got %d in %v", result, x.Instead, took)
	}
	return fmt.Sprintf("%s, after %v", result, took)
}

// Contents has the headers and the start of both bodies, or is empty.
func (x *Exchange) Contents() string {
	var parts []string
	if sent := strings.TrimSpace(x.Headers + " " + x.Body); sent != "" {
		parts = append(parts, "> "+sent)
	}
	if answer := strings.TrimSpace(x.Answer); answer != "" {
		parts = append(parts, "< "+answer)
	}
	return strings.Join(parts, "  ")
}

// Observe gives the Sink an event about a request. Requests are read only when someone asks for them, so they are in
// neither the hash nor the tail.
func (r *Recorder) Observe(at plan.Duration, event Type, x *Exchange) {
	if r.Sink == nil {
		return
	}
	text := x.Line() + " to " + x.To
	if event == TypeRequestEnd {
		text = joined(text+": "+x.Result(), "  ", x.Contents())
	}
	r.Sink(Event{At: at, Node: x.From, Kind: Request, Text: text, Fields: Fields{Type: event}, Exchange: *x})
}
