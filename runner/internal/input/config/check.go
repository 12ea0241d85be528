package config

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path"
	"regexp"
	"slices"
	"strings"

	"github.com/seedfall/seedfall/engine/plan"
	"github.com/seedfall/seedfall/runner/internal/text"
)

// Linux's limits.
const (
	maxHostName = 63
	maxArgument = 128 * plan.KiB // and one variable
	maxCommand  = 2 * plan.MiB   // arguments and environment together
	maxName     = 255
	maxPath     = 4095
)

// checker finds the mistakes that the decoder cannot: those in names and paths, and conflicts between keys.
type checker struct {
	problems
	plan     *plan.Plan
	binaries []string
	nodes    []string
}

func (c *checker) check() {
	p := c.plan
	for _, name := range c.nodes {
		at, node := to("nodes", name), p.Nodes[name]
		c.hostName(at, name)
		c.program(at, &node.Program)
		c.program(at.key("checker"), node.Checker)
		c.files(at.key("files"), node.Files)
		c.reliability(at, &node)
	}
	c.program(to("workload"), &p.Workload.Program)
	c.files(to("workload", "files"), p.Workload.Files)
	c.program(to("finally"), p.Finally)
	c.faults()
	machines := p.Machines()
	c.verdictKeys(machines)
	c.serviceKeys(machines)
	for i, link := range p.Links {
		c.members(to("links").index(i).key("from"), link.From, machines)
		c.members(to("links").index(i).key("to"), link.To, machines)
	}
	for i, group := range p.Redundant {
		c.copies(to("redundant").index(i).key("copies"), group.Copies)
	}
	for i, action := range p.Admin {
		c.action(to("admin").index(i), action)
	}
	if !c.hasProblem(to("admin")) && !c.hasProblem(to("nodes")) {
		c.membership()
	}
	if every := p.Preempt.Every; every > 0 && every < minEvery {
		c.add(to("preempt", "every"), "%d is too few calls to make progress; want at least %d, or 0 to let the seed choose",
			every, minEvery)
	}
}

// A host name is labels joined by dots. One whose last label is a number would be taken for an address.
const hostPattern = `^[a-z0-9]([a-z0-9-]*[a-z0-9])?(\.[a-z0-9]([a-z0-9-]*[a-z0-9])?)*$`

var (
	hostSyntax  = regexp.MustCompile(hostPattern)
	numericHost = regexp.MustCompile(`(^|\.)[0-9]+$`)
)

func (c *checker) hostName(at route, name string) {
	switch {
	case slices.Contains(c.plan.Clients(), name):
		c.add(at, "this is the name of the workload's own machine; choose another")
	case name == "localhost" || strings.HasSuffix(name, ".localhost"):
		c.add(at, "this name means the loopback address on every machine; choose another")
	case len(name) > maxHostName:
		c.add(at, "a host name has at most %d characters", maxHostName)
	case !hostSyntax.MatchString(name):
		c.add(at, "not a host name; use lower-case letters and digits, with hyphens or dots between them")
	case numericHost.MatchString(name):
		c.add(at, "a host name cannot be a number or an address; start it with a letter")
	}
}

// member checks that name is one of known, unless the decoder has already refused that value.
func (c *checker) member(at route, noun, name string, known []string) {
	if !slices.Contains(known, name) && !c.full() && !c.hasProblem(at) {
		c.add(at, "%s", text.Unknown(noun, name, known))
	}
}

func (c *checker) members(at route, names, known []string) {
	for i, name := range names {
		c.member(at.index(i), "node", name, known)
	}
}

func (c *checker) program(at route, program *plan.Program) {
	if program == nil {
		return
	}
	if program.Binary != "" { // The decoder has reported a missing one.
		c.member(at.key("binary"), "binary", program.Binary, c.binaries)
	}
	size := c.arguments(at.key("args"), program.Args)
	for _, name := range slices.Sorted(maps.Keys(program.Env)) {
		if name == "" || strings.Contains(name, "=") {
			c.add(at.key("env", name), "the name of a variable cannot be empty or hold '='")
		}
		size += c.argument(at.key("env", name), name+"="+program.Env[name])
	}
	if size > maxCommand {
		c.add(at, "args and env come to more than %v, the limit", maxCommand)
	}
}

func (c *checker) arguments(at route, args []string) (size plan.Size) {
	for i, arg := range args {
		size += c.argument(at.index(i), arg)
	}
	return size
}

func (c *checker) argument(at route, s string) plan.Size {
	if strings.Contains(s, "\x00") {
		c.add(at, "holds a NUL character, which cannot be passed to a program")
	} else if len(s) >= int(maxArgument) {
		c.add(at, "is longer than %v, the limit", maxArgument)
	}
	return plan.Size(len(s) + 1)
}

func checkPath(name string) error {
	switch {
	case !path.IsAbs(name):
		return fmt.Errorf("want an absolute path, such as %s", text.Quote(path.Join("/", name)))
	case strings.Contains(name, "\x00"):
		return errors.New("a path cannot hold a NUL character")
	case path.Clean(name) != name:
		return fmt.Errorf("write this path as %s", text.Quote(path.Clean(name)))
	case len(name) > maxPath || slices.ContainsFunc(strings.Split(name, "/"), func(s string) bool { return len(s) > maxName }):
		return fmt.Errorf("a path has at most %d bytes, and each name in it %d", maxPath, maxName)
	case within(name, "/dev") || within(name, "/proc"):
		return errors.New("/dev and /proc are not on the disk")
	}
	return nil
}

