package engine

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/seedfall/seedfall/engine/internal/kernel"
	"github.com/seedfall/seedfall/engine/plan"
	"github.com/seedfall/seedfall/engine/trace"
)

// ended deals with a node whose program is over, because p is: it ends the run, or lets the node go on.
func (s *supervisor) ended(n *node, p *process) {
	end := p.End
	if end.Cause == kernel.PowerLost && !p.executor.Halted().Runaway {
		s.crashOnIO(n)
		return
	}
	census, cause := p.executor.Census(), s.judge.lookAtEnd(n)
	s.reap(n)
	r, event := p.outcome(&s.plan.Limits)
	if event.Type == trace.TypeOutOfMemory {
		r.Explanation = memoryUse(census, r.Stack)
	} else if r.Class == Deadlock {
		r.Explanation = cause
	}
	r.Node = n.Name
	n.Record(event)

	clean := r.Class == Exit && end.Cause == kernel.Exited && end.Code == 0
	if r.Class == Exit && !clean {
		r.Message = lastWords(&s.env.Trace, n.Name, r.Message)
	}
	switch {
	case r.Verdict != Fail, p.role >= roleWorkload && !clean:
		s.judge.finish(r)
	case p.role >= roleWorkload:
		s.progress.clientPassed()
	case (p.state == stopping || end.OOMSize > 0) && r.Class == Exit:
		s.judge.symptoms.exited(n, p, r.Message)
		s.comeBack(n, p.downFor)
	case clean && p.role == roleChecker:
		s.launch(n, roleServer, &n.program)
	case clean && n.config.Restart != plan.RestartAlways:
		s.stayDown(n)
	case clean, n.config.MayExitOnIOError && p.SawIOError, p.lostChild && r.Class == Exit && end.Cause == kernel.Exited,
		p.role == roleServer && r.Class == Exit && slices.Contains(n.config.ExpectedExits, exitCode(end)):
		s.judge.symptoms.exited(n, p, r.Message)
		s.comeBack(n, 0)
	default:
		if p.role == roleChecker {
			r.Message = "checker: " + r.Message
		}
		s.judge.finish(r)
	}
}

// crashOnIO completes the crash_on_io that has just ended a node's process.
func (s *supervisor) crashOnIO(n *node) {
	f := s.env.Faults.Last()
	if f.For == 0 {
		f.For = drawLength(f, n.Config.RestartDelay)
	}
	n.Explain(powerLoss(s.losePower(n, f, f.For)))
}

// exitCode is the status as a shell gives it.
func exitCode(end kernel.End) int {
	if end.Cause == kernel.Signalled {
		return 128 + end.Code
	}
	return end.Code
}

// outcome returns the result that a process's end amounts to if nothing excuses it, and the event for the trace.
func (p *process) outcome(limits *plan.Limits) (Result, trace.Fields) {
	r := Result{Verdict: Fail, Class: Panic, Stack: p.Console.Report()}
	headline, _, _ := strings.Cut(r.Stack, "\n")
	crashed := strings.HasPrefix(headline, "panic: ") || strings.HasPrefix(headline, "fatal error: ")
	switch halt := p.executor.Halted(); {
	case crashed && p.OutOfMemory:
		r.Message = fmt.Sprintf("%s (limits.memory is %s)", headline, limits.Memory)
		return r, trace.Fields{Type: trace.TypeOutOfMemory}
	case crashed && strings.HasSuffix(headline, "all goroutines are asleep - deadlock!"):
		r.Class, r.Message = Deadlock, "all goroutines are asleep"
		return r, trace.Fields{Type: trace.TypeDeadlock}
	case crashed:
		r.Message = headline
	case halt.Runaway:
		r.Verdict, r.Class = Timeout, ""
		r.Message = fmt.Sprintf("computed for %s without waiting (limits.busy)", limits.Busy)
		return r, trace.Fields{Type: trace.TypeRunaway}
	case halt.Trap != "":
		r.Message = "fatal error: " + halt.Trap
	case p.End.Cause == kernel.Unsupported:
		return Result{Verdict: Unsupported, Message: p.End.Detail}, trace.Fields{Type: trace.TypeUnsupported, Details: p.End.Detail}
	case p.End.Cause == kernel.Crashed:
		r.Message = cmp.Or(p.Console.LastLine(), "fatal error")
	case p.End.Cause == kernel.Signalled:
		name := signalName(p.End.Code)
		if p.End.OOMSize > 0 {
			name = "the OOM killer, when it needed " + roundedSize(uint64(p.End.OOMSize))
		}
		return Result{Verdict: Fail, Class: Exit, Message: "killed by " + name}, trace.Fields{Type: trace.TypeKilled, Name: name}
	default:
		message := cmp.Or(p.Console.LastLine(), "exit "+strconv.Itoa(p.End.Code))
		return Result{Verdict: Fail, Class: Exit, Message: message}, trace.Fields{Type: trace.TypeExit, Number: int64(p.End.Code)}
	}
	return r, trace.Fields{Type: trace.TypeCrash}
}

func signalName(signal int) string {
	for name, number := range plan.Signals {
		if number == signal {
			return name
		}
	}
	return "signal " + strconv.Itoa(signal)
}
