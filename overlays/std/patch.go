package std

import (
	"bytes"
	"go/scanner"
	"go/token"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/seedfall/seedfall/overlays/abi"
)

// dropped are the runtime's files that ours replace.
var dropped = []string{"runtime/os_wasip1.go", "runtime/netpoll_wasip1.go", "runtime/preempt_wasm.s", "runtime/race.go"}

// overridden are the functions that we define again, by file. The SDK's own remain, as stock_NAME.
var overridden = map[string][]string{
	"runtime/lock_wasip1.go": {"beforeIdle", "notetsleepg", "notewakeup"},
	"runtime/mem_wasm.go":    {"sbrk"},
	"runtime/os_wasm.go":     {"osinit", "sigdisable", "sigenable", "sigignore"},
	"runtime/preempt.go":     {"asyncPreempt"},
	"runtime/proc.go":        {"findRunnable", "gopreempt_m", "gosched_m", "runqget", "runqput", "wakep"},
	"runtime/traceback.go":   {"tracebackothers"},
	"syscall/exec_linux.go":  {"forkAndExecInChild"},
}

// edit replaces every match of old in a file, and fails if there is none. new has as many lines as old, so that the
// line numbers in tracebacks stay those of the SDK.
type edit struct{ file, old, new string }

var edits = []edit{
	{"runtime/os_wasm.go", "const _NSIG = 0", "const _NSIG = 65"},
	{"runtime/runtime.go", "return int(physPageSize)", "return 4096"},
	{"runtime/runtime2.go", "\n\tparentGoid ", "\n\tsimDemotion simDemotion; parentGoid "},
	{"runtime/preempt.go", "FuncPCABI0(asyncPreempt)", "FuncPCABIInternal(asyncPreempt)"},
	{"runtime/stack.go", "stackPreempt = uintptrMask & -1314", "stackPreempt = " + strconv.Itoa(abi.StackPreempt)},
	// This changes nothing. It checks the layout that abi.RandomSize stands for.
	{"internal/chacha8rand/chacha8.go", "struct {\n\tbuf  [32]uint64\n\tseed [4]uint64\n", "struct {\n\tbuf  [32]uint64\n\tseed [4]uint64\n"},

	// With the race detector, shadow memory lies between the heap's arenas, which may then be anywhere. They are made
	// larger, since an object cannot span two.
	{"runtime/malloc.go", "\tif size == 0 {\n\t\tif raceenabled {\n", "\tif size == 0 {\n\t\tif false {\n"},
	{"runtime/malloc.go", "\tn = alignUp(n, heapArenaBytes)\n", "\tn = alignUp(n, heapArenaBytes); if raceenabled { n = max(n, 2<<20) }\n"},

	// A system call that waits parks its goroutine, so there is no thread to hand over.
	{"syscall/syscall_linux.go", "\truntime_entersyscall()\n", "\n"},
	{"syscall/syscall_linux.go", "\truntime_exitsyscall()\n", "\n"},
	// These two are assembly on Linux.
	{
		"syscall/syscall_linux.go",
		"\nfunc rawSyscallNoError(trap, a1, a2, a3 uintptr) (r1, r2 uintptr)\n",
		"//go:nosplit\nfunc rawSyscallNoError(trap, a1, a2, a3 uintptr) (r1, r2 uintptr) { r1, r2, _ = RawSyscall(trap, a1, a2, a3); return }\n",
	},
	{
		"syscall/syscall_linux.go",
		"\nfunc rawVforkSyscall(trap, a1, a2, a3 uintptr) (r1 uintptr, err Errno)\n\n",
		"\n//go:nosplit\nfunc rawVforkSyscall(trap, a1, a2, a3 uintptr) (r1 uintptr, err Errno) { r1, _, err = RawSyscall(trap, a1, a2, a3); return }\n",
	},
}

