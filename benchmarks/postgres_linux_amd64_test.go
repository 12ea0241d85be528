package benchmarks

import (
	"bytes"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/seedfall/seedfall/engine"
	"github.com/seedfall/seedfall/engine/plan"
	"github.com/seedfall/seedfall/internal/image/builder"
)

// The scripts run in the same root file system on both sides: in the simulator, and natively under chroot.
const (
	initdb = `initdb --username=postgres --auth=trust --no-locale >/dev/null`
	// serving runs a command beside a server, and then stops that as a seed's end does, with no checkpoint.
	serving = `postgres -h 127.0.0.1 -k "" -c shared_buffers=16MB -c jit=off 2>/dev/null & sleep 1; %s >/dev/null; kill -%s $!; wait`
	nobody  = 65534
)

var postgresEnv = map[string]string{"PGDATA": "/data", "PGHOST": "127.0.0.1", "PGPORT": "54329", "PGUSER": "postgres", "TZ": "UTC"}

// postgres returns what times a command beside Debian's PostgreSQL, which has pgbench's tables: natively, and in a world.
func postgres(b *testing.B) (native, simulated func(command string) time.Duration) {
	dir := b.TempDir()
	pack, err := filepath.Abs("../e2e/debian/pack")
	if err != nil {
		b.Fatal(err)
	}
	unpack := exec.Command("bash", "-ec", `bash "$0" layer=postgresql,coreutils,dash; mkdir -p root/{data,dev/shm}; tar -xf layer.tar -C root; touch root/dev/null`, pack)
	unpack.Dir = dir
	if output, err := unpack.CombinedOutput(); err != nil {
		b.Skipf("no layer from apt: %v\n%s", err, output)
	}
	setup := initdb + "; " + fmt.Sprintf(serving, "pgbench --quiet --initialize 2>&1", "INT")

	inRoot := func(script string) {
		run := exec.Command("/bin/sh", "-ec", script)
		run.Dir, run.Env = "/data", []string{"PATH=/usr/local/bin:/usr/bin"}
		for name, value := range postgresEnv {
			run.Env = append(run.Env, name+"="+value)
		}
		run.SysProcAttr = &syscall.SysProcAttr{
			Chroot:      filepath.Join(dir, "root"),
			Cloneflags:  syscall.CLONE_NEWUSER,
			UidMappings: []syscall.SysProcIDMap{{ContainerID: nobody, HostID: os.Getuid(), Size: 1}},
			GidMappings: []syscall.SysProcIDMap{{ContainerID: nobody, HostID: os.Getgid(), Size: 1}},
		}
		if output, err := run.CombinedOutput(); err != nil {
			b.Fatalf("%v\n%s", err, output)
		}
	}
	inRoot(setup + "; cp -a /data /clean")

	spec := builder.Spec{Layers: []string{filepath.Join(dir, "layer.tar")}, Entrypoint: []string{"sh", "-ec"}, Env: postgresEnv, User: "nobody", WorkDir: "/data"}
	m, err := builder.Build(&spec, builder.DefaultLimits)
	if err != nil {
		b.Fatal(err)
	}
	m, result, err := engine.PrepareImage(m, []string{"sh", "-ec", setup}, nil)
	if m == nil {
		b.Fatalf("%v %+v", err, result)
	}
	var stored bytes.Buffer
	if err := m.Encode(&stored); err != nil {
		b.Fatal(err)
	}
	guest, err := engine.LoadGuest(stored.Bytes(), "")
	if err != nil {
		b.Fatal(err)
	}
	b.Cleanup(func() { _ = guest.Close() })

	native = func(command string) time.Duration {
		inRoot("rm -r /data/*; cp -a /clean/. /data") // Each seed starts from the same disk too.
		return cpu(func() { inRoot(fmt.Sprintf(serving, command, "QUIT")) })
	}
	simulated = func(command string) time.Duration {
		p := plan.Default()
		p.Duration, p.Workload.Program = plan.Hour, plan.Program{Binary: "postgres", Args: []string{fmt.Sprintf(serving, command, "QUIT")}}
		return cpu(func() { simulate(b, engine.Setup{Plan: &p, Guests: map[string]*engine.Guest{"postgres": guest}}, 1) })
	}
	return native, simulated
}

func BenchmarkPostgres(b *testing.B) {
	native, simulated := postgres(b)
	compare := func(b *testing.B, measure func(run func(string) time.Duration) time.Duration) {
		var baseline, ours, ratio sample
		for range rounds {
			n, s := measure(native).Seconds()*1e3, measure(simulated).Seconds()*1e3
			baseline, ours, ratio = append(baseline, n), append(ours, s), append(ratio, s/n)
		}
		baseline.report(b, "native-ms")
		ours.report(b, "ms")
		ratio.report(b, "x-native")
	}
	b.Run("boot", func(b *testing.B) {
		compare(b, func(run func(string) time.Duration) time.Duration { return run("psql -c 'select 1'") })
	})
	b.Run("transaction", func(b *testing.B) {
		const clients, each = 4, 250
		compare(b, func(run func(string) time.Duration) time.Duration {
			pgbench := func(count int) time.Duration { return run(fmt.Sprintf("pgbench -n -c %d -t %d", clients, count)) }
			return (pgbench(1+each) - pgbench(1)) / (clients * each)
		})
	})
}
