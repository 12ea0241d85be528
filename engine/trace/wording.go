package trace

import (
	"fmt"
	"strings"

	"github.com/seedfall/seedfall/engine/plan"
)

// wording is the Kind of a Type, and how its Text is made. Nothing depends on these words, not even a trace's hash.
type wording struct {
	kind Kind
	// text is nil if whoever records the event gives the text.
	text func(f *Fields) string
}

var wordings = map[Type]wording{
	TypeStart:       {Process, command("start")},
	TypeRestart:     {Process, command("restart")},
	TypeChecker:     {Process, command("check")},
	TypeFinally:     {Process, command("finally")},
	TypeExit:        {Process, func(f *Fields) string { return fmt.Sprint("exit ", f.Number) }},
	TypeKilled:      {Process, named("killed by %s")},
	TypeCrash:       {Process, fixed("crash")},
	TypeOutOfMemory: {Process, fixed("out of memory")},
	TypeDeadlock:    {Process, fixed("deadlock")},
	TypeRunaway:     {Process, fixed("runaway")},
	TypeUnsupported: {Process, detailed(fixed("unsupported"))},
	TypeGraceOver:   {Process, func(f *Fields) string { return fmt.Sprintf("still running %v after SIGTERM", plan.Duration(f.Number)) }},
	TypeFork:        {Process, func(f *Fields) string { return fmt.Sprintf("process %s forks %d", f.Details, f.Number) }},
	TypeExec: {Process, func(f *Fields) string {
		return strings.TrimSuffix(fmt.Sprintf("process %d runs %s %s", f.Number, f.Path, f.Details), " ")
	}},
	TypeChildEnd:       {Process, func(f *Fields) string { return fmt.Sprintf("process %d (%s): %s", f.Number, f.Name, f.Details) }},
	TypeTightLoop:      {Process, detailed(fixed("tight loop"))},
	TypeSharedStartEnd: {Process, fixed("the shared start ends")},

	TypeFault:        {Fault, nil},
	TypeOrderedFault: {Fault, nil},
	TypeFaultEnd:     {Fault, nil},

	TypeAction:       {Admin, named("%s")},
	TypeSignal:       {Admin, named("%s")},
	TypeDiskReplaced: {Admin, fixed("disk replaced")},
	TypeFaultsStop:   {Admin, fixed("faults stop")},

	TypeWrite:      {Disk, extent("write %s, %v at %d")},
	TypeSplitWrite: {Disk, extent("the signal stops the write of %[1]s at %[3]d, after %[2]v")},
	TypeStore:      {Disk, extent("store through a mapping of %s, %v from %d on")},
	TypeTruncate:   {Disk, extent("truncate %[1]s to %[2]v")},
	TypeAllocate:   {Disk, extent("allocate %s, %v at %d")},
	TypeZero:       {Disk, extent("zero %s, %v at %d")},
	TypeCreate:     {Disk, paths("create %[1]s")},
	TypeMkdir:      {Disk, paths("mkdir %[1]s")},
	TypeRemove:     {Disk, paths("remove %[1]s")},
	TypeRename:     {Disk, paths("rename %s to %s")},
	TypeExchange:   {Disk, paths("rename %s to %s, and the reverse")},
	TypeLink:       {Disk, paths("link %s as %s")},
	TypeSymlink:    {Disk, paths("symlink %s to %s")},
	TypeChmod:      {Disk, paths("chmod %[1]s")},
	TypeChown:      {Disk, paths("chown %[1]s")},
	TypeSetTimes:   {Disk, paths("set the times of %[1]s")},
	TypeFsync:      {Disk, paths("fsync %[1]s")},
	TypeFdatasync:  {Disk, paths("fdatasync %[1]s")},
	TypeMsync:      {Disk, paths("msync %[1]s")},
	TypeSyncWrite:  {Disk, paths("synchronous write %[1]s")},
	TypeSync:       {Disk, fixed("sync")},
	TypeNoSpace:    {Disk, fixed("no space left on the disk")},

	TypeListen:     {Net, address("listen on %s")},
	TypeConnect:    {Net, connect},
	TypeAccept:     {Net, address("accept from %s")},
	TypeSend:       {Net, func(f *Fields) string { return fmt.Sprintf("send %v to %s", plan.Size(f.Size), f.Address) }},
	TypeShutdown:   {Net, address("finish sending to %s")},
	TypeClose:      {Net, address("close the connection with %s")},
	TypeAbort:      {Net, address("close and reset the connection with %s")},
	TypeReset:      {Net, address("connection with %s reset")},
	TypeRefused:    {Net, address("refused by %s")},
	TypeTimedOut:   {Net, address("connection with %s timed out")},
	TypeBrokenPipe: {Net, address("broken pipe to %s")},

	TypeRequest:    {Request, nil},
	TypeRequestEnd: {Request, nil},

	TypeLog:           {Log, nil},
	TypeHistory:       {History, nil},
	TypeEvent:         {Check, detailed(named("%s"))},
	TypeHeld:          {Check, detailed(func(f *Fields) string { return fmt.Sprintf("%s %q held", f.Property, f.Name) })},
	TypeViolation:     {Check, detailed(named("%s"))},
	TypeKnob:          {Check, func(f *Fields) string { return fmt.Sprintf("knob %q is option %d", f.Name, f.Number) }},
	TypeRace:          {Check, named("data race at %s")},
	TypeSetupComplete: {Check, fixed("setup complete")},
}

// Kind returns the family that a Type belongs to, or "" if it is unknown.
func (t Type) Kind() Kind { return wordings[t].kind }

func fixed(text string) func(*Fields) string { return func(*Fields) string { return text } }

func named(format string) func(*Fields) string {
	return func(f *Fields) string { return fmt.Sprintf(format, f.Name) }
}

func address(format string) func(*Fields) string {
	return func(f *Fields) string { return fmt.Sprintf(format, f.Address) }
}

func paths(format string) func(*Fields) string {
	return func(f *Fields) string { return fmt.Sprintf(format, f.Path, f.NewPath) }
}

func extent(format string) func(*Fields) string {
	return func(f *Fields) string { return fmt.Sprintf(format, f.Path, plan.Size(f.Size), f.Offset) }
}

func detailed(text func(*Fields) string) func(*Fields) string {
	return func(f *Fields) string { return joined(text(f), ": ", f.Details) }
}

func command(verb string) func(*Fields) string {
	return func(f *Fields) string { return joined(verb+" "+f.Name, " ", f.Details) }
}

func joined(text, separator, rest string) string {
	if rest == "" {
		return text
	}
	return text + separator + rest
}

func connect(f *Fields) string {
	if f.Number == 0 {
		return "connect to " + f.Address
	}
	return fmt.Sprintf("connect to %s from port %d", f.Address, f.Number)
}
