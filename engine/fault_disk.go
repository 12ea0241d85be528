package engine

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"github.com/seedfall/seedfall/engine/internal/disk"
	"github.com/seedfall/seedfall/engine/internal/faults"
	"github.com/seedfall/seedfall/engine/internal/rng"
	"github.com/seedfall/seedfall/engine/plan"
)

// This file has the faults that strike a disk at a time of their own. Package kernel has those that strike a call.

func init() {
	handlers[plan.BitRot] = handler{apply: applyBitRot}
	handlers[plan.DiskFull] = handler{apply: applyDiskFull, undo: undoDiskFull}
	handlers[plan.Scribble] = handler{apply: applyScribble}
	handlers[plan.DiskThrottle] = handler{draw: drawDiskThrottle, apply: applyDiskThrottle, undo: undoDiskThrottle}
	handlers[plan.DiskHang] = handler{draw: drawDiskHang, apply: applyDiskHang, undo: undoDiskHang}
}

// exposed reports whether faults may strike a node's disk, which needs no power for it. They leave a checker alone.
func (n *node) exposed() bool {
	return n.wanted() && (!n.running() || n.serving()) && !n.config.Reliable
}

func applyBitRot(_ *supervisor, n *node, f *plan.Fault) string {
	if !n.exposed() {
		return ""
	}
	stream := faults.Details(f, "bit")
	note := n.Disk.Rot(&stream)
	n.showEvictions()
	return note
}

func applyDiskFull(_ *supervisor, n *node, f *plan.Fault) string {
	if !n.exposed() || n.Disk.Filled() {
		return ""
	}
	n.Disk.Fill()
	return "disk full for " + rounded(f.For)
}

func undoDiskFull(_ *cluster, n *node, _ *plan.Fault) string {
	n.Disk.Unfill()
	return "disk has room again"
}

func drawDiskThrottle(_ *cluster, n *node, f *plan.Fault) bool {
	drawBandwidth(f, n.Config.DiskThrottleBandwidth)
	return true
}

func applyDiskThrottle(_ *supervisor, n *node, f *plan.Fault) string {
	if !n.exposed() || f.Bandwidth <= 0 {
		return ""
	}
	n.ThrottleDisk(f.Bandwidth)
	return fmt.Sprintf("disk throttled to %s for %s", perSecond(f.Bandwidth), rounded(f.For))
}

func undoDiskThrottle(c *cluster, n *node, f *plan.Fault) string {
	n.UnthrottleDisk(f.Bandwidth)
	c.reschedule(n)
	return "disk no longer throttled to " + perSecond(f.Bandwidth)
}

func drawDiskHang(c *cluster, n *node, f *plan.Fault) bool {
	return withinMaxDown(c, n, f) && drawMode(c, n, f)
}

func applyDiskHang(s *supervisor, n *node, f *plan.Fault) string {
	if !n.exposed() {
		return ""
	}
	n.HangDisk(f.Mode == plan.ModeJournal)
	s.countDown()
	if f.Mode == plan.ModeJournal {
		return fmt.Sprintf("disk hangs for %s: syncs and all changes block", rounded(f.For))
	}
	return fmt.Sprintf("disk hangs for %s: syncs block", rounded(f.For))
}

func undoDiskHang(c *cluster, n *node, f *plan.Fault) string {
	n.ResumeDisk(f.Mode == plan.ModeJournal)
	c.reschedule(n)
	c.countDown()
	if n.DiskHangs() {
		return ""
	}
	return "disk responds again"
}

// maxScribbled is how many blocks long one checkerboard is.
const maxScribbled = 16

// replica is one copy of a redundant file.
type replica struct {
	node *node
	ino  disk.Ino
	// damaged counts the blocks that the fault in progress has scribbled over.
	damaged int
}

// applyScribble damages a run of blocks of one redundant file. Each block is spared in one copy, a different one
// from block to block, and is damaged only in copies that durably hold the very bytes that are spared. So however
// many scribbles strike, and whatever a power loss takes, a good copy is left.
func applyScribble(s *supervisor, _ *node, f *plan.Fault) string {
	if len(s.plan.Redundant) == 0 {
		return ""
	}
	stream := faults.Details(f, "checkerboard")
	group := &s.plan.Redundant[stream.Intn(len(s.plan.Redundant))]
	copies := drawReplicas(s, group, &stream)
	if len(copies) == 0 {
		return ""
	}
	guide := copies[stream.Intn(len(copies))]
	pages := guide.node.Disk.Settled(guide.ino).Pages()
	if len(pages) == 0 {
		return ""
	}
	block, size := int64(group.Block), guide.node.Disk.Size(guide.ino)
	start := pages[stream.Intn(len(pages))] * disk.PageSize
	first := stream.Between(start, max(start, min(start+disk.PageSize, size)-1)) / block
	count, turn := stream.Between(1, maxScribbled), stream.Intn(len(copies))
	for i := range count {
		if offset := (first + i) * block; offset < size {
			scribbleBlock(s.plan, copies, &copies[(turn+int(i))%len(copies)], offset, block, &stream)
		}
	}

	var victims []string
	for _, c := range copies {
		if c.damaged > 0 {
			victims = append(victims, fmt.Sprintf("%d in %s:%s", c.damaged, c.node.Name, c.node.Disk.Path(c.ino)))
		}
		c.node.showEvictions()
	}
	if len(victims) == 0 {
		return ""
	}
	return fmt.Sprintf("blocks of %v from %d on scribbled over: %s", group.Block, first*block, strings.Join(victims, ", "))
}

// drawReplicas returns the copies of one of a group's files, if any has several.
func drawReplicas(s *supervisor, group *plan.Redundancy, stream *rng.Stream) []replica {
	var names []string
	byName := map[string][]replica{}
	for _, c := range group.Copies {
		n := s.named(c.Node)
		if n.exposed() && n.running() {
			// A page that has been stored into is not settled.
			n.WriteBackMappings()
			s.update(n)
		}
		if !n.exposed() {
			continue
		}
		for _, file := range n.Disk.SettledFiles(c.Path) {
			if r := (replica{node: n, ino: file.Ino}); !slices.Contains(byName[file.Name], r) {
				if byName[file.Name] = append(byName[file.Name], r); len(byName[file.Name]) == 2 {
					names = append(names, file.Name)
				}
			}
		}
	}
	if len(names) == 0 {
		return nil
	}
	return byName[names[stream.Intn(len(names))]]
}

func scribbleBlock(p *plan.Plan, copies []replica, spared *replica, offset, block int64, stream *rng.Stream) {
	read := func(c *replica) []byte {
		return c.node.Disk.Settled(c.ino).Read(offset, make([]byte, max(0, min(block, c.node.Disk.Size(c.ino)-offset))))
	}
	good := read(spared)
	for i := range copies {
		c := &copies[i]
		if c == spared || len(good) == 0 || c.node != spared.node && mayLeave(p, spared.node) {
			continue
		}
		if data := read(c); bytes.Equal(data, good) {
			if stream.Fill(data); c.node.Disk.Scribble(c.ino, offset, data) {
				c.damaged++
			}
		}
	}
}

// mayLeave reports whether the plan can take a node's disk away for good, so that no other node may rely on it.
func mayLeave(p *plan.Plan, n *node) bool {
	return n.config.Restart == plan.RestartNever || slices.ContainsFunc(p.Admin, func(a plan.Action) bool {
		return (a.Do == plan.DoRemove || a.Do == plan.DoReplaceDisk) && slices.Contains(a.Nodes, n.Name)
	})
}
