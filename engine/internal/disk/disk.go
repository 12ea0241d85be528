// Package disk is one machine's file system, as a pure state machine: what programs see, what is durable, and what
// a power loss may make of the difference.
//
// Every inode has a live state (the page cache) and a stored one. A change is made to the live state and logged. A
// sync, or write-back once the log is long, replays logged changes on the stored state. A power loss replays those
// that the model and a Chooser let through, and makes the result live.
//
// The faults that it can inject are power losses, failed syncs, a full disk, lost and misdirected writes, bit rot
// and scribbling. It has no clock and no random stream: callers pass both in.
package disk

import (
	"maps"
	"slices"

	"github.com/seedfall/seedfall/engine/plan"
)

// Sizes and limits.
const (
	PageSize   = 4096
	SectorSize = 512
	// MaxFileSize is ext4's.
	MaxFileSize = 1<<44 - PageSize
	MaxName     = 255
	// MaxPath counts the final NUL, as PATH_MAX does.
	MaxPath = 4096

	// MaxSymlinks is how many links one path may lead through.
	MaxSymlinks = 40

	maxLinks = 65000
	// minNames leaves the smallest disk room for the files that a machine starts with.
	minNames = 1024
)

// Ino is an inode's number. Zero is none.
type Ino uint32

// Root is the directory "/".
const Root Ino = 2

// Time is a wall-clock time, in nanoseconds since 1970.
type Time int64

// Config is what is fixed when a disk is made.
type Config struct {
	Capacity   plan.Size
	Model      plan.FSModel
	StrictDirs bool
	TornWrites bool
}

// Disk is a file system. Make one with New.
type Disk struct {
	config Config
	model  model

	// owner marks the inodes that this Disk may change in place. While it is nil the slices and maps below are
	// shared with clones too.
	owner  *owner
	inodes []*inode
	// unused has the numbers of freed inodes, for reuse.
	unused []Ino
	// holds counts the open files, mappings and working directories that keep an inode alive.
	holds map[Ino]int
	// dirty is the inodes whose logs are not empty.
	dirty map[Ino]struct{}
	// names logs changes to directories. names[0] has the id firstName.
	names     []nameChange
	firstName nameID
	evicted   []Eviction

	// seq numbers the calls that changed something.
	seq uint64
	// committed is how far the journal is durable. The changes to files that it covers stay in their logs, since
	// they may follow others that it does not cover.
	committed uint64
	// logged is the total length of the inodes' logs.
	logged int
	// reserved is at least the blocks that the allocations in those logs took.
	reserved int64

	liveBlocks, storedBlocks int64
	liveNames                int64
	// fillers counts the Fills in force.
	fillers int
	moves   uint64
}

// owner identifies a Disk for copy on write. It has a byte, since empty structs may all have the same address.
type owner struct{ _ byte }

// New returns a disk with an empty root directory.
func New(config Config) *Disk {
	d := &Disk{
		config: config, model: modelOf(config.Model), firstName: 1,
		inodes: make([]*inode, Root), holds: map[Ino]int{}, dirty: map[Ino]struct{}{},
	}
	root := d.newInode(Directory|0o755, 0)
	root.parent, root.links, root.storedLinks = Root, 1, 1
	return d
}

// Clone returns an independent copy in constant time. The two may then be used on different goroutines, and a clone
// that is never changed may itself be cloned by several at once.
func (d *Disk) Clone() *Disk {
	if d.owner != nil {
		d.owner = nil
	}
	clone := *d
	return &clone
}

// CloneAs is Clone with another Config, for a disk on which all is durable.
func (d *Disk) CloneAs(config Config) *Disk {
	clone := d.Clone()
	clone.config, clone.model = config, modelOf(config.Model)
	return clone
}

// unshare must come before any change to the Disk's slices and maps. It copies them if a clone shares them.
func (d *Disk) unshare() {
	if d.owner != nil {
		return
	}
	d.owner = new(owner)
	d.inodes, d.unused = slices.Clone(d.inodes), slices.Clone(d.unused)
	d.holds, d.dirty = maps.Clone(d.holds), maps.Clone(d.dirty)
	d.names, d.evicted = slices.Clone(d.names), slices.Clone(d.evicted)
}

// Hold keeps an inode alive, even with no name, until Release or a power loss.
func (d *Disk) Hold(ino Ino) {
	d.unshare()
	d.holds[ino]++
}

// Release undoes one Hold.
func (d *Disk) Release(ino Ino) {
	d.unshare()
	if d.holds[ino]--; d.holds[ino] <= 0 {
		delete(d.holds, ino)
		d.freeIfUnused(ino)
	}
}

// Holds returns how many Holds an inode has.
func (d *Disk) Holds(ino Ino) int { return d.holds[ino] }

// Usage is what statfs reports. A block is a page, and every name counts as a file.
type Usage struct{ Blocks, FreeBlocks, Files, FreeFiles int64 }

// Usage returns the disk's capacity and what is left of it.
func (d *Disk) Usage() Usage {
	u := Usage{Blocks: int64(d.config.Capacity) / PageSize}
	u.Files = max(u.Blocks, minNames)
	if d.fillers == 0 {
		u.FreeBlocks = max(u.Blocks-d.liveBlocks, 0)
		u.FreeFiles = max(u.Files-d.liveNames-int64(len(d.holds)), 0)
	}
	return u
}

// Fill takes all free space, as another tenant of the disk might, until a matching Unfill.
func (d *Disk) Fill() { d.fillers++ }

// Unfill undoes one Fill, if there is one.
func (d *Disk) Unfill() { d.fillers = max(d.fillers-1, 0) }

// Filled reports whether a Fill is in force.
func (d *Disk) Filled() bool { return d.fillers > 0 }

// Config returns what the disk was made with.
func (d *Disk) Config() Config { return d.config }
