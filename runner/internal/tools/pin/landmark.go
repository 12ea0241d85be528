package pin

import (
	"regexp"
	"strings"

	"github.com/seedfall/seedfall/engine/trace"
	"github.com/seedfall/seedfall/runner/internal/run/story"
)

// landmarkNames has the events that can be landmarks, and what a pin calls them. They are part of the format of a pin, so
// they must stay as they are however the trace is worded. $1 is the event's path or address, and $2 its new path.
//
// A name has no size or offset, since those change with any buffer. A line of a log is no landmark at all.
var landmarkNames = map[trace.Type]string{
	trace.TypeStart:          "start",
	trace.TypeRestart:        "restart",
	trace.TypeChecker:        "check",
	trace.TypeFinally:        "finally",
	trace.TypeExit:           "exit",
	trace.TypeKilled:         "killed",
	trace.TypeCrash:          "crash",
	trace.TypeOutOfMemory:    "out",
	trace.TypeDeadlock:       "deadlock",
	trace.TypeRunaway:        "runaway",
	trace.TypeUnsupported:    "unsupported:",
	trace.TypeGraceOver:      "still",
	trace.TypeSharedStartEnd: "the",
	trace.TypeFork:           "fork",
	trace.TypeExec:           "exec $1",
	trace.TypeChildEnd:       "end of a child",

	trace.TypeWrite:     "write $1",
	trace.TypeStore:     "store through a mapping of $1",
	trace.TypeTruncate:  "truncate $1",
	trace.TypeAllocate:  "allocate $1",
	trace.TypeZero:      "zero $1",
	trace.TypeCreate:    "create $1",
	trace.TypeMkdir:     "mkdir $1",
	trace.TypeRemove:    "remove $1",
	trace.TypeRename:    "rename $1 to $2",
	trace.TypeExchange:  "rename $1 to $2, and the reverse",
	trace.TypeLink:      "link $1 as $2",
	trace.TypeSymlink:   "symlink $1 to $2",
	trace.TypeChmod:     "chmod $1",
	trace.TypeChown:     "chown $1",
	trace.TypeSetTimes:  "set the times of $1",
	trace.TypeFsync:     "fsync $1",
	trace.TypeFdatasync: "fsync $1",
	trace.TypeMsync:     "msync $1",
	trace.TypeSyncWrite: "synchronous write $1",
	trace.TypeSync:      "sync",
	trace.TypeNoSpace:   "no space left on the disk",

	trace.TypeListen:     "listen on $1",
	trace.TypeConnect:    "connect to $1",
	trace.TypeAccept:     "accept from $1",
	trace.TypeSend:       "send to $1",
	trace.TypeShutdown:   "finish sending to $1",
	trace.TypeClose:      "close the connection with $1",
	trace.TypeAbort:      "close and reset the connection with $1",
	trace.TypeReset:      "connection with $1 reset",
	trace.TypeRefused:    "refused by $1",
	trace.TypeTimedOut:   "connection with $1 timed out",
	trace.TypeBrokenPipe: "broken pipe to $1",
}

// numbers matches counters, ports and ids, and the random parts of temporary names.
var numbers = regexp.MustCompile(`\b[[:xdigit:]]{8,}\b|\d+`)

// sending opens the name of the start of a request.
const sending = "request to "

// landmarkOfEvent is landmarkOf, and also knows requests and a program's own events.
func landmarkOfEvent(e *trace.Event) string {
	x, what := &e.Exchange, "no answer from "
	switch {
	case e.Type == trace.TypeEvent:
		return strings.ToValidUTF8(numbers.ReplaceAllString("event "+e.Name, "*"), "?")
	case e.Kind != trace.Request:
		return landmarkOf(&e.Fields)
	case e.Type == trace.TypeRequest:
		what = sending
	case x.Outcome == trace.Pending:
		return ""
	case x.Outcome == trace.AnswerLost:
		what = lostAnswer
	case x.Outcome == trace.Answered && x.Error:
		what = "error from "
	case x.Outcome == trace.Answered:
		what = "answer from "
	}
	return requestName(what, x)
}

func requestName(what string, x *trace.Exchange) string {
	return what + numbers.ReplaceAllString(x.To, "*") + ": " + story.Shape(x)
}

// landmarkOf returns what an event is called in a Landmark, or "" if it cannot be one.
func landmarkOf(e *trace.Fields) string {
	name := landmarkNames[e.Type]
	if e.Type == trace.TypeConnect && e.Number != 0 {
		name += " from port *"
	}
	if before, after, found := strings.Cut(name, "$1"); found {
		name = before + e.Path + e.Address + strings.Replace(after, "$2", e.NewPath, 1)
		name = strings.ToValidUTF8(numbers.ReplaceAllString(name, "*"), "?")
	}
	return name
}
