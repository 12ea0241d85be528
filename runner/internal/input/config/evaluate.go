package config

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/google/go-jsonnet"

	"github.com/seedfall/seedfall/engine/plan"
	"github.com/seedfall/seedfall/runner/internal/input/manifest"
	"github.com/seedfall/seedfall/runner/internal/text"
)

// This file is the work of the child process: from jsonnet to a plan.

func compile(sources Sources, traces io.Writer) ([]byte, error) {
	files := newImporter(sources)
	vm := jsonnet.MakeVM()
	vm.MaxStack = maxDepth
	vm.Importer(files)
	vm.SetTraceOut(traces)
	name := sources.name(sources.Config)
	evaluated, err := evaluate(vm, name, &sources.Hints)
	if err != nil {
		return nil, err
	}
	p, found := decode(evaluated, sources.Binaries, &sources.Hints)
	if len(found) > 0 {
		return nil, errors.New(found.format(newLocator(vm, name, files.imported)))
	}
	return canonical(p)
}

// evaluate returns the value of the file as parseJSON gives it.
func evaluate(vm *jsonnet.VM, name string, hints *manifest.Hints) (any, error) {
	root, _, err := vm.ImportAST("", name)
	var evaluated string
	if err == nil {
		evaluated, err = vm.Evaluate(root)
	}
	if err != nil {
		return nil, explain(err, name)
	}
	if len(evaluated) > int(maxFileSize) {
		return nil, fmt.Errorf("%s: evaluates to more than %v, the limit; give large files as %s", name, maxFileSize, hints.Data)
	}
	value, err := parseJSON(evaluated)
	if err != nil {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	return value, nil
}

// parseJSON keeps numbers as json.Number.
func parseJSON(source string) (value any, err error) {
	decoder := json.NewDecoder(strings.NewReader(source))
	decoder.UseNumber()
	err = decoder.Decode(&value)
	return value, err
}

// explain rewrites an error from jsonnet to start with "file:line: ", like every other error in a config.
func explain(err error, name string) error {
	failure, ok := errors.AsType[jsonnet.RuntimeError](err)
	if !ok {
		// An error of syntax starts with its place. One from a panic in jsonnet goes on with a Go stack.
		message, _, _ := strings.Cut(err.Error(), "\ngoroutine ")
		if !strings.HasPrefix(message, name) {
			message = name + ": " + message
		}
		return errors.New(text.Clip(message, 1000))
	}
	message := text.Clip(failure.Msg, 1000)
	if strings.HasPrefix(message, "max stack frames") || strings.HasPrefix(message, "max manifest depth") {
		message = fmt.Sprintf("more than %d calls or levels deep, the limit; does it recurse for ever?", maxDepth)
	}
	var places []string
	seen := map[string]bool{}
	for i := len(failure.StackTrace) - 1; i >= 0 && len(places) < 6; i-- {
		at := failure.StackTrace[i].Loc
		place := fmt.Sprintf("%s:%d", at.FileName, at.Begin.Line)
		if at.IsSet() && at.FileName != "" && !seen[place] {
			seen[place] = true
			places = append(places, place)
		}
	}
	if len(places) == 0 {
		places = []string{name}
	}
	places[0] += ": " + message
	return errors.New(strings.Join(places, "\n  from "))
}

// canonical writes a plan. Fields come in the order of their structs, and the keys of maps are sorted.
func canonical(p *plan.Plan) ([]byte, error) {
	var b bytes.Buffer
	encoder := text.JSONEncoder(&b)
	encoder.SetIndent("", "  ")
	err := encoder.Encode(p)
	return b.Bytes(), err
}