// CheckFile says why a file cannot be put on a simulated disk, or returns nil. isFile reports whether another path is
// also to be a file there.
func CheckFile(name string, isFile func(string) bool) error {
	if err := checkPath(name); err != nil {
		return err
	}
	if name == "/" || name == "/tmp" || name == "/etc" {
		return fmt.Errorf("%s is a directory on every disk", name)
	}
	for dir := path.Dir(name); dir != "/"; dir = path.Dir(dir) {
		if isFile(dir) {
			return fmt.Errorf("%s cannot be both a file and a directory", text.Quote(dir))
		}
	}
	return nil
}

func within(name, dir string) bool {
	return name == dir || dir == "/" || strings.HasPrefix(name, dir+"/")
}

func (c *checker) files(at route, files map[string]string) {
	var size plan.Size
	for _, name := range slices.Sorted(maps.Keys(files)) {
		if err := CheckFile(name, func(other string) bool { _, ok := files[other]; return ok }); err != nil {
			c.add(at.key(name), "%v", err)
		}
		size += plan.Size(len(files[name]))
	}
	if size > c.plan.Limits.Disk {
		c.add(at, "%v of files do not fit in limits.disk, which is %v", size, c.plan.Limits.Disk)
	}
}

func (c *checker) faults() {
	f := &c.plan.Faults
	if f.Until != 0 && f.Until <= f.After {
		c.add(to("faults", "until"), "%v is not later than faults.after (%v), so no fault could strike", f.Until, f.After)
	}
	if f.After >= c.plan.Duration && !f.DuringBoot && !c.hasProblem(to("duration")) {
		c.add(to("faults", "after"), "%v is not within duration (%v), so no fault could strike", f.After, c.plan.Duration)
	}
	if f.PartitionPerSec > 0 && len(f.PartitionShapes) == 0 {
		c.add(to("faults", "partition_shapes"), "is empty, so partition_per_sec could do nothing")
	}
	if f.ScribblePerSec > 0 && len(c.plan.Redundant) == 0 && !c.hasProblem(to("redundant")) {
		c.add(to("faults", "scribble_per_sec"), "needs the top-level key redundant, to say which files are copies")
	}
}

func (c *checker) copies(at route, copies []plan.Copy) {
	if c.hasProblem(at) || len(copies) == 0 && c.hasProblem(at[:len(at)-1]) {
		return
	}
	if len(copies) < 2 || len(copies) > plan.MaxNodes {
		c.add(at, "want from 2 to %d copies, not %d", plan.MaxNodes, len(copies))
		return
	}
	for i, one := range copies {
		c.member(at.index(i).key("node"), "node", one.Node, c.nodes)
		if err := checkPath(one.Path); err != nil {
			c.add(at.index(i).key("path"), "%v", err)
		} else if j := slices.IndexFunc(copies[:i], func(other plan.Copy) bool {
			return one.Node == other.Node && (within(one.Path, other.Path) || within(other.Path, one.Path))
		}); j >= 0 {
			c.add(at.index(i), "overlaps copies[%d], so it is no second copy", j)
		}
	}
}

func (c *checker) action(at route, a plan.Action) {
	if len(a.Nodes) == 0 && !c.hasProblem(at) {
		c.add(at.key("nodes"), "is empty")
	}
	c.members(at.key("nodes"), a.Nodes, c.nodes)
	if a.Binary != "" {
		c.member(at.key("binary"), "binary", a.Binary, c.binaries)
	}
	if a.Args != nil && c.arguments(at.key("args"), *a.Args) > maxCommand {
		c.add(at.key("args"), "come to more than %v, the limit", maxCommand)
	}
	if a.Do == plan.DoSignal && a.Signal == "" && !c.hasProblem(at.key("signal")) {
		c.add(at.key("signal"), "is required with do: 'signal'")
	}
	if a.Do != plan.DoSignal && a.Do != "" && a.Signal != "" {
		c.add(at.key("signal"), "goes only with do: 'signal', not '%s'", a.Do)
	}
	if (a.Do == plan.DoSignal || a.Do == plan.DoRemove) && (a.Binary != "" || a.Args != nil) {
		c.add(at.key("do"), "'%s' starts no program, so it takes no binary or args", a.Do)
	}
	switch duration := c.plan.Duration; {
	case c.hasProblem(to("duration")):
	case a.At >= duration:
		c.add(at.key("at"), "%v is not within duration (%v), so this would never happen", a.At, duration)
	case a.Gap > 0 && plan.Duration(len(a.Nodes)-1) > (duration-1-a.At)/a.Gap:
		c.add(at.key("gap"), "at %v apart, the last node's turn is not within duration (%v)", a.Gap, duration)
	}
}

// membership plays the admin actions in order of time, and reports any that adds a running node or acts on an absent
// one.
func (c *checker) membership() {
	type turn struct {
		time plan.Duration // at the earliest
		at   route
		do   plan.Verb
		node string
	}
	var turns []turn
	for i, a := range c.plan.Admin {
		for j, node := range a.Nodes {
			turns = append(turns, turn{a.At + plan.Duration(j)*a.Gap, to("admin").index(i).key("nodes").index(j), a.Do, node})
		}
	}
	slices.SortStableFunc(turns, func(a, b turn) int { return cmp.Compare(a.time, b.time) })
	out := map[string]bool{}
	for name, node := range c.plan.Nodes {
		out[name] = node.Standby
	}
	for _, t := range turns {
		switch {
		case t.do == plan.DoAdd && !out[t.node]:
			c.add(t.at, "%s is already running at %v; give it standby: true, or remove it first", t.node, t.time)
		case t.do != plan.DoAdd && out[t.node]:
			c.add(t.at, "%s is on standby or removed at %v; add it first", t.node, t.time)
		default:
			out[t.node] = t.do == plan.DoRemove
		}
	}
}
