package disk

import (
	"cmp"
	"maps"
	"math"
	"slices"
)

// step is what a power loss keeps or drops as one: a change to the name space, a call that changed a file, or with
// torn writes one page of such a call.
type step struct {
	seq   uint64
	class class
	// Either name or changes is set.
	name    *nameChange
	changes []change

	verdict verdict
	// A dropped write may still leave some sectors, or its size.
	sectors  sectors
	sizeOnly bool
}

// verdict is what a power loss does with a step. It is open until it has been decided.
type verdict uint8

const (
	open verdict = iota
	kept
	dropped
)

// fileSteps is the steps of one inode, in order.
type fileSteps struct {
	ino   Ino
	steps []*step
}

// loss works out one power loss.
type loss struct {
	*Disk
	choose Chooser
	// all is every step in order, and named those of the name space, indexed as Disk.names is.
	all, named []*step
	files      []fileSteps
}

// PowerLoss keeps some of the unsynced changes, forgets the page cache and drops every Hold. It returns a note for
// people on what was lost.
func (d *Disk) PowerLoss(choose Chooser) string {
	d.unshare()
	l := loss{Disk: d, choose: choose}
	l.listSteps()
	if !d.model.fenced && d.namesMayReorder() {
		// Names go first, since one that survives can take a file's data with it.
		l.decideNames()
	}
	l.decideOrdered()
	l.decideNames()
	for _, f := range l.files {
		l.decideFile(f.steps)
	}
	note := l.note()
	l.apply()
	d.remount()
	return note
}

func (l *loss) listSteps() {
	for i := range l.names {
		s := &step{seq: l.names[i].seq, class: naming, name: &l.names[i]}
		l.named = append(l.named, s)
		if s.name.stored {
			s.verdict = kept
		} else {
			l.all = append(l.all, s)
		}
	}
	for _, ino := range slices.Sorted(maps.Keys(l.dirty)) {
		f := fileSteps{ino: ino}
		for log := l.inodes[ino].log; len(log) > 0; {
			count := 1
			for !l.config.TornWrites && count < len(log) && log[count].seq == log[0].seq {
				count++
			}
			s := &step{seq: log[0].seq, class: log[count-1].class(), changes: log[:count]}
			for i := range s.changes {
				if l.durable(&s.changes[i]) {
					s.verdict = kept
				}
			}
			f.steps, log = append(f.steps, s), log[count:]
		}
		l.files, l.all = append(l.files, f), append(l.all, f.steps...)
	}
	slices.SortStableFunc(l.all, func(a, b *step) int { return cmp.Compare(a.seq, b.seq) })
}

// decideNames settles the open changes to the name space, each on its own but for what it needs.
func (l *loss) decideNames() {
	for _, s := range slices.Backward(l.named) {
		if s.verdict == open {
			s.verdict = l.keepOrDrop()
		}
		if s.verdict != kept {
			continue
		}
		for _, id := range s.name.needs {
			if id >= l.firstName {
				l.named[id-l.firstName].verdict = kept
			}
		}
		if i, ok := slices.BinarySearchFunc(l.files, s.name.flush, func(f fileSteps, ino Ino) int { return cmp.Compare(f.ino, ino) }); ok {
			for _, data := range l.files[i].steps {
				if data.seq < s.seq {
					data.verdict = kept
				}
			}
		}
	}
}

func (l *loss) keepOrDrop() verdict {
	if l.choose.Keep() {
		return kept
	}
	return dropped
}

// decideOrdered settles how far the changes that are ordered across files got.
func (l *loss) decideOrdered() {
	chain := only(l.all, l.model.ordered)
	var optional []*step
	if l.namesMayReorder() {
		// The journal still bounds which names can survive, but it no longer saves them.
		optional = slices.DeleteFunc(only(chain, naming), func(s *step) bool { return s.verdict != open })
	}
	count := l.decidePrefix(chain)
	for _, s := range optional {
		if s.verdict == kept || !l.model.fenced {
			s.verdict = open
		}
	}
	if l.model.fenced && count < len(chain) {
		for _, s := range l.all[slices.Index(l.all, chain[count]):] {
			if s.verdict == open {
				s.verdict = dropped
			}
		}
	}
}

func only(steps []*step, c class) []*step {
	return slices.DeleteFunc(slices.Clone(steps), func(s *step) bool { return s.class&c == 0 })
}

// decidePrefix keeps the start of a chain and drops the rest, within the verdicts that its steps already have. It
// returns how many it kept.
func (l *loss) decidePrefix(chain []*step) int {
	count := 0
	for i, s := range chain {
		if s.verdict == kept {
			count = i + 1
		}
	}
	limit := count
	for limit < len(chain) && chain[limit].verdict == open {
		limit++
	}
	if limit > count {
		count += l.choose.Prefix(limit - count)
	}
	for i, s := range chain {
		if s.verdict = dropped; i < count {
			s.verdict = kept
		}
	}
	return count
}

