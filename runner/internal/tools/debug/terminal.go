package debug

import (
	"bufio"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"

	"golang.org/x/term"

	"github.com/seedfall/seedfall/runner/internal/status"
	"github.com/seedfall/seedfall/runner/internal/text"
	"github.com/seedfall/seedfall/runner/internal/tools/debug/prompt"
)

const promptText = "(seedfall) "

// obey runs a command, and prints its error if it has one.
func obey(p *prompt.Prompt, line string, stderr io.Writer) (failed, exit bool) {
	err := p.Run(line)
	if exit = errors.Is(err, prompt.ErrExit); err != nil && !exit {
		_, _ = fmt.Fprintln(stderr, "error: "+text.Line(err.Error())) // There is nowhere else to say it.
	}
	return err != nil && !exit, exit || p.Err() != nil
}

// script runs some lines, and shows each before its answer. It goes on after one that fails.
func script(p *prompt.Prompt, commands io.Reader, stderr io.Writer) error {
	code, lines := status.Pass, bufio.NewScanner(commands)
	for first := true; lines.Scan(); first = false {
		line := lines.Text()
		if first {
			line = strings.TrimPrefix(line, "\ufeff")
		}
		if line = strings.TrimSpace(line); line == "" {
			continue
		}
		if _, err := fmt.Fprintln(p.Out, promptText+text.Line(line)); err != nil {
			return err
		}
		failed, exit := obey(p, line, stderr)
		if failed {
			code = status.BadInput
		}
		if exit {
			break
		}
	}
	if err := lines.Err(); err != nil {
		return status.Badf("reading commands of up to %d bytes: %w", bufio.MaxScanTokenSize, err)
	} else if p.Err() != nil {
		return p.Err()
	}
	return code.Err()
}

// converse reads commands from a terminal, with editing and history, or else as a script.
func converse(p *prompt.Prompt, stdin io.Reader, stderr io.Writer) error {
	file, ok := stdin.(*os.File)
	if !ok || !term.IsTerminal(int(file.Fd())) {
		return script(p, stdin, stderr)
	}
	terminal := term.NewTerminal(struct {
		io.Reader
		io.Writer
	}{stdin, p.Out}, promptText)
	terminal.AutoCompleteCallback = complete
	for repeat := ""; ; {
		line, err := readLine(terminal, int(file.Fd()))
		if errors.Is(err, io.EOF) {
			_, err = fmt.Fprintln(p.Out)
			return err
		} else if err != nil {
			return err
		}
		if strings.TrimSpace(line) == "" {
			line = repeat
		}
		if repeat = ""; prompt.Repeats(line) {
			repeat = line
		}
		if _, exit := obey(p, line, stderr); exit {
			return p.Err()
		}
	}
}

// readLine leaves the terminal as it was while a command runs, so that Ctrl-C works.
func readLine(terminal *term.Terminal, fd int) (string, error) {
	before, err := term.MakeRaw(fd)
	if err != nil {
		return "", err
	}
	if width, height, err := term.GetSize(fd); err == nil && width > 0 {
		_ = terminal.SetSize(width, height) // ReadLine fails too if this does.
	}
	line, err := terminal.ReadLine()
	return line, errors.Join(err, term.Restore(fd, before))
}

// complete finishes the name of a command at a tab.
func complete(line string, position int, key rune) (string, int, bool) {
	var matches []string
	for _, name := range prompt.Names() {
		if key == '\t' && position == len(line) && strings.HasPrefix(name, line) {
			matches = append(matches, name+" ")
		}
	}
	if len(matches) != 1 {
		return "", 0, false
	}
	return matches[0], len(matches[0]), true
}
