// Starting a child, which the engine does in one call.

package syscall

import (
	"internal/runtime/syscall/linux"
	"runtime"
	"unsafe"
)

// simSpawn keeps the argument of CallSpawn, and all that it points to, off the stack, which may move.
var simSpawn func(...any)

func forkAndExecInChild(argv0 *byte, argv, envv []*byte, chroot, dir *byte, attr *ProcAttr, sys *SysProcAttr, pipe int) (pid int, err Errno) {
	if chroot != nil || sys.Ptrace || sys.Setctty || sys.Foreground || sys.Cloneflags|sys.Unshareflags != 0 ||
		sys.UidMappings != nil || sys.GidMappings != nil || sys.AmbientCaps != nil || sys.UseCgroupFD {
		_, _, err = RawSyscall(SYS_CLONE, 0, 0, 0) // The engine refuses it, and notes that.
		return 0, err
	}
	address := func(p unsafe.Pointer) uint64 { return uint64(uintptr(p)) }
	s := new(linux.Spawn)
	if simSpawn != nil {
		simSpawn(s, argv0, argv, envv, dir, attr.Files, sys.Credential)
	}
	*s = linux.Spawn{
		Path: address(unsafe.Pointer(argv0)), Args: address(unsafe.Pointer(&argv[0])), Environ: address(unsafe.Pointer(&envv[0])),
		Dir: address(unsafe.Pointer(dir)), Files: address(unsafe.Pointer(unsafe.SliceData(attr.Files))), FileCount: uint64(len(attr.Files)),
		Group: int32(sys.Pgid), OrphanSignal: int32(sys.Pdeathsig),
	}
	if sys.Setsid {
		s.Flags |= linux.SpawnSetsid
	}
	if sys.Setpgid {
		s.Flags |= linux.SpawnSetpgid
	}
	if c := sys.Credential; c != nil {
		s.Flags, s.UID, s.GID = s.Flags|linux.SpawnSetuid, c.Uid, c.Gid
		if !c.NoSetGroups {
			s.Flags, s.Groups, s.GroupCount = s.Flags|linux.SpawnSetgroups, address(unsafe.Pointer(unsafe.SliceData(c.Groups))), uint64(len(c.Groups))
		}
	}
	if sys.PidFD != nil {
		*sys.PidFD = -1
	}
	r, _, err := RawSyscall(linux.CallSpawn, uintptr(unsafe.Pointer(s)), 0, 0)
	runtime.KeepAlive([]any{argv0, argv, envv, dir, attr, sys})
	return int(r), err
}
