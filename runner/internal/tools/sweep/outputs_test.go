package sweep

import (
	"fmt"
	"testing"

	"github.com/seedfall/seedfall/engine/plan"
)

func TestAnExcerptKeepsBothEnds(t *testing.T) {
	for count, want := range map[int]string{
		8:    "0\n1\n2\n3\n4\n5\n6\n7\n",
		1000: "0\n1\n[995 lines left out; replay prints them all]\n997\n998\n999\n",
	} {
		x := excerpt{limit: 16}
		for i := range count {
			x.add(fmt.Sprintln(i))
		}
		if got := string(x.bytes()); got != want {
			t.Errorf("of %d lines, got %q", count, got)
		}
	}
}

func TestTheLogsOfManyClientsShareOneBound(t *testing.T) {
	if limit := newLog(&plan.Plan{Workload: plan.Workload{Clients: plan.MaxClients}}).limit; limit*plan.MaxClients > maxOutput {
		t.Errorf("each may have %d bytes", limit)
	}
}
