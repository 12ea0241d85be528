package compat

import (
	"strings"
	"testing"
)

func TestAmendments(t *testing.T) {
	files := map[string]string{
		"a.go": usesF, "f_cgo.go": "package p\nimport \"C\"\n" + goF, "stub.go": when("wasip1", goF), "z_test.go": "package p\n",
	}
	standIns := declare(t, "q", map[string]string{"standin.go": "package p\n" + goF}).Sources
	for _, tc := range []struct {
		Amendment
		want string
	}{
		{Amendment{}, "a.go stub.go z_test.go"},
		{Amendment{Exclude: []string{"*_cgo.go"}, StandIns: standIns}, "a.go z_test.go standin.go"},
		{Amendment{Exclude: []string{"*"}, StandIns: standIns}, "z_test.go standin.go"},
		{Amendment{Target: "linux/riscv64"}, ""},
		{Amendment{Exclude: []string{"b.go"}}, `p: seedfall_compat: exclude "b.go" matches no file of the package`},
		{Amendment{Exclude: []string{"["}}, `p: seedfall_compat: exclude "[": syntax error in pattern`},
	} {
		pkg := declare(t, "p", files)
		pkg.Amendment = tc.Amendment
		var got string
		if choice, err := Choose(pkg); err != nil {
			got = err.Error()
		} else {
			got = names(choice)
		}
		if got != tc.want {
			t.Errorf("%+v: got %q, want %q", tc.Amendment, got, tc.want)
		}
	}
}

func TestASymbolOfAnotherPlatformIsABlocker(t *testing.T) {
	report := choose(t, declare(t, "p", map[string]string{"a.go": usesF, "f_amd64.go": "package p\n" + goF})).Report
	if !report.Blocked() || !strings.Contains(report.Explain(RulesAdvice), "undefined: f") {
		t.Errorf("got %+v", report)
	}
}

func TestWhatShipsIsBuiltWithCgo(t *testing.T) {
	r := choose(t, declare(t, "p", map[string]string{"c.go": when("cgo", goF), "pure.go": when("!cgo", goF)})).Report
	if omitted, added := strings.Join(r.Omitted, " "), strings.Join(r.Added, " "); omitted != "c.go" || added != "pure.go" {
		t.Errorf("it is without %q and with %q", omitted, added)
	}
}

func TestDiagnose(t *testing.T) {
	fast := choose(t, declare(t, "fast", map[string]string{
		"f_arm64.go": "package p\n" + asmF, "f_arm64.s": asmText, "pure.go": when("!arm64", goF),
	})).Report
	got := Diagnose(Report{Package: "main", Imports: []string{"fmt", "lib", "testmain"}}, []Report{
		fast,
		{Package: "lib", Imports: []string{"fast", "os/exec"}},
		{Package: "testmain", Imports: []string{"os/exec"}},
		{Package: "unused", Imports: []string{"plugin"}, Added: []string{"x.go"}},
	}).Text(RulesAdvice)
	want := `Nothing keeps main from the simulator.

` + hazards["os/exec"] + `
os/exec is imported by:
  main -> lib

These packages have other files than in a build for linux/arm64:
  fast, from its linux/riscv64 files
    without f_arm64.go f_arm64.s
    with pure.go
`
	if got != want {
		t.Errorf("got:\n%s\nwant:\n%s", got, want)
	}
}
