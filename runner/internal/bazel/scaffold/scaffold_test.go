package scaffold

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/seedfall/seedfall/runner/internal/tools/scaffold"
)

// What find returns goes into templates unescaped, and says where files are written.
func FuzzFind(f *testing.F) {
	f.Add("@@//:kv", `load("@io_bazel_rules_go//go:def.bzl", "go_binary"); go_binary(name = "kv")`)
	f.Add(`//../a:"b`, `'"b'`)
	f.Fuzz(func(t *testing.T, label, build string) {
		root := t.TempDir()
		if err := os.WriteFile(filepath.Join(root, "BUILD"), []byte(build), 0o666); err != nil {
			t.Fatal(err)
		}
		s, err := find(root, label)
		if err == nil && (strings.ContainsAny(s.Label()+s.RulesGo, "\"'\\ \r\n") || !filepath.IsLocal(filepath.Join(s.Package, scaffold.Directory))) {
			t.Errorf("%q gave %+v", label, s)
		}
	})
}
