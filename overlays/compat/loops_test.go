package compat

import (
	"strings"
	"testing"
)

func TestOnlyEndlessLoopsAreChanged(t *testing.T) {
	for body, want := range map[string]string{
		"for { n++ }":                      "for {@ n++ }",
		"for {\n}":                         "for {@\n}",
		"for i := 0; ; i++ { continue }":   "for i := 0; ; i++ {@ continue }",
		"for { n++; for {} }":              "for {@ n++; for {@} }",
		"for n < 9 { n++ }":                "",
		"for { if n > 9 { break } }":       "",
		"for { if n > 9 { return } }":      "",
		"for { f() }":                      "",
		"for { n = <-c }":                  "",
		`_ = "for { n++ }" // for { n++ }`: "",
		"for { n++":                        "",
	} {
		file := func(body string) string { return "package p\n\nfunc f() {\n" + body + "\n}\n" }
		if want == "" {
			want = body
		}
		if got := string(keepEndlessLoops([]byte(file(body)))); got != file(strings.ReplaceAll(want, "@", keepLine)) {
			t.Errorf("%s became %s", body, got)
		}
	}
}
