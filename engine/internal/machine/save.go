package machine

import (
	"slices"

	"github.com/seedfall/seedfall/engine/internal/kernel"
	"github.com/seedfall/seedfall/engine/internal/memory"
	"github.com/seedfall/seedfall/engine/internal/wasm"
)

// savedCPU is a suspended CPU, apart from its process.
type savedCPU struct {
	cpu     CPU
	image   *memory.Image
	globals [wasm.Globals]uint64
}

// Save implements Executor.
func (c *CPU) Save() Saved {
	s := &savedCPU{cpu: *c, image: c.in.space.Snapshot(), globals: *c.in.globals}
	s.cpu.Process, s.cpu.in, s.cpu.world, s.cpu.races = nil, nil, nil, c.races.Clone()
	s.cpu.paused = slices.Clone(c.paused)
	return s
}

// Size implements Saved.
func (s *savedCPU) Size() int { return s.image.Size() }

// Restore implements Saved.
func (s *savedCPU) Restore(world World, process *kernel.Process) (Executor, error) {
	c := s.cpu
	in, err := c.program.acquire(s.image)
	if err != nil {
		return nil, err
	}
	c.Process, c.in, c.world, in.cpu = process, in, world, &c
	c.races, c.paused = s.cpu.races.Clone(), slices.Clone(s.cpu.paused)
	process.Memory.Space, *in.globals = in.space, s.globals
	return &c, nil
}
