package kernel

import (
	"github.com/seedfall/seedfall/engine/internal/disk"
	"github.com/seedfall/seedfall/engine/internal/linux"
)

// The numbers of devices. On Linux the last three are links into /proc instead.
const (
	devNull    = 1<<8 | 3
	devZero    = 1<<8 | 5
	devFull    = 1<<8 | 7
	devRandom  = 1<<8 | 8
	devURandom = 1<<8 | 9
	devChannel = 10<<8 | 240
	devStdin   = 136<<8 + stdin
	devStdout  = 136<<8 + stdout
	devStderr  = 136<<8 + stderr
)

var devices = [...]struct {
	name   string
	number uint32
}{
	{"null", devNull}, {"zero", devZero}, {"full", devFull}, {"random", devRandom}, {"urandom", devURandom},
	{"stdin", devStdin}, {"stdout", devStdout}, {"stderr", devStderr}, {"seedfall", devChannel},
}

// device is an open device. No fault strikes it, and it takes no time but the CPU's.
type device struct {
	ino    disk.Ino
	number uint32
}

func openDevice(p *Process, ino disk.Ino, flags int) (int64, linux.Errno) {
	number := p.Host.Disk.Stat(ino).Rdev
	if number < devStdin {
		p.Host.Disk.Hold(ino)
		return install(p, device{ino, number}, flags, waitKey{})
	}
	d, errno := p.fds.get(int(number - devStdin))
	if errno != 0 {
		return 0, linux.ENOENT
	}
	if s, ok := d.file.(stream); ok {
		return install(p, s, flags, waitKey{})
	}
	return duplicate(p, d, 0, flags&oCloexec != 0)
}

func (v device) read(p *Process, _ *description, b []byte) (int64, linux.Errno) {
	switch v.number {
	case devNull:
		return 0, 0
	case devChannel:
		n := p.Channel.read(b, &p.cost)
		p.Memory.filled(b[:n])
		return n, 0
	case devZero, devFull:
		clear(b)
	default:
		p.random.Fill(b)
	}
	p.Memory.filled(b)
	p.cost.addBytes(len(b))
	return int64(len(b)), 0
}

func (v device) write(p *Process, _ *description, b []byte) (int64, linux.Errno) {
	switch v.number {
	case devChannel:
		return writeChannel(p, b)
	case devFull:
		return 0, linux.ENOSPC
	}
	return int64(len(b)), 0
}

func (v device) stat(p *Process) stat             { return statOf(p.Host.Disk, v.ino) }
func (v device) close(p *Process, _ *description) { p.Host.Disk.Release(v.ino) }
func (v device) clone() file                      { return v }

func (d *description) isChannel() bool {
	v, ok := d.file.(device)
	return ok && v.number == devChannel
}
