package kernel

import (
	"cmp"
	"fmt"
	"math"
	"slices"
	"strings"
	"sync"

	"github.com/seedfall/seedfall/engine/internal/amd64"
	"github.com/seedfall/seedfall/engine/internal/disk"
	"github.com/seedfall/seedfall/engine/internal/linux"
	"github.com/seedfall/seedfall/engine/plan"
	"github.com/seedfall/seedfall/internal/image"
)

// Image is the root file system of native programs. Machines on several goroutines may share one.
type Image struct {
	config image.Config
	// disk never changes.
	disk *disk.Disk

	// objects has the files that programs have mapped, by the address of their data.
	mu      sync.Mutex
	objects map[*byte]*memoryObject
}

// sharedMemory is a tmpfs.
const sharedMemory = "/dev/shm"

// MachineFiles are those that each machine has its own of, whatever its image holds.
var MachineFiles = []string{"/etc/hosts", "/etc/hostname", "/etc/resolv.conf"}

// IsMounted reports whether a path is in one of the directories that the kernel fills, in the place of an image.
func IsMounted(path string) bool { return isProcPath(path) || strings.HasPrefix(path+"/", "/dev/") }

var imageTypes = map[image.Type]disk.Mode{image.Regular: disk.Regular, image.Directory: disk.Directory, image.FIFO: disk.FIFO}

// NewImage puts the files of an image on a disk. It shares their data.
func NewImage(m *image.Image) (*Image, error) {
	d := disk.New(disk.Config{Capacity: math.MaxInt64})
	for _, f := range m.Files {
		if IsMounted(f.Path) || slices.Contains(MachineFiles, f.Path) {
			continue
		}
		if errno := installFile(d, &f); errno != 0 {
			return nil, fmt.Errorf("%q cannot be put on a disk: %v", f.Path, errno)
		}
	}
	now := disk.Time(Epoch)
	for _, dev := range devices {
		d.Install("/dev/"+dev.name, disk.Device|0o666, dev.number, nil, now)
	}
	for _, dir := range []string{"/tmp", sharedMemory} {
		d.Install(dir, disk.Directory|0o1777, 0, nil, now)
	}
	for _, dir := range []string{"/proc", "/sys", cmp.Or(m.Config.WorkDir, "/")} {
		d.Install(dir, disk.Directory|0o755, 0, nil, now)
	}
	shm, _ := d.Lookup(disk.Root, sharedMemory, true)
	d.KeepInMemory(shm)
	return &Image{config: m.Config, disk: d.Clone(), objects: map[*byte]*memoryObject{}}, nil
}

func installFile(d *disk.Disk, f *image.File) (errno linux.Errno) {
	const farthest = 9_223_372_035 // seconds that fit a disk.Time
	at := disk.Time(min(max(f.ModTime, -farthest), farthest) * 1e9)
	switch mode, plain := imageTypes[f.Type]; {
	case plain:
		errno = d.Install(f.Path, mode, 0, f.Data, at)
	case f.Type == image.Symlink && f.Target != "":
		errno = d.InstallLink(f.Path, 0, f.Target, at)
	case f.Type == image.HardLink:
		ino, errno := d.Lookup(disk.Root, f.Target, false)
		if errno != 0 {
			return errno
		}
		return d.InstallLink(f.Path, ino, "", at)
	default:
		return linux.EINVAL
	}
	ino, _ := d.Lookup(disk.Root, f.Path, false)
	if errno == 0 && ino != 0 {
		d.InitAttributes(ino, disk.Attributes{Mode: disk.Mode(f.Perm), UID: f.UID, GID: f.GID, Atime: at, Mtime: at, Ctime: at})
	}
	return errno
}

func imageUser(c *image.Config) credentials {
	return credentials{uid: ids{c.UID, c.UID, c.UID}, gid: ids{c.GID, c.GID, c.GID}, groups: c.Groups}
}

// Check says why a command could not start.
func (m *Image) Check(args, environ []string) error {
	cwd, _ := m.disk.Lookup(disk.Root, cmp.Or(m.config.WorkDir, "/"), true)
	if cwd == 0 || m.disk.Type(cwd) != disk.Directory {
		return fmt.Errorf("the working directory %s is not a directory", m.config.WorkDir)
	}
	if _, err := (programFinder{disk: m.disk, cwd: cwd, user: new(imageUser(&m.config))}).search(args, environ); err != nil {
		return err
	}
	return nil
}

// Has reports whether there is anything at a path.
func (m *Image) Has(path string) bool {
	_, errno := m.disk.Lookup(disk.Root, path, false)
	return errno == 0
}

// Content returns that of one of its files, or nil.
func (m *Image) Content(path string) []byte {
	if ino, errno := m.disk.Lookup(disk.Root, path, true); errno == 0 {
		return m.disk.Original(ino)
	}
	return nil
}

// NewDisk is the package's NewDisk for a machine with the Image, which takes none of the capacity.
func (m *Image) NewDisk(config *plan.NodeFaults, capacity plan.Size, files Files) *disk.Disk {
	u := m.disk.Usage()
	used := max(u.Blocks-u.FreeBlocks, u.Files-u.FreeFiles)
	return withFiles(m.disk.CloneAs(diskConfig(config, capacity+plan.Size(used*disk.PageSize))), files)
}

// objectFor returns the object of data that a disk was made with, or nil if that is little enough to copy each time.
func (m *Image) objectFor(platform amd64.Platform, data []byte) *memoryObject {
	if len(data) < disk.PageSize {
		return nil
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	o := m.objects[&data[0]]
	if o == nil {
		o = &memoryObject{pages: platform.NewPages()}
		o.pages.WriteAt(data, 0)
		m.objects[&data[0]] = o
	}
	return o
}

// Close frees the copies of files that programs have mapped. No machine may be using the Image.
func (m *Image) Close() {
	m.mu.Lock()
	defer m.mu.Unlock()
	for _, o := range m.objects {
		o.pages.Free()
	}
	clear(m.objects)
}
