// Package kernel serves Linux's system calls to guests, on top of the simulated disk and network.
//
// A Host is a machine, and lasts for a whole run. It has what Linux shares between processes: the disk, the clocks and
// the file locks. A Process is a set of parts, such as its descriptorTable, its waits and its mappingTable. Each part
// keeps its own invariants, and its methods use only its own state and what they are handed. Work that needs several
// parts at once is done by a helper that lasts for one call: a resolver, a mapper, a pageCopier or a notifier.
//
// A system call is a plain function that puts the parts together. To add one, write
//
//	func sysName(p *Process, a *Args) (int64, linux.Errno)
//
// in the file of its topic, and call register("name", sysName) in that file's init function. A new kind of open file
// implements file (descriptor.go).
//
// A call runs at one instant of virtual time, in order with everything else in the world. It never blocks the process.
// One that takes time or must wait parks only its goroutine, by returning what after, later or retryOn return
// (park.go). A parked goroutine's memory stays where it is, so the call may keep addresses, but never a slice of it.
//
// A native program, from an image, has Threads and an addressSpace besides. native_table.go turns its calls into these,
// and registerNative adds those that a Go guest has no use for, such as futex.
//
// Apart from those, all state here is plain data that Host.Clone can copy. Nothing that a guest passes can be trusted.
package kernel
