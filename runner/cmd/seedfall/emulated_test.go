//go:build linux && long

package main

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"testing"

	"github.com/seedfall/seedfall/internal/guesttest"
	"github.com/seedfall/seedfall/runner/internal/input/manifest"
	"github.com/seedfall/seedfall/runner/internal/status"
)

// underQEMU lets the runner start copies of itself. The handler is registered in a namespace of its own, which needs Linux 6.7.
var underQEMU = []string{"unshare", "--map-root-user", "--mount", "sh", "-ec", `
	mount -t binfmt_misc none /proc/sys/fs/binfmt_misc
	cat /usr/lib/binfmt.d/qemu-aarch64.conf >/proc/sys/fs/binfmt_misc/register
	exec "$@"`, "sh"}

// winePrefix returns a Windows with the one function that Go's runtime needs and Wine 8 lacks.
func winePrefix(t *testing.T) string {
	x := &target{t: t, dir: t.TempDir()}
	x.write("random.c", `#include <windows.h>
		BOOLEAN NTAPI SystemFunction036(PVOID, ULONG);
		__declspec(dllexport) BOOL WINAPI ProcessPrng(PBYTE b, SIZE_T n) { return SystemFunction036(b, n); }`)
	cmd := exec.Command("sh", "-ec", `WINEPREFIX=$PWD/prefix wine wineboot
		x86_64-w64-mingw32-gcc -shared -o prefix/drive_c/windows/system32/bcryptprimitives.dll random.c`)
	cmd.Dir = x.dir
	x.finish(cmd).expect(status.Pass)
	prefix := filepath.Join(x.dir, "prefix")
	t.Cleanup(func() { _ = exec.Command("env", "WINEPREFIX="+prefix, "wineserver", "--wait").Run() })
	return prefix
}

const everyFault = `
local sf = import 'seedfall.libsonnet';
local node = { binary: 'probe', args: ['churn', 'fsync'] };
{
	nodes: { a: node, b: node + { checker: { binary: 'probe', args: ['fsck'] } } },
	workload: { binary: 'probe', args: ['count', 'a,b', '30'] },
	finally: { binary: 'probe', args: ['choices'] },
	faults: sf.faults.standard + { clock_skew: '1s', clock_drift: 0.001, clock_jump_per_sec: 0.5, crash_per_sec: 0.3 },
	swarm: true,
	preempt: { strategy: 'pct' },
}`

// TestEmulatedHosts has the runners of other platforms do each action of a sweep, and compares their results with this
// one's, byte for byte. It needs Debian's qemu-user-static, wine and gcc-mingw-w64-x86-64-win32.
func TestEmulatedHosts(t *testing.T) {
	worlds := [][2]string{{everyFault, "1-12"}}
	for _, command := range []string{"arithmetic", "wild-read", "wild-call", "panic", "spin", "recurse", "allocate"} {
		worlds = append(worlds, [2]string{fmt.Sprintf(
			`{ workload: { binary: 'probe', args: [%q] }, limits: { memory: '64MiB', busy: '200ms' } }`, command), "1"})
	}
	sweep := func(x *target, run func(args ...string), seeds string) string {
		run("action", "config", "--config", "sim.jsonnet", "--binary", "probe", "--out", x.Plan)
		run("action", "seed", "--manifest", "manifest.json", "--seed", seeds, "--out", "results.json")
		defer func() { _ = os.Remove(filepath.Join(x.dir, "results.json")) }()
		return x.read(x.Plan) + x.read("results.json")
	}
	var want []string
	for _, world := range worlds {
		x := newTarget(t, world[0])
		want = append(want, sweep(x, func(args ...string) { x.run(args...).expect(status.Pass) }, world[1]))
	}

	for _, host := range []struct {
		os, arch string
		emulator []string
	}{
		{"linux", "arm64", underQEMU},
		{"windows", "amd64", []string{"env", "WINEDEBUG=-all", "WINEPREFIX=" + winePrefix(t), "wine"}},
	} {
		t.Run(host.os+"-"+host.arch, func(t *testing.T) {
			x := newTarget(t, everyFault)
			runner := filepath.Join(x.dir, "seedfall.exe")
			build := exec.Command("go", "build", "-o", runner, ".")
			build.Env = append(os.Environ(), "CGO_ENABLED=0", "GOOS="+host.os, "GOARCH="+host.arch)
			x.finish(build).expect(status.Pass)
			run := func(args ...string) {
				cmd := exec.Command(host.emulator[0], slices.Concat(host.emulator[1:], []string{runner}, args)...)
				cmd.Dir = x.dir
				x.finish(cmd).expect(status.Pass)
			}

			x.write("linked.wasm", string(guesttest.Link(t, "../../../engine/testdata/probe")))
			x.Guests["probe"] = manifest.Guest{Wasm: "theirs.wasm", Cache: "theirs"}
			run("action", "prepare", "--wasm", "linked.wasm", "--out", "theirs.wasm", "--cache", "theirs")
			for i, world := range worlds {
				x.configure(world[0])
				if got := sweep(x, run, world[1]); got != want[i] {
					t.Errorf("for %s\ngot  %.2000s\nwant %.2000s", world[0], got, want[i])
				}
			}
		})
	}
}
