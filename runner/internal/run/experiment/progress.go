package experiment

import (
	"fmt"
	"io"
	"os"
	"strings"
	"sync"
	"time"

	"github.com/seedfall/seedfall/runner/internal/text"
)

// Progress is a bar on the last line of a terminal. A nil Progress shows nothing.
type Progress struct {
	mu           sync.Mutex
	out          io.Writer
	start, drawn time.Time
	// The bar is full after total runs or limit of time, whichever is set.
	total, runs int
	limit       time.Duration
	status      string
}

// NewProgress returns a bar that is full after so many runs or so much time, whichever is not 0. It returns nil unless
// out is a terminal.
func NewProgress(out io.Writer, runs int, limit time.Duration) *Progress {
	file, ok := out.(*os.File)
	if !ok || os.Getenv("TERM") == "dumb" {
		return nil
	}
	if info, err := file.Stat(); err != nil || info.Mode()&os.ModeCharDevice == 0 {
		return nil
	}
	return &Progress{out: out, start: time.Now(), total: runs, limit: limit}
}

func (p *Progress) update(change func()) {
	if p == nil {
		return
	}
	p.mu.Lock()
	defer p.mu.Unlock()
	change()
	const often = 100 * time.Millisecond
	if now := time.Now(); now.Sub(p.drawn) >= often {
		p.drawn = now
		p.write(p.line(now.Sub(p.start)))
	}
}

// Say sets the words beside the bar.
func (p *Progress) Say(format string, args ...any) {
	p.update(func() { p.status = fmt.Sprintf(format, args...) })
}

// Expect says after how many runs the work will be done, if that is sooner than the budget ends it.
func (p *Progress) Expect(runs int) {
	p.update(func() {
		if p.total == 0 || runs < p.total {
			p.total = runs
		}
	})
}

// Step counts a run as done.
func (p *Progress) Step() { p.update(func() { p.runs++ }) }

func (p *Progress) settle(runs int) { p.update(func() { p.runs = runs }) }

// Clear takes the bar away, until there is more progress.
func (p *Progress) Clear() {
	if p != nil {
		p.mu.Lock()
		defer p.mu.Unlock()
		p.write("")
	}
}

func (p *Progress) write(line string) { _, _ = io.WriteString(p.out, "\r\x1b[K"+line) } // A bar can be missed.

func (p *Progress) line(elapsed time.Duration) string {
	const width, longest = 20, 76
	part := 0.0
	if p.total > 0 {
		part = float64(p.runs) / float64(p.total)
	}
	if p.limit > 0 {
		part = max(part, float64(elapsed)/float64(p.limit))
	}
	bar := strings.Repeat("#", int(min(part, 1)*width))
	return text.Clip(fmt.Sprintf("[%-*s] %s, %v  %s", width, bar, text.Count(p.runs, "run"), elapsed.Round(time.Second), text.Line(p.status)), longest)
}
