package disk

import (
	"maps"
	"path"
	"slices"
	"strings"
	"testing"

	"github.com/seedfall/seedfall/engine/internal/rng"
	"github.com/seedfall/seedfall/engine/plan"
)

// walker makes random calls, and keeps what POSIX promises of them: the bytes and names that were synced and have
// not been changed since.
type walker struct {
	*Disk
	t      *testing.T
	stream rng.Stream
	// promised has, for each file, the durable bytes, or -1 for one that may be anything.
	promised map[Ino][]int16
	// named has the paths whose every name is durable.
	named map[string]Ino
	calls []string
}

func (w *walker) path() string {
	name := ""
	for range 1 + w.stream.Intn(5)/2 {
		name += "/" + string(rune('a'+w.stream.Intn(3)))
	}
	return name
}

func (w *walker) forgetNames(top string) {
	maps.DeleteFunc(w.named, func(name string, _ Ino) bool { return strings.HasPrefix(name+"/", top+"/") })
}

func (w *walker) forgetBytes(ino Ino, from, to int64) {
	for i := from; i < min(to, int64(len(w.promised[ino]))); i++ {
		w.promised[ino][i] = -1
	}
}

func (w *walker) promise(ino Ino) {
	w.promised[ino] = nil
	for _, b := range []byte(contents(w.Disk, ino)) {
		w.promised[ino] = append(w.promised[ino], int16(b))
	}
}

func (w *walker) call() {
	name, other := w.path(), w.path()
	at, errno := w.Find(Root, name, false)
	to, otherErrno := w.Find(Root, other, false)
	if errno != 0 {
		return
	}
	file := at.Ino != 0 && w.Type(at.Ino) == Regular
	offset, length := w.stream.Between(0, 2*PageSize), w.stream.Between(1, PageSize+100)
	verb := [...]string{"create", "create", "mkdir", "write", "write", "append", "append", "truncate", "punch", "allocate",
		"rename", "exchange", "link", "remove", "fsync", "fsync", "fdatasync"}[w.stream.Intn(17)]
	switch {
	case verb == "create", verb == "mkdir":
		ino, _ := w.Create(at, map[string]Mode{"create": Regular, "mkdir": Directory}[verb], 0, 0)
		delete(w.promised, ino)
	case file && (verb == "write" || verb == "append"):
		if verb == "append" {
			offset = w.Size(at.Ino)
		}
		w.Write(at.Ino, offset, slices.Repeat([]byte{byte(1 + len(w.calls))}, int(length)), 0)
		w.forgetBytes(at.Ino, offset, offset+length)
	case file && verb == "truncate":
		w.Truncate(at.Ino, offset, 0)
		w.forgetBytes(at.Ino, offset, MaxFileSize)
	case file && verb == "punch":
		w.Punch(at.Ino, offset, length, 0)
		w.forgetBytes(at.Ino, offset, offset+length)
	case file && verb == "allocate":
		w.Allocate(at.Ino, offset, length, false, 0)
	case otherErrno == 0 && (verb == "rename" || verb == "exchange"):
		if w.Rename(at, to, map[string]RenameMode{"exchange": Exchange}[verb], 0) != 0 {
			return
		}
		w.forgetNames(name)
		w.forgetNames(other)
	case otherErrno == 0 && file && verb == "link":
		w.Link(to, at.Ino, 0)
	case verb == "remove" && (w.Unlink(at, 0) == 0 || w.Rmdir(at, 0) == 0):
		w.forgetNames(name)
	case at.Ino != 0 && strings.HasSuffix(verb, "sync"):
		w.sync(name, at.Ino, verb == "fdatasync")
	default:
		return
	}
	w.calls = append(w.calls, strings.Join([]string{verb, name, other}, " "))
}

func (w *walker) sync(name string, ino Ino, dataOnly bool) {
	w.EndSync(w.BeginSync(ino, dataOnly), 0)
	if w.Type(ino) == Regular {
		w.promise(ino)
	}
	if w.stream.Bool() {
		w.calls = append(w.calls, "fsync the parents too")
		for dir := name; dir != "/"; {
			dir = path.Dir(dir)
			parent, _ := w.Lookup(Root, dir, false)
			w.EndSync(w.BeginSync(parent, false), 0)
		}
	} else if w.config.StrictDirs || w.Stat(ino).Links > 1 {
		return
	}
	w.named[name] = ino
}

func (w *walker) fail(format string, args ...any) {
	w.t.Helper()
	w.t.Errorf(format, args...)
	w.t.Fatalf("%+v, after:\n%s", w.config, strings.Join(w.calls, "\n"))
}

func (w *walker) checkPromises(after *Disk) {
	for name, want := range w.named {
		if ino, _ := after.Lookup(Root, name, false); ino != want {
			w.fail("%s is inode %d, want %d", name, ino, want)
		}
	}
	for ino, want := range w.promised {
		if after.inodes[ino] == nil || w.inodes[ino] == nil || w.inodes[ino].dead {
			continue
		}
		got := contents(after, ino)
		for i, b := range want {
			if b >= 0 && (i >= len(got) || got[i] != byte(b)) {
				w.fail("byte %d of %s was synced and is lost", i, w.Path(ino))
			}
		}
	}
}