// decideFile settles the rest of one file's steps.
func (l *loss) decideFile(steps []*step) {
	chain := only(steps, l.model.orderedInFile)
	undecided := slices.DeleteFunc(slices.Clone(chain), func(s *step) bool { return s.verdict != open })
	l.decidePrefix(chain)
	if l.config.TornWrites {
		l.tearAppends(slices.DeleteFunc(undecided, func(s *step) bool { return s.verdict == kept }))
	} else {
		dropDependents(steps)
	}

	// A page is written back whole, so a write that survives brings with it the earlier ones to its pages.
	written := map[int64]bool{}
	for _, s := range slices.Backward(steps) {
		if s.class != metadata && s.verdict == open && s.touches(written) {
			s.verdict = kept
		}
		if s.verdict == open {
			l.decideAlone(s)
		}
		if s.class != metadata && s.verdict == kept {
			s.mark(written)
		}
	}
}

// decideAlone settles a step that nothing orders.
func (l *loss) decideAlone(s *step) {
	if s.class != metadata && l.config.TornWrites && !l.model.atomicPages && l.choose.Tear() {
		s.verdict, s.sectors = dropped, l.tear(s.changes[0].from, s.changes[0].to)
	} else {
		s.verdict = l.keepOrDrop()
	}
	if s.class != appends || !l.model.sizeUnordered {
		return
	}
	if s.verdict == dropped {
		s.sizeOnly = l.choose.Keep()
	} else if l.config.TornWrites && !l.choose.Keep() {
		s.verdict, s.sectors = dropped, allSectors
	}
}

// tear chooses among the sectors of a range within one page.
func (l *loss) tear(from, to int64) sectors {
	var which sectors
	for sector := from / SectorSize; sector*SectorSize < to; sector++ {
		if l.choose.Keep() {
			which |= 1 << (sector % (PageSize / SectorSize))
		}
	}
	return which
}

// tearAppends lets the first dropped appends be partly written, within the last block that the file already had.
func (l *loss) tearAppends(lost []*step) {
	if len(lost) == 0 || lost[0].class != appends || l.model.atomicPages {
		return
	}
	first := &lost[0].changes[0]
	if first.from < first.oldSize && l.choose.Tear() {
		lost[0].sectors = l.tear(first.from, first.oldSize)
	}
	count := 0
	for count < len(lost) && lost[count].class == appends && lost[count].changes[0].index()*PageSize < first.oldSize {
		count++
	}
	if l.model.zeroTail && count > 0 && l.choose.Tear() {
		lost[l.choose.Prefix(count-1)].sizeOnly = true
	}
}

// dropDependents drops each undecided write that shares a page with an earlier, dropped one. A page is written whole,
// so keeping it would bring back part of the dropped write.
func dropDependents(steps []*step) {
	stale := map[int64]bool{}
	for _, s := range steps {
		if s.class == metadata {
			continue
		}
		if s.verdict == open && s.touches(stale) {
			s.verdict = dropped
		}
		if s.verdict == dropped {
			s.mark(stale)
		}
	}
}

func (s *step) touches(pages map[int64]bool) bool {
	return slices.ContainsFunc(s.changes, func(c change) bool { return pages[c.index()] })
}

func (s *step) mark(pages map[int64]bool) {
	for i := range s.changes {
		pages[s.changes[i].index()] = true
	}
}

// apply replays on the stored state whatever survived.
func (l *loss) apply() {
	for _, s := range l.named {
		if s.verdict == kept && !s.name.stored {
			l.bindStored(s.name)
		}
	}
	for _, f := range l.files {
		stored := &l.edit(f.ino).stored
		for _, s := range f.steps {
			for i := range s.changes {
				l.applyChange(stored, s, &s.changes[i])
			}
		}
		stored.clip()
	}
}

func (l *loss) applyChange(stored *state, s *step, c *change) {
	if c.kind != write {
		if s.verdict == kept {
			if c.kind == truncate && c.size <= c.oldSize {
				// It frees what it freed then, even if the appends before it are gone.
				stored.size = math.MaxInt64
			}
			stored.changeMetadata(c)
		}
		return
	}
	if s.verdict == kept {
		stored.writeSectors(c, allSectors)
	} else if s.sectors != 0 {
		stored.writeSectors(c, s.sectors)
	}
	if c.appends() && (s.verdict == kept || s.sizeOnly) {
		stored.size = c.size
	} else if s.verdict == kept && !l.config.TornWrites {
		stored.size = max(stored.size, c.to)
	}
}
