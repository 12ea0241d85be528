package dap

import (
	"fmt"
	"path"

	"github.com/google/go-dap"

	"github.com/seedfall/seedfall/runner/internal/tools/debug/inspect"
	"github.com/seedfall/seedfall/runner/internal/tools/debug/symbols"
)

// thread is a goroutine of a node, or with the goroutine 0 a node that has none to show.
type thread struct {
	node      string
	goroutine uint64
}

// threads gives each an id that lasts for the session.
type threads struct {
	list []thread
	ids  map[thread]int
}

func (t *threads) id(of thread) int {
	if t.ids == nil {
		t.ids = map[thread]int{}
	}
	if t.ids[of] == 0 {
		t.list = append(t.list, of)
		t.ids[of] = len(t.list)
	}
	return t.ids[of]
}

func (t *threads) get(id int) (thread, error) {
	if id < 1 || id > len(t.list) {
		return thread{}, fmt.Errorf("there is no thread %d", id)
	}
	return t.list[id-1], nil
}

// mostThreads bounds those of one node, besides the selected one.
const mostThreads = 1000

func (s *server) listThreads() *dap.ThreadsResponse {
	list := []dap.Thread{}
	selected, _ := s.Goroutine() // With none, none is kept for that reason.
	for _, m := range s.Machines() {
		var goroutines []inspect.Goroutine
		if p, err := s.Process(m.Name); err == nil {
			goroutines = p.Goroutines()
		}
		if len(goroutines) == 0 {
			list = append(list, dap.Thread{Id: s.threads.id(thread{node: m.Name}), Name: m.Name + " (" + m.State + ")"})
		}
		for i, g := range goroutines {
			if i >= mostThreads && (m.Name != s.Node() || g.ID != selected.ID) {
				continue
			}
			name := fmt.Sprintf("%s: goroutine %d", m.Name, g.ID)
			if frames := g.Frames(); len(frames) > 0 {
				name += " " + symbols.ShortName(frames[inspect.FirstOwn(frames)].Function)
			}
			list = append(list, dap.Thread{Id: s.threads.id(thread{m.Name, g.ID}), Name: name + " (" + g.State + ")"})
		}
	}
	return &dap.ThreadsResponse{Body: dap.ThreadsResponseBody{Threads: list}}
}

func (s *server) stackTrace(args *dap.StackTraceArguments) (*dap.StackTraceResponse, error) {
	t, err := s.threads.get(args.ThreadId)
	if err != nil {
		return nil, err
	}
	response := &dap.StackTraceResponse{Body: dap.StackTraceResponseBody{StackFrames: []dap.StackFrame{}}}
	if t.goroutine == 0 {
		return response, nil
	}
	defer s.Select(s.Selection())
	if err := s.SelectGoroutine(t.node, t.goroutine); err != nil {
		return nil, err
	}
	frames, own, _ := s.Stack() // A goroutine may have none.
	response.Body.TotalFrames = len(frames)
	for i, f := range frames {
		if i < args.StartFrame || args.Levels > 0 && i-args.StartFrame >= args.Levels {
			continue
		}
		s.handles.frames = append(s.handles.frames, frameHandle{f, t, i})
		shown := dap.StackFrame{Id: len(s.handles.frames), Name: symbols.ShortName(f.Function)}
		if place := s.Sources.Path(f.File); place != "" {
			shown.Source, shown.Line, shown.Column = &dap.Source{Name: path.Base(f.File), Path: place}, f.Line-1+s.firstLine, 1
			// An editor then opens the first frame that is not played down.
			if i < own && !frames[0].AtProbe() {
				shown.PresentationHint, shown.Source.PresentationHint = "subtle", "deemphasize"
			}
		}
		response.Body.StackFrames = append(response.Body.StackFrames, shown)
	}
	return response, nil
}
