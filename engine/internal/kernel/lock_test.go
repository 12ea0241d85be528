package kernel

import (
	"slices"
	"testing"

	"github.com/seedfall/seedfall/engine/internal/linux"
	"github.com/seedfall/seedfall/overlays/abi"
)

func TestLocksHoldBetweenTheProcessesOfAHost(t *testing.T) {
	const get, set, setWait = 5, 6, 7
	r := newFileRig(t)
	request := func() int64 { return r.put(bytesOf(&flockStruct{Kind: writeLock})) }
	r.must("fcntl", r.open("/f"), set, request())
	holder, waiter := r.Processes[0], r.Start(r.space, nil, nil)
	slices.Reverse(r.Processes) // The rig makes the calls of the first.

	fd, asked := r.open("/f"), request()
	if got := r.call("fcntl", fd, set, request()); got != -int64(linux.EAGAIN) {
		t.Errorf("taking another process's lock gives %d", got)
	}
	r.must("fcntl", fd, get, asked)
	if found, _ := load[flockStruct](waiter.Memory, uint64(asked)); int(found.PID) != holder.ID() {
		t.Errorf("the lock is said to belong to %d, not %d", found.PID, holder.ID())
	}
	if r.call("fcntl", fd, setWait, request()) != abi.Parked || waiter.HasEvents() {
		t.Fatal("F_SETLKW did not wait")
	}
	if holder.Reap(); !waiter.HasEvents() {
		t.Error("the holder's death did not wake the waiter")
	}
	r.must("fcntl", fd, setWait, request())
}