// checkBooks compares a disk's counters with what is on it.
func (w *walker) checkBooks(d *Disk) {
	var blocks, names int64
	links, logged := map[Ino]int{Root: 1}, 0
	for _, n := range d.inodes {
		if n == nil {
			continue
		}
		blocks, logged = blocks+n.live.blocks, logged+len(n.log)
		for i := 0; n.dir != nil && i < len(n.dir.entries); i++ {
			if ino := n.dir.entries[i].Ino; ino != 0 {
				links[ino]++
				names++
			}
		}
	}
	for _, n := range d.inodes {
		if n != nil && (n.links != links[n.ino] || n.dir != nil && n.links > 1) {
			w.fail("%s counts %d links and has %d", d.Path(n.ino), n.links, links[n.ino])
		}
	}
	if blocks != d.liveBlocks || names != d.liveNames || logged != d.logged {
		w.fail("counted %d blocks, %d names and %d changes; there are %d, %d and %d", d.liveBlocks, d.liveNames, d.logged, blocks, names, logged)
	}
}

func TestPowerLossKeepsEveryPromise(t *testing.T) {
	for seed := range uint64(1400) {
		config := Config{plan.MiB, allModels[seed%7], seed/7%2 == 0, seed/14%2 == 0}
		w := &walker{Disk: New(config), t: t, stream: rng.New(seed), promised: map[Ino][]int16{}, named: map[string]Ino{}}
		for round := range 8 {
			for range 25 {
				w.call()
			}
			w.checkBooks(w.Disk)
			before, synced, after := snapshot(w.Disk), w.Clone(), w.Clone()
			synced.EndSync(synced.BeginSyncAll(), 0)
			synced.PowerLoss(&odometer{})
			after.PowerLoss(Random(rng.New(w.stream.Uint64())))
			w.checkBooks(after)
			w.checkPromises(after)
			if !maps.Equal(before, snapshot(synced)) || !maps.Equal(before, snapshot(w.Disk)) {
				w.fail("had %v\nhave %v\nand after a sync and a power loss %v", before, snapshot(w.Disk), snapshot(synced))
			}
			if round%3 == 2 {
				w.Disk, w.calls = after, append(w.calls, "power loss")
				clear(w.promised)
			}
		}
	}
}

func TestUnsyncedChangesAreBounded(t *testing.T) {
	d := New(Config{Capacity: plan.MiB})
	play(t, d, "create /f")
	ino, _ := d.Lookup(Root, "/f", false)
	for i := range 3 * maxBacklog {
		d.Write(ino, 0, []byte{byte(i) | 1}, 0)
		play(t, d, "create /g; unlink /g")
	}
	if d.logged+len(d.names) > maxBacklog+1 || len(d.inodes) > maxBacklog {
		t.Errorf("%d changes, %d changes of name and %d inodes are kept", d.logged, len(d.names), len(d.inodes))
	}
	if d.PowerLoss(&odometer{}); d.Size(ino) != 1 {
		t.Error("old changes were not written back")
	}
}

func TestLostPunchesDoNotOverfillTheDisk(t *testing.T) {
	const size = 1 << 20
	for _, model := range []plan.FSModel{plan.DirReorder, plan.PageIndependent} {
		d := New(Config{Capacity: size, Model: model})
		at, _ := d.Find(Root, "/f", false)
		ino, _ := d.Create(at, Regular, 0, 0)
		d.writeBack(d.seq)
		for i := range int64(1000) {
			if errno := d.Allocate(ino, i*size, size, true, 0); errno != 0 {
				t.Fatal(errno)
			}
			d.Punch(ino, i*size, size, 0)
		}
		for seed := range uint64(20) {
			after := d.Clone()
			if after.PowerLoss(Random(rng.New(seed))); after.liveBlocks > 2*size/PageSize {
				t.Fatalf("%s, seed %d: %d blocks of %d are in use", model, seed, after.liveBlocks, size/PageSize)
			}
		}
	}
}

func TestASplitWriteIsAShorterWrite(t *testing.T) {
	splits := 0
	for seed := range uint64(300) {
		config := Config{plan.MiB, allModels[seed%7], false, seed/7%2 == 0}
		w := &walker{Disk: New(config), t: t, stream: rng.New(seed), promised: map[Ino][]int16{}, named: map[string]Ino{}}
		for range 60 {
			w.call()
		}
		ino, errno := w.Lookup(Root, "/a", false)
		if errno != 0 || w.Type(ino) != Regular {
			continue
		}
		offset := w.stream.Between(0, w.Size(ino)+PageSize)
		data := slices.Repeat([]byte{0xff}, 4*PageSize)
		stop := (offset/PageSize + w.stream.Between(1, 3)) * PageSize
		shorter := w.Clone()
		shorter.Write(ino, offset, data[:stop-offset], 0)
		w.Write(ino, offset, data, 0)
		synced := w.Clone()
		if synced.EndSync(synced.BeginSync(ino, false), 0); synced.SplitWrite(ino, stop) || !w.SplitWrite(ino, stop) {
			w.fail("a write can be split until it is synced, and only until then")
		}
		for range 2 {
			if w.checkBooks(w.Disk); !maps.Equal(snapshot(w.Disk), snapshot(shorter)) || w.Stat(ino) != shorter.Stat(ino) {
				w.fail("a write at %d that is split at %d differs from one that ends there", offset, stop)
			}
			w.PowerLoss(Random(rng.New(seed)))
			if shorter.PowerLoss(Random(rng.New(seed))); w.inodes[ino] == nil {
				break
			}
		}
		splits++
	}
	if splits < 50 {
		t.Errorf("only %d writes were split", splits)
	}
}
