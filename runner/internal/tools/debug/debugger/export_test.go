package debugger

import (
	"github.com/seedfall/seedfall/internal/probe"
	"github.com/seedfall/seedfall/runner/internal/tools/debug/inspect"
)

// Visit stops at every probe of the run.
func (d *Debugger) Visit(visit func(p *inspect.Process, hit *probe.Hit, count uint64)) error {
	v := d.view.aside()
	defer v.Close()
	search, done := v.follow(func(probe.Identity) probe.Mask { return probe.Everywhere }, func(p *inspect.Process, hit *probe.Hit) bool {
		visit(p, hit, v.Now().Count)
		return false
	})
	defer done()
	return v.Scan(search, d.Line.Whole)
}
