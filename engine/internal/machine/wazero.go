package machine

import (
	"context"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strconv"
	"strings"

	"github.com/tetratelabs/wazero"
	"github.com/tetratelabs/wazero/api"
	"github.com/tetratelabs/wazero/experimental"

	"github.com/seedfall/seedfall/engine/internal/memory"
	"github.com/seedfall/seedfall/engine/internal/reshape"
	"github.com/seedfall/seedfall/engine/internal/wasm"
)

// wazeroCode is a guest that wazero has compiled.
type wazeroCode struct {
	cache   wazero.CompilationCache
	runtime wazero.Runtime
	module  wazero.CompiledModule
}

// emptyModule is the smallest module. wazero names its cache entry after this CPU and wazero's version, so a directory
// that has that entry was filled for a host like this one.
var emptyModule = []byte("\x00asm\x01\x00\x00\x00")

func compileInto(dir string, modules ...[]byte) error {
	w, err := openWazero(dir)
	if err != nil {
		return err
	}
	for _, code := range modules {
		err = errors.Join(err, w.compile(code))
	}
	return errors.Join(err, w.Close())
}

// wazeroModule returns the module that wazero runs fastest.
func wazeroModule(guest *wasm.Guest) []byte {
	code, err := reshape.Module(guest)
	if err != nil {
		return guest.Code // It is not all as Go's compiler makes it, and wazero has the last word on whether it is valid.
	}
	return code
}

func wazeroFile(dir string) string { return filepath.Join(dir, "wasm") }

func precompileWazero(guest *wasm.Guest, dir string) error {
	code := wazeroModule(guest)
	if err := compileInto(dir, emptyModule, code); err != nil {
		return err
	}
	return os.WriteFile(wazeroFile(dir), code, 0o644)
}

// filledForThisHost reports whether Precompile filled dir for a host like this one. Asking wazero itself would write there.
func filledForThisHost(dir string) bool {
	scratch, err := os.MkdirTemp("", "seedfall")
	if err != nil {
		return false
	}
	defer func() { _ = os.RemoveAll(scratch) }()
	if compileInto(scratch, emptyModule) != nil {
		return false
	}
	entries, _ := fs.Glob(os.DirFS(scratch), "*/*")
	if len(entries) != 1 {
		return false
	}
	_, err = os.Stat(filepath.Join(dir, entries[0]))
	return err == nil
}

func loadWazero(guest *wasm.Guest, dir string) (_ compiled, precompiled bool, err error) {
	var code []byte
	if precompiled = dir != "" && filledForThisHost(dir); precompiled {
		code, err = os.ReadFile(wazeroFile(dir))
	} else {
		dir, code = "", wazeroModule(guest)
	}
	if err != nil {
		return nil, false, err
	}
	w, err := openWazero(dir)
	if err != nil {
		return nil, false, err
	}
	if err := errors.Join(w.addHost(), w.compile(code)); err != nil {
		return nil, false, errors.Join(err, w.Close())
	}
	return w, precompiled, nil
}

func openWazero(dir string) (*wazeroCode, error) {
	w, config := &wazeroCode{}, wazero.NewRuntimeConfig().WithDebugInfoEnabled(false)
	if dir != "" {
		cache, err := wazero.NewCompilationCacheWithDir(dir)
		if err != nil {
			return nil, err
		}
		w.cache, config = cache, config.WithCompilationCache(cache)
	}
	w.runtime = wazero.NewRuntimeWithConfig(context.Background(), config)
	return w, nil
}

func (w *wazeroCode) compile(code []byte) (err error) {
	ctx := experimental.WithCompilationWorkers(context.Background(), runtime.GOMAXPROCS(0))
	w.module, err = w.runtime.CompileModule(ctx, code)
	return err
}

func (w *wazeroCode) addHost() error {
	const i32, i64 = api.ValueTypeI32, api.ValueTypeI64
	call := api.GoFunc(func(ctx context.Context, stack []uint64) { stack[0] = ctx.(*wazeroCore).hostCall(stack) })
	unused := api.GoFunc(func(_ context.Context, stack []uint64) { stack[0] = 0 })
	host := w.runtime.NewHostModuleBuilder(wasm.HostModule)
	host.NewFunctionBuilder().
		WithGoFunction(call, []api.ValueType{i32, i64, i64, i64, i64, i64, i64, i32}, []api.ValueType{i64}).
		Export(wasm.ImportCall)
	host.NewFunctionBuilder().WithGoFunction(unused, nil, []api.ValueType{i64}).Export(wasm.ImportFuel)
	_, err := host.Instantiate(context.Background())
	return err
}

