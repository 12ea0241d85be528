package engine_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/seedfall/seedfall/engine"
	"github.com/seedfall/seedfall/engine/plan"
	"github.com/seedfall/seedfall/internal/guesttest"
	"github.com/seedfall/seedfall/overlays/compat"
)

func TestARunawayIsBlamedOnALineThatRan(t *testing.T) {
	source, err := os.ReadFile("testdata/spin/main.go")
	if err != nil {
		t.Fatal(err)
	}
	loops := 0
	for i, line := range strings.Split(string(source), "\n") {
		_, name, marked := strings.Cut(line, "// at ")
		if !marked {
			continue
		}
		loops++
		s := newScene(t, "spin "+name)
		s.Limits.Busy = 10 * plan.Millisecond
		if r := s.run(1); r.Verdict != engine.Timeout || !strings.HasSuffix(r.Where, fmt.Sprintf("spin/main.go:%d", i+1)) {
			t.Errorf("%s is at line %d, but got %s at %q", name, i+1, r.Verdict, r.Where)
		}
	}
	if loops == 0 {
		t.Error("no loop is marked")
	}
}

// The rules compile a program from what package compat writes, and that keeps the loop's own line.
func TestARunawayIsBlamedOnItsLoop(t *testing.T) {
	const source = "package main\n\nimport \"os\"\n\nvar n int\n\nfunc main() {\n\tif len(os.Args) == 1 {\n\t\tfor {\n\t\t\tn++\n\t\t}\n\t}\n\tprintln()\n}\n"
	original, dir := filepath.Join(t.TempDir(), "main.go"), t.TempDir()
	if err := errors.Join(os.WriteFile(original, []byte(source), 0o644), os.WriteFile(filepath.Join(dir, "go.mod"), []byte("module app\n"), 0o644)); err != nil {
		t.Fatal(err)
	}
	choice, err := compat.Choose(compat.Package{ImportPath: "app", Sources: []compat.Source{{Path: original, Name: "app/main.go"}}})
	if err == nil {
		err = choice.Write(dir)
	}
	if err != nil {
		t.Fatal(err)
	}
	s := newScene(t, "probe")
	s.guests["probe"], s.Limits.Busy = guesttest.Load(t, dir), 10*plan.Millisecond
	if r := s.run(1); r.Verdict != engine.Timeout || !strings.HasSuffix(r.Where, "app/main.go:9") {
		t.Errorf("got %s at %q, want line 9", r.Verdict, r.Where)
	}
}
