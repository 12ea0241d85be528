package report

import (
	"testing"

	"github.com/seedfall/seedfall/engine"
)

const crowdDump = `
[50020 goroutines in all]

goroutine 1 [sleep]:
main.main()
	app/main.go:12 +0x6

goroutine 6 [chan receive]:
main.main.func1()
	app/main.go:9 +0x2
[50000 goroutines have this stack]

goroutine 2 [IO wait]:
net.(*conn).Read(0x1)
	net/net.go:196 +0x2
[4 goroutines have this stack]
`

func TestEveryGoroutineIsCounted(t *testing.T) {
	want := `goroutine 1 [sleep]:
  main.main  app/main.go:12
goroutine 6 [chan receive], and 49999 more with this stack:
  main.main.func1  app/main.go:9
and 19 more goroutines
`
	if got := trimStack(&engine.Result{Verdict: engine.Timeout, Stack: crowdDump}); got != want {
		t.Errorf("a story has\n%swant\n%s", got, want)
	}
	want = `goroutine 1 [sleep]:
  main.main  app/main.go:12
goroutine 6 [chan receive] and 49999 more:
  main.main.func1  app/main.go:9
goroutine 2 [IO wait] and 3 more:
  net.(*conn).Read  net/net.go:196
and 15 more goroutines
`
	if got := goroutines(&engine.Machine{Goroutines: crowdDump, GoroutinesCut: true}); got != want {
		t.Errorf("an inspection has\n%swant\n%s", got, want)
	}
}