// assumed has, by file, the declarations that the engine's intrinsics depend on. An SDK that lacks one is refused,
// since the host would misread the guest's arguments.
var assumed = map[string][]string{
	"crypto/md5/md5.go":           {"type digest struct {\n\ts   [4]uint32\n"},
	"crypto/md5/md5block.go":      {"func blockGeneric(dig *digest, p []byte) {"},
	"crypto/sha1/sha1.go":         {"type digest struct {\n\th   [5]uint32\n"},
	"crypto/sha1/sha1block.go":    {"func blockGeneric(dig *digest, p []byte) {"},
	"hash/crc32/crc32_generic.go": {"func slicingUpdate(crc uint32, tab *slicing8Table, p []byte) uint32 {"},
	"math/big/arith.go":           {"func addMulVVWW_g(z, x, y []Word, m, a Word) (c Word) {"},
	"math/big/nat.go":             {"func (z nat) expNNMontgomery(stk *stack, x, y, m nat) nat {"},
	"crypto/tls/common.go":        {"func (c *Config) writeKeyLog(label string, clientRandom, secret []byte) error {"},
	"crypto/ecdh/x25519.go":       {"func x25519ScalarMult(dst, scalar, point []byte) {"},

	"crypto/internal/fips140/bigmod/nat.go": {
		"\tlimbs []uint\n}", "\tnat *Nat\n\n\t// If m is even", "func (out *Nat) Exp(x *Nat, e []byte, m *Modulus) *Nat {",
	},
	"crypto/internal/fips140/nistec/p256.go": {
		"// The point is represented in projective coordinates (X:Y:Z), where x = X/Z", "\tx, y, z fiat.P256Element\n}",
		"func (p *P256Point) ScalarMult(q *P256Point, scalar []byte) (*P256Point, error) {",
		"func (p *P256Point) ScalarBaseMult(scalar []byte) (*P256Point, error) {",
	},
	"crypto/internal/fips140/sha256/sha256.go":      {"type Digest struct {\n\th     [8]uint32\n"},
	"crypto/internal/fips140/sha256/sha256block.go": {"func blockGeneric(dig *Digest, p []byte) {"},
	"crypto/internal/fips140/sha512/sha512.go":      {"type Digest struct {\n\th    [8]uint64\n"},
	"crypto/internal/fips140/sha512/sha512block.go": {"func blockGeneric(dig *Digest, p []byte) {"},
	"crypto/internal/fips140/aes/aes.go":            {"type blockExpanded struct {\n\trounds int\n", "\tenc [60]uint32\n\tdec [60]uint32\n}"},
	"crypto/internal/fips140/aes/gcm/gcm.go":        {"type GCM struct {\n\tcipher    aes.Block\n\tnonceSize int\n\ttagSize   int\n"},
	"crypto/internal/fips140/aes/gcm/gcm_generic.go": {
		"func sealGeneric(out []byte, g *GCM, nonce, plaintext, additionalData []byte) {",
		"func openGeneric(out []byte, g *GCM, nonce, ciphertext, additionalData []byte) error {",
	},
}

func (t *tree) patch() error {
	t.enableLeakProfile()
	all := slices.Concat(edits, waitEdits)
	for file, functions := range overridden {
		for _, name := range functions {
			all = append(all, edit{file, "\nfunc " + name + "(", "\nfunc stock_" + name + "("})
		}
	}
	for _, file := range slices.Sorted(maps.Keys(assumed)) {
		for _, text := range assumed[file] {
			all = append(all, edit{file, text, text})
		}
	}
	var missing []string
	for _, e := range all {
		text, err := t.read(e.file)
		if err != nil {
			return err
		}
		if !bytes.Contains(text, []byte(e.old)) {
			missing = append(missing, "src/"+e.file+" lacks "+strconv.Quote(strings.TrimSpace(e.old)))
		}
		if e.new != e.old {
			t.changed[e.file] = bytes.ReplaceAll(text, []byte(e.old), []byte(e.new))
		}
	}
	if len(missing) > 0 {
		slices.Sort(missing)
		return unknownSDK("%s", strings.Join(missing, "; "))
	}
	for _, name := range dropped {
		if _, err := t.read(name); err != nil {
			return err
		}
		t.changed[name] = nil
	}
	return nil
}

// hideGOOS renames the runtime's own uses of GOOS, so that it can be "linux" for everyone else.
func (t *tree) hideGOOS() error {
	names, err := t.sources("runtime")
	if err != nil {
		return err
	}
	for _, name := range names {
		if slices.Contains(dropped, name) || !strings.HasSuffix(name, ".go") || strings.HasSuffix(name, "_test.go") {
			continue
		}
		text, err := t.read(name)
		if err != nil {
			return err
		}
		if renamed := prefixIdentifier(text, "GOOS", "stock_"); len(renamed) != len(text) {
			t.changed[name] = renamed
		}
	}
	return nil
}

// prefixIdentifier puts prefix before each use of name that is not a selector.
func prefixIdentifier(text []byte, name, prefix string) []byte {
	file := token.NewFileSet().AddFile("", -1, len(text))
	var s scanner.Scanner
	s.Init(file, text, nil, 0)
	var out []byte
	copied, previous := 0, token.ILLEGAL
	for previous != token.EOF {
		pos, tok, literal := s.Scan()
		if tok == token.IDENT && literal == name && previous != token.PERIOD {
			out = append(append(out, text[copied:file.Offset(pos)]...), prefix...)
			copied = file.Offset(pos)
		}
		previous = tok
	}
	return append(out, text[copied:]...)
}
