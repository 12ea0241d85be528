package experiment

import (
	"context"
	"errors"
	"math/rand/v2"
	"runtime"
	"strings"
	"testing"
	"time"

	"github.com/seedfall/seedfall/engine"
	"github.com/seedfall/seedfall/engine/plan"
	"github.com/seedfall/seedfall/internal/guesttest"
	"github.com/seedfall/seedfall/runner/internal/input/schedule"
)

func TestFirstAgreesWithOneCore(t *testing.T) {
	random, broken := rand.New(rand.NewPCG(1, 1)), errors.New("broken")
	for range 500 {
		outcomes, budget := make([]int, random.IntN(12)), random.IntN(12)
		for i := range outcomes {
			outcomes[i] = random.IntN(10)
		}
		type answer struct {
			first, runs int
			err         error
		}
		on := func(jobs int) answer {
			l := &Runner{Jobs: jobs, Budget: budget}
			first, err := l.First(t.Context(), len(outcomes), func(ctx context.Context, i int) (bool, error) {
				for range outcomes[i] {
					runtime.Gosched()
				}
				if outcomes[i] == 9 {
					return false, broken
				}
				return outcomes[i] == 8, ctx.Err()
			})
			return answer{first, l.Runs(), err}
		}
		if one, many := on(1), on(5); one != many || budget > 0 && one.runs > budget {
			t.Fatalf("%v with a budget of %d: %+v on one core, and %+v on five", outcomes, budget, one, many)
		}
	}
}

func TestForksOutliveTheirSnapshots(t *testing.T) {
	p := plan.Default()
	p.Workload.Program = plan.Program{Binary: "bugs", Args: []string{"dice"}}
	guests := map[string]*engine.Guest{"bugs": guesttest.Load(t, "../../../../engine/testdata/forkbugs")}
	run := &schedule.Schedule{Seed: 1, Faults: []plan.Fault{{At: plan.Second / 2, Kind: plan.Reseed, Salt: 1}}}
	other := &schedule.Schedule{Seed: 1, Faults: []plan.Fault{{At: plan.Second / 2, Kind: plan.Reseed, Salt: 2}}}
	for memory, keeps := range map[plan.Size]bool{1: false, 2 * plan.GiB: true} {
		l := &Runner{Setup: engine.Setup{Plan: &p, Guests: guests}, Memory: memory}
		for _, s := range []*schedule.Schedule{run, other, run} {
			w, err := l.Fork(t.Context(), s, 1500*plan.Millisecond)
			if err != nil {
				t.Fatal(err)
			}
			got, err := l.Finish(t.Context(), w)
			want, wantErr := l.Run(t.Context(), s)
			if err != nil || wantErr != nil || got.TraceHash != want.TraceHash {
				t.Fatalf("a fork gave %+v, %v; a run from the start %+v, %v", got, err, want, wantErr)
			}
		}
		if kept := len(l.snapshots.kept); kept > 0 != keeps {
			t.Errorf("%d snapshots are kept in %v", kept, memory)
		}
	}
}

func TestProgressIsOneLineOfText(t *testing.T) {
	var out strings.Builder
	if NewProgress(&out, 0, 0) != nil {
		t.Error("there is a bar where there is no terminal")
	}
	p := &Progress{out: &out, start: time.Now(), total: 4, runs: 1}
	p.Say("%s", "a\nb")
	if p.Clear(); !strings.HasPrefix(out.String(), "\r\x1b[K[#####               ] 1 run, ") || !strings.HasSuffix(out.String(), `a\nb`+"\r\x1b[K") {
		t.Errorf("got %q", out.String())
	}
}
