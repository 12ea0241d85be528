package kernel

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"github.com/seedfall/seedfall/engine/internal/linux"
	"github.com/seedfall/seedfall/engine/trace"
)

const (
	// maxLineBytes is where a line of the log is broken.
	maxLineBytes = 8 << 10
	// maxReportBytes bounds what is kept of the runtime's crash report.
	maxReportBytes = 64 << 10
	// lineCost is the CPU time that a line takes, in nanoseconds.
	lineCost = 200
)

// The streams of a console.
const (
	stdin = iota
	stdout
	stderr
	runtimeErr // standard error as the runtime writes it: println, panics and tracebacks
)

// Console turns what a process prints into lines of the trace.
type Console struct {
	// partial has the unfinished line of each stream, which is shorter than maxLineBytes.
	partial [runtimeErr + 1][]byte
	// reporting is whether the runtime has begun a crash report. What it prints from then on goes to report, and not to
	// the trace.
	reporting bool
	report    []byte
	// SpareReport is how far report may grow beyond maxReportBytes.
	SpareReport int
	// lastLine is the last line that was not blank.
	lastLine string
	// diverted is what the runtime of a child has printed, and is yet to be written to the file that is its standard
	// error. The runtime prints where it cannot wait for its turn.
	diverted []byte
}

func (c *Console) clone() Console {
	d := *c
	for i := range d.partial {
		d.partial[i] = slices.Clone(d.partial[i])
	}
	d.report, d.diverted = slices.Clone(d.report), slices.Clone(d.diverted)
	return d
}

// LastLine returns the last line that the process printed that was not blank.
func (c *Console) LastLine() string { return c.lastLine }

// Report returns what the runtime printed of a panic, a fatal error or a dump. If that was too long, it ends with the
// last goroutine that fits whole, or else with the last line.
func (c *Console) Report() string {
	for _, boundary := range []string{"\n\ngoroutine ", "\n"} {
		if end := bytes.LastIndex(c.report, []byte(boundary)); c.ReportCut() && end > len(c.report)/2 {
			return string(c.report[:end+1])
		}
	}
	return string(c.report)
}

// ReportCut reports whether the runtime printed more than Report returns.
func (c *Console) ReportCut() bool { return len(c.report) >= maxReportBytes+c.SpareReport }

// ExpectReport treats whatever the runtime prints next as a report. Call it before asking for a dump of goroutines.
func (c *Console) ExpectReport() { c.reporting = true }

// print takes at most maxReportBytes bytes at once, so that one call cannot keep the runner busy.
func (c *Console) print(h *Host, cost *cpuCost, s stream, b []byte) int64 {
	b = b[:min(len(b), maxReportBytes)]
	cost.addBytes(len(b))
	h.captured.add(s, b)
	n := len(b)
	for len(b) > 0 {
		if s == runtimeErr && c.reporting {
			c.report = append(c.report, b[:min(len(b), maxReportBytes+c.SpareReport-len(c.report))]...)
			break
		}
		room := maxLineBytes - len(c.partial[s])
		text, rest, ended := bytes.Cut(b[:min(len(b), room)], []byte{'\n'})
		c.partial[s] = append(c.partial[s], text...)
		b = b[min(len(b), room)-len(rest):]
		if ended || len(text) == room {
			c.endLine(h, cost, s)
		}
	}
	return int64(n)
}

func (c *Console) endLine(h *Host, cost *cpuCost, s stream) {
	line, framed := h.Tests.Take(string(c.partial[s]), func(text string) string {
		return cmp.Or(h.RecentUnsupported(), h.Env.MissingFeature(text))
	})
	c.partial[s] = c.partial[s][:0]
	cost.add(lineCost)
	if framed {
		h.refusal = refusal{} // What one test was refused does not explain a failure of the next.
		if line == "" {
			return
		}
	}
	h.RecordLine(trace.TypeLog, line)
	h.Env.Listener.ReceiveLog(h, line)
	if strings.TrimSpace(line) != "" {
		c.lastLine, h.Processes[0].Console.lastLine = line, line // A child's error often explains its parent's exit.
	}
	if s == runtimeErr && (strings.HasPrefix(line, "panic: ") || strings.HasPrefix(line, "fatal error: ")) {
		c.reporting = true
		c.report = append(append(c.report, line...), '\n')
	}
}

func (c *Console) divert(b []byte) int64 {
	c.diverted = append(c.diverted, b[:min(len(b), maxReportBytes-len(c.diverted))]...)
	return int64(len(b))
}

// flushDiverted writes as much as there is room for at once.
func flushDiverted(p *Process) {
	if d, errno := p.fds.getFor(stderr, (*description).writable); errno == 0 && len(p.Console.diverted) > 0 {
		nonblocking := *d
		nonblocking.flags |= oNonblock
		p.caller = noCaller
		_, _ = d.file.write(p, &nonblocking, p.Console.diverted) // The runtime ignores errors too.
	}
	p.Console.diverted = nil
}

// flush ends the lines that a dying process has left unfinished.
func (c *Console) flush(h *Host, cost *cpuCost) {
	for s := range c.partial {
		if len(c.partial[s]) > 0 {
			c.endLine(h, cost, stream(s))
		}
	}
}

// stream is standard input, which is empty, or standard output or error. They look like pipes to a log collector.
type stream int

func (stream) read(*Process, *description, []byte) (int64, linux.Errno) { return 0, 0 }

func (s stream) write(p *Process, _ *description, b []byte) (int64, linux.Errno) {
	return p.Console.print(p.Host, &p.cost, s, b), 0
}

func (s stream) stat(*Process) stat {
	const fifo = 0o010600
	return stat{Ino: uint64(s) + 1, Mode: fifo, Nlink: 1, Blksize: 4096}
}

func (stream) close(*Process, *description) {}
func (s stream) clone() file                { return s }
