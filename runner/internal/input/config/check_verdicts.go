package config

import (
	"io/fs"
	"maps"
	"slices"
	"strings"

	"github.com/seedfall/seedfall/engine/plan"
	"github.com/seedfall/seedfall/internal/check"
)

// maxGolden bounds the outputs that each seed's result holds.
const maxGolden = 32

// verdictKeys checks the keys that say how runs are judged.
func (c *checker) verdictKeys(machines []string) {
	p := c.plan
	if p.History.Consistency != "" && !check.IsTransactional(p.History.Model) && !c.hasProblem(to("history")) {
		c.add(to("history", "consistency"), "goes only with the models list-append and rw-register")
	}
	if p.Workload.AfterSetup && len(p.Nodes) == 0 && !c.hasProblem(to("nodes")) {
		c.add(to("workload", "after_setup"), "there is no node that could call SetupComplete")
	}
	if len(p.Golden) > maxGolden {
		c.add(to("golden"), "%d outputs are more than %d, the limit", len(p.Golden), maxGolden)
		return
	}
	for _, name := range slices.Sorted(maps.Keys(p.Golden)) {
		at, output := to("golden", name), p.Golden[name]
		if !fs.ValidPath(name) || name == "." || strings.ContainsAny(name, "\\:\x00") {
			c.add(at, "want the path of a file in the test's package, such as 'testdata/replies.golden'")
		}
		c.member(at.key("node"), "node", output.Node, machines)
		if output.Path != plan.Stdout && output.Path != plan.Stderr && !c.hasProblem(at.key("path")) {
			if err := checkPath(output.Path); err != nil {
				c.add(at.key("path"), "%v", err)
			}
		}
	}
}
