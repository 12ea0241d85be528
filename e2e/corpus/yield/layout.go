//go:build linux

package main

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
)

// This file turns what Bazel built for a test into launchers of our own, with another config and perhaps another runner.
// Package runner/internal/bazel/action documents the manifest and the actions.

type manifest struct {
	Version int               `json:"version"`
	Mode    string            `json:"mode"`
	Label   string            `json:"label"`
	Plan    string            `json:"plan"`
	Guests  map[string]guest  `json:"guests"`
	Data    map[string]string `json:"data"`
}

type guest struct {
	Wasm  string `json:"wasm"`
	Cache string `json:"cache"`
}

const manifestSuffix = ".seedfall.json"

// build builds each test's replay target, which has its programs but runs no seed.
func build(ctx context.Context, bugs []bug, args []string) error {
	args = append([]string{"build"}, args...)
	for _, b := range bugs {
		args = append(args, "//"+b.test+".replay")
	}
	bazel := exec.CommandContext(ctx, "../../bazelw", args...)
	bazel.Stdout, bazel.Stderr = os.Stderr, os.Stderr
	return bazel.Run()
}

// layOut evaluates a cell's config, and writes the launchers PATH.explore and PATH.replay.
func layOut(path, runner string, b bug, c column) (m manifest, err error) {
	built, err := filepath.Abs(filepath.Join("bazel-bin", strings.Replace(b.test, ":", "/", 1)+".replay"))
	if err != nil {
		return m, err
	}
	if m, err = readManifest(built); err != nil {
		return m, err
	}
	if runner, err = filepath.Abs(cmp.Or(runner, built)); err != nil {
		return m, err
	}
	if runner, err = filepath.EvalSymlinks(runner); err != nil {
		return m, err
	}
	m.Plan = path + ".plan.json"
	config := fmt.Sprintf("local sf = import 'seedfall.libsonnet';\n(%s) + (import %q) + { %s }\n", c.preset, b.world, b.settings)
	if err := errors.Join(os.MkdirAll(filepath.Dir(path), 0o777), os.WriteFile(path+".jsonnet", []byte(config), 0o666)); err != nil {
		return m, err
	}
	if err := evaluate(runner, path+".jsonnet", m); err != nil {
		return m, err
	}
	for _, m.Mode = range []string{"explore", "replay"} {
		launcher := path + "." + m.Mode
		content, err := json.Marshal(m)
		// The paths are absolute, so the list of runfiles is empty.
		if err := errors.Join(err, os.WriteFile(launcher+manifestSuffix, content, 0o666), os.WriteFile(launcher+".runfiles_manifest", nil, 0o666), link(runner, launcher)); err != nil {
			return m, err
		}
	}
	return m, link(runner, path+".runner")
}

func link(target, name string) error {
	return errors.Join(os.RemoveAll(name), os.Symlink(target, name))
}

// readManifest returns the manifest of one of Bazel's launchers, with absolute paths.
func readManifest(launcher string) (m manifest, err error) {
	content, err := os.ReadFile(launcher + manifestSuffix)
	if err != nil {
		return m, fmt.Errorf("it has not been built: %w", err)
	}
	if err := json.Unmarshal(content, &m); err != nil {
		return m, err
	}
	runfiles := launcher + ".runfiles"
	for name, g := range m.Guests {
		m.Guests[name] = guest{filepath.Join(runfiles, g.Wasm), filepath.Join(runfiles, g.Cache)}
	}
	for name, file := range m.Data {
		m.Data[name] = filepath.Join(runfiles, file)
	}
	return m, nil
}

// evaluate writes the manifest's plan. The config may import any other of this module or of e2e.
func evaluate(runner, config string, m manifest) error {
	e2e, err := filepath.Abs("..")
	if err != nil {
		return err
	}
	args := []string{"action", "config", "--config", config, "--out", m.Plan, "--root", filepath.Dir(config), "--root", e2e, "--root", filepath.Join(e2e, "corpus")}
	for name := range m.Guests {
		args = append(args, "--binary", name)
	}
	if err := filepath.WalkDir(e2e, func(path string, _ fs.DirEntry, err error) error {
		if ext := filepath.Ext(path); ext == ".libsonnet" || ext == ".jsonnet" {
			args = append(args, "--lib", path)
		}
		return err
	}); err != nil {
		return err
	}
	if output, err := exec.Command(runner, args...).CombinedOutput(); err != nil {
		return fmt.Errorf("%w\n%s", err, output)
	}
	return nil
}
