package build

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"go/version"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"

	"github.com/seedfall/seedfall/overlays/compat"
	"github.com/seedfall/seedfall/runner/internal/gocmd/cache"
	"github.com/seedfall/seedfall/runner/internal/status"
)

// The files of a package's entry. A package that is blocked has no archive.
const (
	archiveFile = "package.a"
	reportFile  = "report.json"
	digestFile  = "digest"
	importsFile = "imports.json"
)

// compile builds a unit from the files that are tried first. Only if those do not suit does it build what the others import.
func (b *Builder) compile(ctx context.Context, u *unit) (err error) {
	if u.sources, err = b.sourcesOf(u.Package); err != nil {
		return err
	}
	inputs, err := u.inputs()
	if err != nil {
		return err
	}
	imports, err := b.importsOf(u, inputs)
	if err != nil {
		return err
	}
	for _, optional := range []bool{false, true} {
		paths := imports.First
		if optional {
			paths = slices.Concat(paths, imports.Others)
		}
		if err := b.require(ctx, u, paths, optional); err != nil {
			return err
		}
		last := optional || len(imports.Others) == 0
		if err := b.compileWith(ctx, u, inputs, paths, last); err != nil || last || len(u.report.Rejected) == 0 {
			return err
		}
	}
	return nil
}

func (u *unit) goVersion() string {
	if u.Module == nil {
		return version.Lang(runtime.Version())
	}
	return version.Lang("go" + cmp.Or(u.Module.GoVersion, "1.16")) // as the go command assumes
}

// compiledAs returns the path that its symbols get.
func (u *unit) compiledAs() string {
	if u.Name == "main" && u.ForTest == "" {
		return "main"
	}
	return u.Path()
}

// inputs returns all that decides a unit's archive, but for its imports.
func (u *unit) inputs() ([]string, error) {
	inputs := []string{u.Path(), u.compiledAs(), string(u.part()), u.goVersion()}
	files := slices.Clone(u.sources)
	for _, name := range u.EmbedFiles {
		files = append(files, compat.Source{Path: filepath.Join(u.Dir, name), Name: name})
	}
	for _, file := range files {
		digest, err := cache.Digest(file.Path)
		if err != nil {
			return nil, status.Badf("%w", err)
		}
		inputs = append(inputs, file.Name, digest)
	}
	return inputs, nil
}

func (b *Builder) declared(u *unit) compat.Package {
	return compat.Package{ImportPath: u.Path(), Sources: u.sources, Tags: b.tags(), Part: u.part(), Deps: map[string]compat.Dep{}}
}

func (b *Builder) importsOf(u *unit, inputs []string) (imports compat.Imports, err error) {
	dir, err := b.cache.Entry(b.key("imports", inputs...), func(dir string) error {
		imports, err := compat.ImportsOf(b.declared(u))
		if err != nil {
			return status.Badf("%w", err)
		}
		return writeJSON(filepath.Join(dir, importsFile), imports)
	})
	if err != nil {
		return imports, err
	}
	content, err := os.ReadFile(filepath.Join(dir, importsFile))
	if err == nil {
		err = json.Unmarshal(content, &imports)
	}
	return imports, err
}

func writeJSON[T any](path string, value T) error {
	content, err := json.Marshal(value)
	if err != nil {
		return err
	}
	return os.WriteFile(path, content, 0o666)
}

// compileWith chooses a unit's files, given the deps that it has. Unless this is the last try, it compiles only the first choice.
func (b *Builder) compileWith(ctx context.Context, u *unit, inputs, imports []string, last bool) (err error) {
	pkg := b.declared(u)
	inputs = append(slices.Clip(inputs), fmt.Sprint(last))
	for _, path := range slices.Sorted(maps.Keys(u.deps)) {
		dep := u.deps[path]
		pkg.Deps[path] = compat.Dep{PackagePath: dep.compiledAs(), Export: filepath.Join(dep.dir, archiveFile), Report: dep.report}
		inputs = append(inputs, path, dep.digest)
	}
	key := b.key("package", inputs...)
	if u.dir, err = b.cache.Entry(key, func(dir string) error {
		standard, compiler, err := b.standard(ctx, imports)
		if err != nil {
			return err
		}
		pkg.StdExport = func(path string) string { return standard[path] }
		return b.Work(ctx, u.Path(), func() error {
			choice, err := compat.Choose(pkg)
			if err != nil {
				return status.Badf("%w", err)
			}
			digest := string(key)
			if !choice.Report.Blocked() && (last || len(choice.Report.Rejected) == 0) {
				c := compilation{b, u, pkg, compiler, dir}
				if digest, err = c.run(ctx, choice); err != nil {
					return err
				}
			}
			return errors.Join(writeJSON(filepath.Join(dir, reportFile), choice.Report), os.WriteFile(filepath.Join(dir, digestFile), []byte(digest), 0o666))
		})
	}); err != nil {
		return err
	}
	digest, err := os.ReadFile(filepath.Join(u.dir, digestFile))
	if err != nil {
		return err
	}
	u.report, err = compat.ReadReport(filepath.Join(u.dir, reportFile))
	u.digest = fmt.Sprint(string(digest), u.report.Varies)
	return err
}