func (w *wazeroCode) Close() error {
	err := w.runtime.Close(context.Background())
	if w.cache != nil {
		err = errors.Join(err, w.cache.Close(context.Background()))
	}
	return err
}

// wazeroCore is a wazero module. It is the context of its own calls, which is how the host function finds it.
type wazeroCore struct {
	context.Context
	in            *instance
	memory        api.Memory
	start, resume api.Function
	globals       [wasm.Globals]api.MutableGlobal
	// probes is empty unless the guest has them.
	probes []api.MutableGlobal
	// size is how large wazero believes the memory to be.
	size uint64
}

func (w *wazeroCode) instantiate(in *instance) error {
	if err := in.reserve(memory.Options{}); err != nil {
		return err
	}
	c := &wazeroCore{Context: context.Background(), in: in, size: memory.PageSize}
	ctx := experimental.WithMemoryAllocator(c.Context, experimental.MemoryAllocatorFunc(
		func(_, _ uint64) experimental.LinearMemory { return c }))
	module, err := w.runtime.InstantiateModule(ctx, w.module, wazero.NewModuleConfig().WithName("").WithStartFunctions())
	if err != nil {
		return errors.Join(err, in.space.Close())
	}
	c.memory = module.Memory()
	c.start, c.resume = module.ExportedFunction(wasm.ExportStart), module.ExportedFunction(wasm.ExportResume)
	for i := range c.globals {
		global, ok := module.ExportedGlobal(strconv.Itoa(i)).(api.MutableGlobal)
		if !ok {
			return errors.Join(errors.New("the guest's globals are not Go's"), in.space.Close())
		}
		c.globals[i] = global
	}
	for i := range wasm.ProbeGlobals {
		if global, ok := module.ExportedGlobal(strconv.Itoa(wasm.Globals + i)).(api.MutableGlobal); ok {
			c.probes, in.probes = append(c.probes, global), new([wasm.ProbeGlobals]uint64)
		}
	}
	in.core, in.globals = c, new([wasm.Globals]uint64)
	return nil
}

// Reallocate implements experimental.LinearMemory. It ignores the size that wazero asks for, which lets a memory shrink.
func (c *wazeroCore) Reallocate(uint64) []byte { return c.in.space.Buffer()[:c.size] }

// Free implements experimental.LinearMemory.
func (c *wazeroCore) Free() {}

// fit makes accesses trap from where the address space ends.
func (c *wazeroCore) fit() {
	if end := c.in.space.End(); end != c.size {
		c.size = end
		c.memory.Grow(1)
	}
}

// getProbes and setProbes copy the globals of probes from and to the module.
func (c *wazeroCore) getProbes() {
	for i, global := range c.probes {
		c.in.probes[i] = global.Get()
	}
}

func (c *wazeroCore) setProbes() {
	for i, global := range c.probes[:min(len(c.probes), wasm.ProbeLocals)] {
		global.Set(c.in.probes[i])
	}
}

func (c *wazeroCore) hostCall(stack []uint64) (result uint64) {
	c.in.globals[wasm.GlobalFuel] = c.globals[wasm.GlobalFuel].Get()
	if c.probes == nil {
		result = c.in.cpu.hostCall((*[8]uint64)(stack))
	} else {
		c.getProbes()
		result = c.in.cpu.probedHostCall((*[8]uint64)(stack))
		c.setProbes()
	}
	c.globals[wasm.GlobalFuel].Set(c.in.globals[wasm.GlobalFuel])
	c.globals[wasm.GlobalPause].Set(c.in.globals[wasm.GlobalPause])
	c.fit()
	return result
}

func (c *wazeroCore) run(resume bool) (trap string, err error) {
	entry := c.start
	if resume {
		entry = c.resume
	}
	c.fit()
	for i, global := range c.globals {
		global.Set(c.in.globals[i])
	}
	c.setProbes()
	err = entry.CallWithStack(c, nil)
	c.getProbes()
	for i, global := range c.globals {
		c.in.globals[i] = global.Get()
	}
	if err == nil {
		return "", nil
	}
	// Of wazero's stack only the innermost frame is of use: the rest depends on when the process was last suspended.
	if text, ok := strings.CutPrefix(err.Error(), "wasm error: "); ok {
		cause, stack, _ := strings.Cut(text, "\nwasm stack trace:\n\t.")
		function, _, _ := strings.Cut(stack, "(")
		return cause + " in " + function, nil
	}
	if err.Error() == "stack overflow" {
		return err.Error(), nil
	}
	return "", err
}
