package disk

import (
	"maps"
	"slices"
)

// remount makes the stored state live, and frees what no stored name leads to.
func (d *Disk) remount() {
	links := make([]int, len(d.inodes))
	links[Root] = 1
	d.liveBlocks, d.liveNames = 0, 0
	for queue := []Ino{Root}; len(queue) > 0; queue = queue[1:] {
		n := d.inodes[queue[0]]
		if n.touched {
			n = d.edit(n.ino)
			d.reload(n)
		}
		d.liveBlocks += n.live.blocks
		if n.dir == nil {
			continue
		}
		for _, e := range n.dir.entries {
			d.liveNames++
			if links[e.Ino]++; links[e.Ino] > 1 {
				continue
			}
			if child := d.inodes[e.Ino]; child.parent != n.ino || child.name != e.Name {
				child = d.edit(e.Ino)
				child.parent, child.name = n.ino, e.Name
			}
			queue = append(queue, e.Ino)
		}
	}

	d.unused = d.unused[:0]
	for ino := Ino(len(d.inodes)) - 1; ino > Root; ino-- {
		if n := d.inodes[ino]; links[ino] == 0 {
			d.inodes[ino] = nil
			d.unused = append(d.unused, ino)
		} else if n.links != links[ino] || n.storedLinks != links[ino] {
			n = d.edit(ino)
			n.links, n.storedLinks = links[ino], links[ino]
		}
	}
	d.firstName += nameID(len(d.names))
	d.names, d.evicted, d.logged, d.storedBlocks = nil, nil, 0, d.liveBlocks
	d.moves++
	clear(d.holds)
	clear(d.dirty)
}

// reload forgets all that is not stored of one inode.
func (d *Disk) reload(n *inode) {
	n.live = state{n.stored.Attributes, n.stored.clone()}
	n.log, n.tail, n.pendingNames, n.touched, n.dead, n.refused = nil, nil, 0, false, false, false
	if n.dir == nil {
		return
	}
	stored := n.dir.stored
	if n.dir = newDirectory(); n.inMemory {
		return
	}
	n.dir.stored = stored
	for _, name := range slices.Sorted(maps.Keys(stored)) {
		n.dir.set(name, stored[name])
		if d.inodes[stored[name]].dir != nil {
			n.dir.subdirs++
		}
	}
}
