package gocmd

import (
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/seedfall/seedfall/runner/internal/input/manifest"
	"github.com/seedfall/seedfall/runner/internal/status"
	"github.com/seedfall/seedfall/runner/internal/text"
)

// flags say which test a command is about. Every command has them.
type flags struct {
	// packages are patterns for those whose Go tests run, and testArgs the arguments of their binaries.
	packages, testArgs []string
	config, filter     string
	race               bool
	data, pins, tags   []string
	// binaries has the package of each name, once check has read the NAME=PACKAGE of named.
	named    []string
	binaries map[string]string
}

func (f *flags) bind(cmd *cobra.Command) {
	set := cmd.Flags()
	set.StringVar(&f.config, "config", "", "the jsonnet `FILE` that describes the world (default: a package's Go tests, with no faults)")
	set.StringArrayVar(&f.named, "binary", nil, "a program of the config, as `NAME=PACKAGE`; repeat it for each")
	set.StringVar(&f.filter, "run", "", "run only the Go tests that match `REGEXP`")
	set.StringArrayVar(&f.testArgs, "arg", nil, "an `ARGUMENT` for the Go tests, such as -test.short; repeat it for each")
	set.BoolVar(&f.race, "race", false, "build with the race detector")
	set.StringSliceVar(&f.tags, "tags", nil, "the build `TAGS`, with commas between (default: those in GOFLAGS)")
	set.StringArrayVar(&f.data, "data", nil, "put this file or directory on every disk, at / and its `PATH` in the module")
	set.StringArrayVar(&f.pins, "pins", nil, "also play the pins that match `PATTERN`, from the directory of the config or the package")
	cmd.Args = cobra.ArbitraryArgs
}

var binaryName = regexp.MustCompile(`^[a-zA-Z0-9][a-zA-Z0-9_.-]*$`)

// check reads the arguments, and finds the mistakes that need no build.
func (f *flags) check(packages []string) error {
	f.packages = packages
	f.binaries = map[string]string{}
	for _, pair := range f.named {
		switch name, pkg, _ := strings.Cut(pair, "="); {
		case pkg == "" || !binaryName.MatchString(name):
			return status.Badf("--binary %s: write a name of letters, digits and _-. and a package, such as server=./cmd/server", text.Quote(pair))
		case f.binaries[name] != "":
			return status.Badf("--binary: %s is given twice", name)
		case name == manifest.TestBinary && len(f.packages) > 0:
			return status.Badf("--binary: the name %s belongs to the Go tests of the package", name)
		default:
			f.binaries[name] = pkg
		}
	}
	if len(f.binaries) > 0 && f.config == "" {
		return status.Badf("--binary needs a --config that says where each runs; seedfall init writes one for a server")
	}
	if len(f.binaries) == 0 && len(f.packages) == 0 {
		f.packages = []string{"."}
	}
	if len(f.packages) == 0 && (f.filter != "" || len(f.testArgs) > 0) {
		return status.Badf("--run and --arg are for Go tests, so name their package too")
	}
	if _, err := regexp.Compile(f.filter); err != nil {
		return status.Badf("--run: %w", err)
	}
	return nil
}

// commands spells those for one test, to be typed in the same directory. pkg is its package of Go tests, or "".
func (f *flags) commands(pkg string) manifest.Commands {
	var words []string
	add := func(flag string, values ...string) {
		for _, value := range values {
			if value != "" {
				words = append(words, flag, text.Shell(value))
			}
		}
	}
	if pkg != "" {
		words = append(words, text.Shell(pkg))
	}
	add("--config", f.config)
	for _, name := range slices.Sorted(maps.Keys(f.binaries)) {
		add("--binary", name+"="+f.binaries[name])
	}
	add("--data", f.data...)
	add("--pins", f.pins...)
	add("--tags", strings.Join(f.tags, ","))
	add("--arg", f.testArgs...)
	if f.race {
		words = append(words, "--race")
	}
	c := manifest.Commands{Prefixes: map[manifest.Mode]string{}, Filtered: "{command} --run {filter}"}
	for _, mode := range manifest.ToolModes {
		c.Prefixes[mode] = strings.Join(slices.Concat([]string{Runner, string(mode)}, words), " ")
	}
	return c
}
