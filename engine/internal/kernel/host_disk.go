package kernel

import (
	"maps"
	"slices"
	"strings"
	"sync"

	"github.com/seedfall/seedfall/engine/internal/disk"
	"github.com/seedfall/seedfall/engine/internal/faults"
	"github.com/seedfall/seedfall/engine/plan"
)

const (
	// Programs is the directory that has an empty file for each program, for os.Executable to name.
	Programs = "/usr/bin/"
	// ownProgram is an empty file too, but reads as a link to whichever program asks.
	ownProgram = "/proc/self/exe"
)

// usualBlankDisk is the blankDisk of Epoch. Sharing it makes a new disk cost only what is added.
var usualBlankDisk = sync.OnceValue(func() *disk.Disk { return blankDisk(disk.Time(Epoch)) })

// blankDisk returns what every disk starts as.
func blankDisk(now disk.Time) *disk.Disk {
	d := disk.New(disk.Config{})
	d.Install("/tmp", disk.Directory|0o1777, 0, nil, now)
	d.Install("/root", disk.Directory|0o700, 0, nil, now)
	d.Install("/etc", disk.Directory|0o755, 0, nil, now)
	d.Install(Programs, disk.Directory|0o755, 0, nil, now)
	d.Install(ownProgram, disk.Regular|0o755, 0, nil, now)
	for _, dev := range devices {
		d.Install("/dev/"+dev.name, disk.Device|0o666, dev.number, nil, now)
	}
	return d.Clone()
}

// Files are what a disk starts with, by absolute path, and the time that they are stamped with.
type Files struct {
	Contents map[string][]byte
	Time     disk.Time
}

// NewDisk returns a disk that durably holds /tmp, /dev, /root and files. It shares the contents of
// files, which must never change. A file is left out if its path leads through another, or to a directory or device.
func NewDisk(config *plan.NodeFaults, capacity plan.Size, files Files) *disk.Disk {
	if files.Time != disk.Time(Epoch) {
		return CopyDisk(blankDisk(files.Time), config, capacity, files)
	}
	return CopyDisk(usualBlankDisk(), config, capacity, files)
}

// CopyDisk is like NewDisk, but starts from a disk that no program has used.
func CopyDisk(d *disk.Disk, config *plan.NodeFaults, capacity plan.Size, files Files) *disk.Disk {
	return withFiles(d.CloneAs(diskConfig(config, capacity)), files)
}

func diskConfig(config *plan.NodeFaults, capacity plan.Size) disk.Config {
	return disk.Config{Capacity: capacity, Model: config.FSModel, StrictDirs: config.StrictDirs, TornWrites: config.TornWrites}
}

func withFiles(d *disk.Disk, files Files) *disk.Disk {
	for _, name := range slices.Sorted(maps.Keys(files.Contents)) {
		mode := disk.Regular | 0o644
		if strings.HasPrefix(name, Programs) {
			mode |= 0o111
		}
		d.Install(name, mode, 0, files.Contents[name], files.Time)
	}
	return d
}

// ReplaceDisk gives a machine that has no processes another disk.
func (h *Host) ReplaceDisk(d *disk.Disk) { h.Disk, h.cache, h.drive.busyUntil = d, pageCache{}, 0 }

// LosePower applies the power loss f to the disk, and describes what was lost. Reap all processes first.
func (h *Host) LosePower(f *plan.Fault) string {
	h.releaseZombies()
	h.cache, h.drive.busyUntil = pageCache{}, 0
	h.forgetSegments()
	// The machines of a cluster crash share one fault, so the name gives each its own random draws.
	return h.Disk.PowerLoss(disk.Random(faults.Details(f, "power loss of "+h.Name)))
}
