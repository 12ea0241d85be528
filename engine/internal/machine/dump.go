package machine

import "github.com/seedfall/seedfall/overlays/abi"

// Dump ends a suspended process by making it print its goroutines, as SIGQUIT would, into Process.Console.Report.
func (c *CPU) Dump() error {
	if !c.started || c.Over() {
		return nil
	}
	c.requestDump()
	return c.run()
}

// Census implements Executor.
func (c *CPU) Census() abi.Census { return c.in.shared.Census }

// DumpAll implements Executor.
func (c *CPU) DumpAll() (whole bool, err error) {
	if !c.started || c.Over() {
		return true, nil
	}
	const room, maxUngrouped = 8 << 20, 5000
	c.Process.Console.SpareReport, c.in.shared.MaxUngrouped = room, maxUngrouped
	c.requestDump()
	c.haltAt += 64 * dumpFuel
	err = c.run()
	return c.Process.End.Over() && !c.Process.Console.ReportCut(), err
}

func (c *CPU) requestDump() {
	c.Process.Console.ExpectReport()
	c.haltAt = c.spent() + dumpFuel + dumpFuelPerByte*int64(c.in.space.HeapSize())
	c.in.shared.Interrupt |= abi.InterruptDump
	c.poisonStackGuard()
}