// compilation runs the SDK's tools on one package.
type compilation struct {
	*Builder
	unit     *unit
	pkg      compat.Package
	compiler string
	dir      string
}

// run writes the archive, and returns its digest.
func (c *compilation) run(ctx context.Context, choice *compat.Choice) (digest string, err error) {
	chosen, archive := filepath.Join(c.dir, "src"), filepath.Join(c.dir, archiveFile)
	if err := choice.Write(chosen); err != nil {
		return "", err
	}
	entries, err := os.ReadDir(chosen)
	if err != nil {
		return "", err
	}
	files := map[string][]string{}
	for _, entry := range entries {
		files[filepath.Ext(entry.Name())] = append(files[filepath.Ext(entry.Name())], entry.Name())
	}
	if len(files[".go"]) == 0 {
		return "", status.Badf("%s has no Go files for Linux or wasm", c.unit.Path())
	}
	var importcfg []byte
	for _, path := range choice.Report.Imports {
		if dep, ok := c.pkg.Deps[path]; ok {
			importcfg = fmt.Appendf(importcfg, "importmap %s=%s\npackagefile %[2]s=%s\n", path, dep.PackagePath, dep.Export)
		} else if file := c.pkg.StdExport(path); file != "" {
			importcfg = fmt.Appendf(importcfg, "packagefile %s=%s\n", path, file)
		}
	}
	if err := errors.Join(os.WriteFile(filepath.Join(chosen, "importcfg"), importcfg, 0o666),
		writeJSON(filepath.Join(chosen, "embedcfg"), embedsOf(c.unit.Package))); err != nil {
		return "", err
	}

	// The files name their originals in line directives, which are resolved against their own directory.
	common := []string{"-p", c.unit.compiledAs(), "-trimpath", chosen}
	compile := slices.Concat(common, c.CompilerFlags(),
		[]string{"-lang=" + c.unit.goVersion(), "-nolocalimports", "-importcfg=importcfg", "-embedcfg=embedcfg", "-pack", "-o", archive})
	steps := [][]string{slices.Concat([]string{c.compiler}, compile, files[".go"])}
	if assembly := files[".s"]; len(assembly) > 0 {
		asm := slices.Concat([]string{"asm"}, common, []string{"-I", ".", "-I", filepath.Join(c.sdk.GOROOT, "pkg", "include"), "-D", "GOOS_wasip1", "-D", "GOARCH_wasm"})
		if err := os.WriteFile(filepath.Join(chosen, "go_asm.h"), nil, 0o666); err != nil {
			return "", err
		}
		steps = [][]string{
			slices.Concat(asm, []string{"-gensymabis", "-o", "symabis"}, assembly),
			slices.Concat([]string{c.compiler, "-symabis=symabis", "-asmhdr=go_asm.h"}, compile, files[".go"]),
			slices.Concat(asm, []string{"-o", "asm.o"}, assembly),
		}
	}
	for _, step := range steps {
		if _, err := run(c.sdk.tool(ctx, chosen, step[0], step[1:]...)); err != nil {
			return "", fmt.Errorf("%s does not compile:\n%w", c.unit.Path(), err)
		}
	}
	if len(files[".s"]) > 0 {
		err = appendObject(archive, filepath.Join(chosen, "asm.o"))
	}
	if err := errors.Join(err, os.RemoveAll(chosen)); err != nil {
		return "", err
	}
	return cache.Digest(archive)
}

// appendObject adds a file to an archive, as ar does. An SDK has no such tool built.
func appendObject(archive, object string) error {
	content, err := os.ReadFile(archive)
	if err != nil {
		return err
	}
	added, err := os.ReadFile(object)
	if err != nil {
		return err
	}
	content = fmt.Appendf(content, "%-16s%-12d%-6d%-6d%-8o%-10d`\n%s", filepath.Base(object), 0, 0, 0, 0o644, len(added), added)
	return os.WriteFile(archive, append(content, make([]byte, len(added)%2)...), 0o666)
}
