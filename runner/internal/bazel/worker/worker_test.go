package worker

import (
	"context"
	"encoding/json"
	"io"
	"reflect"
	"strings"
	"sync/atomic"
	"testing"
)

// session is Bazel's end of a worker. The request "wait" lasts until it is cancelled.
type session struct {
	t         *testing.T
	requests  io.Writer
	responses *json.Decoder
}

func start(t *testing.T) *session {
	in, requests := io.Pipe()
	responses, out := io.Pipe()
	go func() {
		out.CloseWithError(Serve(t.Context(), in, out, func(ctx context.Context, r Request) (int, string) {
			if r.Arguments[0] == "wait" {
				<-ctx.Done()
			}
			return len(r.Arguments), r.Arguments[0]
		}))
	}()
	s := &session{t, requests, json.NewDecoder(responses)}
	t.Cleanup(func() {
		var extra Response
		if closeErr, err := requests.Close(), s.responses.Decode(&extra); closeErr != nil || err != io.EOF {
			t.Errorf("at the end, got %+v, %v", extra, err)
		}
	})
	return s
}

func (s *session) send(request string) {
	if _, err := io.WriteString(s.requests, request); err != nil {
		s.t.Fatal(err)
	}
}

func (s *session) expect(want Response) {
	s.t.Helper()
	var got Response
	if err := s.responses.Decode(&got); err != nil || got != want {
		s.t.Fatalf("got %+v, %v; want %+v", got, err, want)
	}
}

func TestASlowRequestHoldsUpNoOtherAndCanBeCancelled(t *testing.T) {
	s := start(t)
	s.send(`{"arguments": ["wait"], "requestId": 1}`)
	s.send(`{"arguments": ["quick", "x"], "requestId": 2}`)
	s.expect(Response{ExitCode: 2, Output: "quick", ID: 2})
	s.send(`{"requestId": 2, "cancel": true}`) // It crossed the answer, so it gets none.
	s.send(`{"requestId": 1, "cancel": true}`)
	s.expect(Response{ExitCode: 1, Output: "wait", ID: 1, WasCancelled: true})
}

func TestASingleplexWorkerReusesItsID(t *testing.T) {
	s := start(t)
	s.send(`{"arguments": ["wait"]}{"cancel": true}`)
	s.expect(Response{ExitCode: 1, Output: "wait", WasCancelled: true})
	s.send(`{"arguments": ["next"]}`)
	s.expect(Response{ExitCode: 1, Output: "next"})
}

func TestTheWireFormat(t *testing.T) {
	in := "{\n  \"arguments\": [\"a\"],\n  \"inputs\": [{\"path\": \"p\", \"digest\": \"ZA==\"}],\n" +
		"  \"requestId\": 12, \"verbosity\": 10, \"sandboxDir\": \"box/1\", \"novelty\": {}\n}\n@"
	var out strings.Builder
	var got Request
	err := Serve(t.Context(), strings.NewReader(in), &out, func(_ context.Context, r Request) (int, string) { got = r; return 3, "no\n" })
	if want := (Request{Arguments: []string{"a"}, Inputs: []Input{{"p", "ZA=="}}, ID: 12, SandboxDir: "box/1"}); !reflect.DeepEqual(got, want) {
		t.Errorf("read %+v", got)
	}
	if out.String() != `{"exitCode":3,"output":"no\n","requestId":12}`+"\n" {
		t.Errorf("wrote %s", out.String())
	}
	if err == nil {
		t.Error("the garbage after the request was no error")
	}
}

func FuzzServe(f *testing.F) {
	f.Add(`{"requestId": 1}{"requestId": 1}{"requestId": 1, "cancel": true}null {"cancel": true} [`)
	f.Fuzz(func(t *testing.T, in string) {
		var out strings.Builder
		var handled atomic.Int64
		err := Serve(t.Context(), strings.NewReader(in), &out, func(context.Context, Request) (int, string) { return int(handled.Add(1)), "" })
		if answers := strings.Count(out.String(), "\n"); int64(answers) != handled.Load() {
			t.Errorf("%d requests got %d answers, and then %v", handled.Load(), answers, err)
		}
	})
}
