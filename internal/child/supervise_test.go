package child

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"strings"
	"testing"
	"time"
)

// obey is the main function of a Command's child. Its input says what to do.
func obey() {
	if !Attach() {
		os.Exit(9)
	}
	order, _ := io.ReadAll(os.Stdin) // A part of one matches no case.
	for i := range 5000 {
		Watch(fmt.Sprint("quick ", i))()
	}
	switch string(order) {
	case "hang":
		Watch("slow\nrun")
		fmt.Println("hanging")
		for { // Runs that end do not put off the watchdog of one that does not.
			Watch("quick")()
			time.Sleep(time.Millisecond)
		}
	case "hang alone":
		Watch("slow run")
		fmt.Println("hanging")
		time.Sleep(time.Hour)
	case "panic":
		Watch("one")
		Watch("another")
		panic("a bug")
	}
	fmt.Print("done")
	Finished()
	os.Exit(2)
}

func command(order string, watchdog time.Duration, stdout io.Writer) *Command {
	return &Command{Role: "command", Stdin: strings.NewReader(order), Stdout: stdout, Watchdog: watchdog}
}

func TestACommandHasItsChildsOutputAndStatus(t *testing.T) {
	var stdout strings.Builder
	if code, err := command("", time.Hour, &stdout).Run(t.Context()); code != 2 || err != nil || stdout.String() != "done" {
		t.Errorf("got %d, %v and %q", code, err, stdout.String())
	}
}

func TestTheWatchdogNamesTheRunThatItStops(t *testing.T) {
	_, err := command("hang", time.Second, nil).Run(t.Context())
	if !errors.Is(err, ErrWatchdog) || !strings.HasPrefix(err.Error(), "slow run: stopped by the watchdog after 1s") {
		t.Errorf("got %v", err)
	}
}

func TestACrashNamesTheRunsInProgress(t *testing.T) {
	_, err := command("panic", time.Hour, nil).Run(t.Context())
	if want := "one and another: the simulator died, with no verdict: exit status 2"; err == nil || err.Error() != want {
		t.Errorf("got %v, want %s", err, want)
	}
}

type onWrite func()

func (f onWrite) Write(b []byte) (int, error) { f(); return len(b), nil }

func TestCancellingACommandNamesTheRunsInProgress(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	defer cancel()
	_, err := command("hang alone", time.Hour, onWrite(cancel)).Run(ctx)
	if !errors.Is(err, context.Canceled) || !strings.HasPrefix(err.Error(), "slow run: stopped") {
		t.Errorf("got %v", err)
	}
}
