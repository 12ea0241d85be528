package catalog

import (
	"fmt"
	"strings"
	"testing"
	"unicode/utf8"
)

func TestScan(t *testing.T) {
	sources := []Source{
		{Name: "app/main.go", Content: []byte("\uFEFF" + `package main
import check "` + simPath + `"
func f(variable string) {
	const local = "a local"
	check.Always(true, "plain")
	check.SometimesLessThan[int](1, 2, shared+" sum")
	check.Reachable(local)
	check.Eventually(nil, 1, ` + "`raw`" + `)
	check.Always(true, variable)
	check.Always(true, loop)
	check.Event("no property")
	// check.Always(true, "a comment")
	func(check other) { check.Always(true, "a method") }(nil)
	func(shared string) { check.Always(true, shared) }("")
}`)},
		{Name: "app/names.go", Content: []byte("package main\r\nconst shared, loop = \"a\", loop + loop\r\n")},
		{Name: "app/main_windows.go", Content: []byte(`package main; import "` + simPath + `"; func g() { sim.Reachable("windows") }`)},
		{Name: "app/broken.go", Content: []byte("package")},
		{Name: "dep/dep.go", ThirdParty: true, Content: []byte(`package dep; import . "` + antithesisPath + `"
func f() { Unreachable("linked", nil); Sometimes(true, "dropped", nil) }`)},
	}
	c := Scan(sources, []byte("...linked..."+sdkMark))
	var got strings.Builder
	for _, e := range c.Entries {
		fmt.Fprintf(&got, "{%s %s %s %t}\n", e.Kind, e.Message, e.Where, e.ThirdParty)
	}
	fmt.Fprint(&got, c.Own)
	const want = `{always plain app/main.go:5 false}
{sometimes a sum app/main.go:6 false}
{reachable a local app/main.go:7 false}
{eventually raw app/main.go:8 false}
{unreachable linked dep/dep.go:2 true}
[app/main.go app/main_windows.go]`
	if got.String() != want {
		t.Errorf("got\n%s\nwant\n%s", &got, want)
	}
}

func TestScanSeesThatTheSDKIsOff(t *testing.T) {
	file := func(name, message string, thirdParty bool) Source {
		return Source{name, []byte(`package p; import "` + antithesisPath + `"; func f() { assert.Unreachable("` + message + `", nil) }`), thirdParty}
	}
	own, theirs, windows := file("a/a.go", "own", false), file("b/b.go", "theirs", true), file("c/c_windows.go", "windows", false)
	for _, c := range []struct {
		sources      []Source
		linked, want string
	}{
		{[]Source{own, theirs, windows}, "", "&{true} [{unreachable own a/a.go:1 false true}]"},
		{[]Source{own, theirs}, sdkMark + "own", "&{false} [{unreachable own a/a.go:1 false false}]"},
		{[]Source{theirs}, "", "&{true} []"},
		{[]Source{windows}, "", "<nil> []"},
	} {
		if catalog := Scan(c.sources, []byte(c.linked)); fmt.Sprint(catalog.SDK, catalog.Entries) != c.want {
			t.Errorf("got %v %v, want %s", catalog.SDK, catalog.Entries, c.want)
		}
	}
}

func FuzzScan(f *testing.F) {
	f.Add(`const a, b = "x" + b, "\xff"; func f() { sim.Reachable(a); (sim.Always[int])(true, (b)); sim.Always() }`)
	f.Add(`const (a = a + a; b); func f() { const c, d = "c"; sim.Reachable(a + b + d) }`)
	f.Fuzz(func(t *testing.T, body string) {
		source := `package main; import "` + simPath + `"; ` + body
		for _, e := range Scan([]Source{{Name: "a.go", Content: []byte(source)}}, nil).Entries {
			if e.Kind == "" || !utf8.ValidString(e.Message) || !strings.HasPrefix(e.Where, "a.go:") {
				t.Errorf("got %+v", e)
			}
		}
	})
}
