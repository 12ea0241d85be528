package disk

import (
	"fmt"
	"path"
	"strings"

	"github.com/seedfall/seedfall/engine/plan"
)

// maxNoted is how many files, and how many changes to directories, a note names.
const maxNoted = 2

// note says what the power loss takes away.
func (l *loss) note() string {
	var files, names []string
	moreFiles, moreNames := 0, 0
	for _, f := range l.files {
		what := l.fileNote(f)
		if what != "" && len(files) == maxNoted {
			moreFiles++
		} else if what != "" {
			files = append(files, what)
		}
	}
	for _, s := range l.named {
		if dir := l.inodes[s.name.bindings[0].dir]; dir != nil && dir.inMemory {
			continue
		}
		if s.verdict == dropped && len(names) == maxNoted {
			moreNames++
		} else if s.verdict == dropped {
			names = append(names, "unsynced "+l.describe(s.name)+" undone")
		}
	}
	if moreFiles > 0 {
		files = append(files, "changes to "+plural(moreFiles, "more file")+" dropped")
	}
	if moreNames > 0 {
		names = append(names, plural(moreNames, "more directory change")+" undone")
	}
	for _, n := range l.inodes {
		if n != nil && n.refused && !n.dead && len(files) <= maxNoted {
			files = append(files, "data of a failed fsync of "+l.Path(n.ino)+" forgotten")
		}
	}
	switch {
	case len(files)+len(names) > 0:
		return strings.Join(append(files, names...), "; ")
	case len(l.all) > 0:
		return "every unsynced change survived"
	}
	return "nothing was unsynced"
}

func (l *loss) fileNote(f fileSteps) string {
	var lost, torn, others int
	for steps := f.steps; len(steps) > 0; {
		first, some, all := steps[0], false, true
		for ; len(steps) > 0 && steps[0].seq == first.seq; steps = steps[1:] {
			s := steps[0]
			some, all = some || s.verdict == kept || s.sectors != 0, all && s.verdict == kept
		}
		switch {
		case all:
		case first.class == metadata:
			others++
		case some:
			torn++
		default:
			lost++
		}
	}
	if lost+torn+others == 0 || l.InMemory(f.ino) { // Nobody expects a tmpfs to survive.
		return ""
	}
	var what string
	switch name := l.Path(f.ino); {
	case lost > 0 && torn > 0:
		what = fmt.Sprintf("%s to %s dropped and %d torn", plural(lost, "unsynced write"), name, torn)
	case lost > 0:
		what = fmt.Sprintf("%s to %s dropped", plural(lost, "unsynced write"), name)
	case torn > 0:
		what = fmt.Sprintf("%s to %s torn", plural(torn, "unsynced write"), name)
	default:
		what = fmt.Sprintf("%s to the size or attributes of %s dropped", plural(others, "unsynced change"), name)
	}
	n := l.inodes[f.ino]
	if !n.synced {
		return what + "; never fsynced"
	}
	return fmt.Sprintf("%s; last fsync at %d.%03ds", what, n.syncedAt/plan.Second, n.syncedAt%plan.Second/plan.Millisecond)
}

func (d *Disk) describe(c *nameChange) string {
	name := func(b binding) string { return path.Join(d.Path(b.dir), b.name) }
	switch to, from := c.bindings[0], c.bindings[1]; {
	case from.dir != 0:
		return "rename of " + name(from) + " to " + name(to)
	case to.ino == 0:
		return "removal of " + name(to)
	default:
		return "creation of " + name(to)
	}
}

func plural(count int, noun string) string {
	if count == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", count, noun)
}
