package kernel

// Resume lets a goroutine go on that the executor has parked itself, for abi.CallPause.
func (p *Process) Resume(token uint32) { p.waits.resume(token, 0) }
