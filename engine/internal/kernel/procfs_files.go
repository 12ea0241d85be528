package kernel

import (
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/seedfall/seedfall/engine/internal/amd64"
	"github.com/seedfall/seedfall/engine/internal/disk"
)

// This file has what is in /proc and /sys: what libraries and servers read when they start, and what ps needs.

// machineFiles do not change.
var machineFiles = map[string]string{
	"/proc/cpuinfo": "processor\t: 0\nvendor_id\t: AuthenticAMD\nmodel name\t: " + amd64.Name + "\ncpu MHz\t\t: 2000.000\ncpu cores\t: 1\n" +
		"flags\t\t: fpu tsc cx8 cmov mmx fxsr sse sse2 lm pni pclmulqdq ssse3 cx16 sse4_1 sse4_2 popcnt aes lahf_lm\n\n",
	"/proc/meminfo": fmt.Sprintf("MemTotal: %d kB\nMemFree: %[2]d kB\nMemAvailable: %[2]d kB\nBuffers: 0 kB\nCached: 0 kB\n"+
		"SwapTotal: 0 kB\nSwapFree: 0 kB\nHugePages_Total: 0\nHugepagesize: 2048 kB\n", ram>>10, ram>>11),
	"/proc/filesystems":                           "\text4\nnodev\tproc\nnodev\tsysfs\nnodev\ttmpfs\n",
	"/proc/loadavg":                               "0.00 0.00 0.00 1/1 1\n",
	"/proc/mounts":                                mounts,
	"/proc/version":                               "Linux version " + kernelRelease + "\n",
	"/proc/sys/fs/nr_open":                        "1048576\n",
	"/proc/sys/kernel/cap_last_cap":               "40\n",
	"/proc/sys/kernel/ngroups_max":                "65536\n",
	"/proc/sys/kernel/osrelease":                  kernelRelease + "\n",
	"/proc/sys/kernel/pid_max":                    "4194304\n",
	"/proc/sys/net/core/somaxconn":                "4096\n",
	"/proc/sys/vm/max_map_count":                  "65530\n",
	"/proc/sys/vm/overcommit_memory":              "1\n",
	"/sys/devices/system/cpu/online":              "0\n",
	"/sys/devices/system/cpu/possible":            "0\n",
	"/sys/devices/system/cpu/present":             "0\n",
	"/sys/devices/system/cpu/cpu0/online":         "1\n",
	"/sys/kernel/mm/transparent_hugepage/enabled": "always madvise [never]\n",
}

const mounts = "/dev/sda / ext4 rw 0 0\nproc /proc proc ro 0 0\nsysfs /sys sysfs ro 0 0\nshm " + sharedMemory + " tmpfs rw 0 0\n"

// changingFiles are the rest of the machine's.
var changingFiles = map[string]func(p *Process) string{
	"/proc/uptime": func(p *Process) string {
		ticks := p.Host.Clock.Monotonic(p.Host.Env.Now) / int64(clockTick)
		return fmt.Sprintf("%d.%02d 0.00\n", ticks/100, ticks%100)
	},
	"/proc/stat": func(p *Process) string {
		up := p.Host.Clock.Monotonic(p.Host.Env.Now)
		return fmt.Sprintf("cpu  0 0 0 %d 0 0 0 0 0 0\ncpu0 0 0 0 %[1]d 0 0 0 0 0 0\nbtime %d\n", up/int64(clockTick), (p.Host.wallTime()-up)/1e9)
	},
	"/proc/sys/kernel/hostname": func(p *Process) string { return p.Host.Name + "\n" },
	"/proc/sys/kernel/random/uuid": func(p *Process) string {
		var b [16]byte
		p.random.Fill(b[:])
		return fmt.Sprintf("%x-%x-%x-%x-%x\n", b[:4], b[4:6], b[6:8], b[8:10], b[10:])
	},
}

// processFiles are in the directory of each process.
var processFiles = map[string]func(p *Process) string{
	"cgroup":        func(*Process) string { return "0::/\n" },
	"cmdline":       func(p *Process) string { return strings.Join(p.args, "\x00") + "\x00" },
	"comm":          func(p *Process) string { return p.command() + "\n" },
	"environ":       func(p *Process) string { return strings.Join(p.environ, "\x00") + "\x00" },
	"maps":          describeMaps,
	"mountinfo":     func(*Process) string { return "1 1 8:0 / / rw - ext4 /dev/sda rw\n" },
	"mounts":        func(*Process) string { return mounts },
	"oom_score_adj": func(*Process) string { return "0\n" },
	"stat": func(p *Process) string {
		f := &p.family
		return fmt.Sprintf("%d (%s) S %d %d %d 0 -1 0 0 0 0 0 %d 0 %d 0 20 0 %d 0 0 %d %d%s\n", p.pid, p.command(), f.parent, f.group, f.session,
			p.CPUTime/clockTick, f.childTime/clockTick, max(len(p.Threads()), 1), int64(p.HeapSize()), int64(p.HeapSize()/disk.PageSize), strings.Repeat(" 0", 28))
	},
	"statm": func(p *Process) string { return fmt.Sprintf("%d %[1]d 0 0 0 0 0\n", int64(p.HeapSize()/disk.PageSize)) },
	"status": func(p *Process) string {
		uid, gid := p.user.uid, p.user.gid
		return fmt.Sprintf("Name:\t%s\nState:\tS (sleeping)\nTgid:\t%d\nPid:\t%[2]d\nPPid:\t%d\nTracerPid:\t0\n", p.command(), p.pid, p.family.parent) +
			fmt.Sprintf("Uid:\t%d\t%d\t%d\t%[2]d\n", uid.real, uid.effective, uid.saved) +
			fmt.Sprintf("Gid:\t%d\t%d\t%d\t%[2]d\n", gid.real, gid.effective, gid.saved) +
			fmt.Sprintf("VmSize:\t%d kB\nVmRSS:\t%[1]d kB\nThreads:\t%d\n", int64(p.HeapSize()>>10), max(len(p.Threads()), 1))
	},
}

