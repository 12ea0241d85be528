package kernel

import (
	"bytes"
	"slices"

	"github.com/seedfall/seedfall/engine/internal/linux"
	"github.com/seedfall/seedfall/engine/plan"
)

// ChannelPath is the device through which package sim and the Antithesis SDK talk to the world, a line at a time.
const ChannelPath = "/dev/seedfall"

const (
	// maxMessageBytes bounds a line.
	maxMessageBytes = 16 << 20
	// messageByteCost is the CPU time for a byte of a line, in nanoseconds: about what the world takes to parse it.
	messageByteCost = 10
)

// Listener is the other end of every channel.
type Listener interface {
	// ReceiveLine is called in the middle of a system call. The line is valid until it returns.
	ReceiveLine(p *Process, line []byte)
	// ReceiveLog is given each line that a machine prints, also in the middle of a call.
	ReceiveLog(h *Host, line string)
}

// Channel is a process's end of ChannelPath. It belongs to the process and not to a descriptor, so that opening the
// device many times holds no more memory.
type Channel struct {
	// unsent is the start of a line that has no newline yet, at most maxMessageBytes long.
	unsent []byte
	// unread is the rest of the world's answer.
	unread string
}

func (c *Channel) clone() Channel { return Channel{slices.Clone(c.unsent), c.unread} }

// Answer sets what the process reads next from its channel.
func (c *Channel) Answer(text string) { c.unread = text }

func (c *Channel) read(b []byte, cost *cpuCost) int64 {
	n := copy(b, c.unread)
	c.unread = c.unread[n:]
	cost.addBytes(n)
	return int64(n)
}

// take adds part of a line. If that ends the line, it returns the whole of it.
func (c *Channel) take(part []byte, ended bool) (line []byte) {
	if len(c.unsent) > 0 || !ended {
		part = append(c.unsent, part...)
	}
	if !ended {
		c.unsent = part
		return nil
	}
	c.unsent = nil
	return part
}

// writeChannel stops after one line, so that the world acts on each before it gets the next.
func writeChannel(p *Process, b []byte) (int64, linux.Errno) {
	part, _, ended := bytes.Cut(b[:min(len(b), maxMessageBytes+1)], []byte{'\n'})
	if len(p.Channel.unsent)+len(part) > maxMessageBytes {
		p.End.giveUp("a message to " + ChannelPath + " is longer than 16 MiB")
		return 0, linux.EINVAL
	}
	n := int64(len(part))
	p.cost.add(plan.Duration(n * messageByteCost))
	if line := p.Channel.take(part, ended); ended {
		p.Host.Env.Listener.ReceiveLine(p, line)
		n++
	}
	return n, 0
}
