// Package ptrace runs the threads of Linux programs on the host's CPU, and stops them at every system call.
//
// Each guest thread is a host process that is traced with PTRACE_SYSEMU, so the host serves none of its calls. All descend
// from a zygote: a copy of this program that was stopped before its first instruction and then emptied. It has one page,
// the stub, from which the Tracer makes the few calls that change an address space or clone it. A seccomp filter allows
// no others, and the kernel kills every tracee when its tracer goes.
package ptrace

// Baseline is the kind of CPU of every host that can trap CPUID.
const Baseline = "baseline"