func (p *Process) command() string {
	if p.native != nil {
		return p.native.threads[0].name
	}
	return threadName(p.Name())
}

func describeMaps(p *Process) string {
	if p.native == nil {
		return ""
	}
	var b strings.Builder
	for _, r := range p.native.space.regions {
		flags := []byte("---p")
		for i, set := range [...]bool{r.protection&amd64.Read != 0, r.protection&amd64.Write != 0, r.protection&amd64.Execute != 0, r.shared} {
			if set {
				flags[i] = "rwxs"[i]
			}
		}
		fmt.Fprintf(&b, "%08x-%08x %s %08x 00:00 0 %s\n", r.addr, r.end(), flags, r.offset, r.name)
	}
	return b.String()
}

func procText(text string) procNode   { return procNode{mode: disk.Regular | 0o444, text: text} }
func procLink(target string) procNode { return procNode{mode: disk.Symlink | 0o777, text: target} }
func procDirectory(names []string) procNode {
	return procNode{mode: disk.Directory | 0o555, names: names}
}

// describeProc returns what is at a clean path that leads through no link. The target of a link that stays in /proc
// is relative to that.
func describeProc(p *Process, name string) (node procNode, found bool) {
	defer func() { p.cost.addBytes(4096 + 16*len(node.text) + 64*len(node.names)) }()
	if text, ok := machineFiles[name]; ok {
		return procText(text), true
	}
	if describe, ok := changingFiles[name]; ok {
		return procText(describe(p)), true
	}
	first, rest, _ := strings.Cut(strings.TrimPrefix(name, "/proc/"), "/")
	if first == "self" || first == "thread-self" {
		return procLink(strconv.Itoa(p.pid)), true
	}
	if pid, err := strconv.Atoi(first); err == nil && p.Host.process(pid) != nil {
		return describeProcess(p.Host.process(pid), rest)
	}
	var names []string
	for _, path := range slices.AppendSeq(slices.Collect(maps.Keys(machineFiles)), maps.Keys(changingFiles)) {
		if below, ok := strings.CutPrefix(path, name+"/"); ok {
			child, _, _ := strings.Cut(below, "/")
			names = append(names, child)
		}
	}
	if slices.Sort(names); name == "/proc" {
		names = append(names, "self")
		for _, other := range p.Host.Processes {
			names = append(names, strconv.Itoa(other.pid))
		}
	}
	return procDirectory(slices.Compact(names)), len(names) > 0
}

// describeProcess is describeProc for a path from the directory of a process. Each of its threads has the same.
func describeProcess(p *Process, name string) (procNode, bool) {
	var names []string
	first, rest, _ := strings.Cut(name, "/")
	number, below, _ := strings.Cut(rest, "/")
	n, err := strconv.Atoi(number)
	switch describe := processFiles[name]; {
	case describe != nil:
		return procText(describe(p)), true
	case name == "":
		names = append(slices.Sorted(maps.Keys(processFiles)), "cwd", "exe", "fd", "root", "task")
	case name == "exe":
		return procLink(p.executable), true
	case name == "cwd":
		return procLink(p.Host.Disk.Path(p.workDir.ino)), true
	case name == "root":
		return procLink("/"), true
	case name == "fd":
		for fd := range p.fds.size() {
			if _, errno := p.fds.get(fd); errno == 0 {
				names = append(names, strconv.Itoa(fd))
			}
		}
	case name == "task":
		for _, t := range p.Threads() {
			names = append(names, strconv.Itoa(t.id))
		}
	case first == "task" && err == nil && p.native != nil && p.native.thread(n) != nil:
		return describeProcess(p, below)
	case first == "fd" && err == nil && below == "":
		return describeDescriptor(p, n)
	default:
		return procNode{}, false
	}
	return procDirectory(names), true
}

func describeDescriptor(p *Process, fd int) (procNode, bool) {
	d, errno := p.fds.get(fd)
	if errno != 0 {
		return procNode{}, false
	}
	s := d.file.stat(p)
	link := procLink("anon_inode:[file]")
	switch ino, _ := p.paths().inodeAt(fd); {
	case ino != 0 && s.Nlink > 0:
		return procLink(p.Host.Disk.Path(ino)), true
	case ino != 0:
		link.text = "deleted:[" + p.Host.Disk.Path(ino) + "]"
	case disk.Mode(s.Mode).Type() == disk.FIFO:
		link.text = fmt.Sprintf("pipe:[%d]", s.Ino)
	case disk.Mode(s.Mode).Type() == disk.Socket:
		link.text = fmt.Sprintf("socket:[%d]", s.Ino)
	}
	link.open = d
	return link, true
}
