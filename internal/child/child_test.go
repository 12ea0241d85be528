package child

import (
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"
	"time"
)

func TestMain(m *testing.M) {
	if Role() == "command" {
		obey()
	}
	if Role() == "test" {
		Serve(func(request string, reply func(string)) {
			switch request {
			case "spin":
				reply("spinning")
				for n := 0; ; n++ {
					_ = n
				}
			case "chatter":
				for {
					reply("more")
				}
			case "die":
				fmt.Fprint(os.Stderr, "last words", strings.Repeat(".", 1<<20))
				os.Exit(7)
			}
			fmt.Println("a stray print")
			reply(request)
			reply("end")
		})
	}
	m.Run()
}

func start(t *testing.T) *Process[string, string] {
	t.Helper()
	p, err := Start[string, string]("test")
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(p.Close)
	return p
}

func isEnd(reply string) bool { return reply == "end" }

func TestAChildAnswersManyCalls(t *testing.T) {
	p := start(t)
	var got []string
	for _, request := range []string{"a", "b"} {
		if err := p.Call(t.Context(), request, time.Minute, func(r string) bool { got = append(got, r); return isEnd(r) }); err != nil {
			t.Fatal(err)
		}
	}
	if !slices.Equal(got, []string{"a", "end", "b", "end"}) {
		t.Errorf("got %q", got)
	}
}

func TestWatchdog(t *testing.T) {
	for _, request := range []string{"spin", "chatter"} {
		p := start(t)
		if err := p.Call(t.Context(), request, 100*time.Millisecond, isEnd); !errors.Is(err, ErrWatchdog) || p.cmd.ProcessState == nil {
			t.Errorf("%s: got %v, and the child is %v", request, err, p.cmd.ProcessState)
		}
	}
}

func TestCancellingEndsTheChild(t *testing.T) {
	p := start(t)
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	err := p.Call(ctx, "spin", time.Hour, func(string) bool { cancel(); return false })
	if !errors.Is(err, context.Canceled) || p.cmd.ProcessState == nil {
		t.Errorf("got %v, and the child is %v", err, p.cmd.ProcessState)
	}
}

func TestACrashHasItsStatusAndFirstWords(t *testing.T) {
	err := start(t).Call(t.Context(), "die", time.Minute, isEnd)
	crash, ok := errors.AsType[*Crash](err)
	if !ok || crash.Status != "exit status 7" || !strings.HasPrefix(crash.Stderr, "last words") || len(crash.Stderr) != maxStderr {
		t.Errorf("got %.100v", err)
	}
}
