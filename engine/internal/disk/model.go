package disk

import "github.com/seedfall/seedfall/engine/plan"

// class is a set of kinds of change.
type class uint8

const (
	overwrites class = 1 << iota
	appends
	// metadata is truncation, allocation and attributes.
	metadata
	naming

	fileChanges = overwrites | appends | metadata
)

func (c *change) class() class {
	switch {
	case c.kind != write:
		return metadata
	case c.appends():
		return appends
	}
	return overwrites
}

// model describes a file system by the order in which unsynced changes reach the disk, and so which of them a power
// loss can keep while it drops others.
type model struct {
	// ordered changes reach the disk in the order in which they were made, across all files.
	ordered class
	// orderedInFile changes do so within each file.
	orderedInFile class
	// journal means that a sync commits all earlier ordered changes.
	journal bool
	// fenced means that if an ordered change is lost, so is every later unsynced change of any class.
	fenced bool
	// atomicPages means that a page is never torn between sectors.
	atomicPages bool
	// zeroTail means that an append into a part-filled block may grow the file and leave zeros there.
	zeroTail bool
	// sizeUnordered means that a file's size and its data do not wait for each other.
	sizeUnordered bool
	// flushOnReplace means that a file's data reaches the disk before a rename of it over another does.
	flushOnReplace bool
}

func modelOf(name plan.FSModel) model {
	journaled := model{ordered: naming | metadata, orderedInFile: appends | metadata, journal: true, fenced: true}
	switch name {
	case plan.XFS:
	case plan.Ext4NoDelalloc:
		journaled.ordered |= appends
	case plan.Ext4Journal:
		journaled.ordered, journaled.atomicPages = naming|fileChanges, true
	case plan.Btrfs:
		return model{ordered: overwrites, orderedInFile: fileChanges, atomicPages: true, flushOnReplace: true}
	case plan.DirReorder:
		return model{sizeUnordered: true}
	case plan.PageIndependent:
		return model{ordered: naming, journal: true, sizeUnordered: true}
	default: // plan.Ext4Ordered
		journaled.zeroTail = true
	}
	return journaled
}

// namesMayReorder reports whether a change to a directory may be lost while later ones survive.
func (d *Disk) namesMayReorder() bool { return d.config.StrictDirs || d.model.ordered&naming == 0 }

// durable reports whether a logged change is sure to survive a power loss.
func (d *Disk) durable(c *change) bool {
	return c.synced || c.seq <= d.committed && d.model.ordered&c.class() != 0
}
