package engine

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/seedfall/seedfall/engine/internal/kernel"
	"github.com/seedfall/seedfall/engine/internal/ptrace"
	"github.com/seedfall/seedfall/engine/plan"
	"github.com/seedfall/seedfall/internal/image"
)

// This file has the guests that are images of Linux programs, and the machines that have one.

// guestImage is an image that is ready to run.
type guestImage struct {
	*kernel.Image
	config image.Config
}

// imagePath is the PATH of an image that sets none.
const imagePath = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

func loadImage(stored []byte) (*Guest, error) {
	m, err := image.Decode(stored)
	if err != nil {
		return nil, err
	}
	return newImageGuest(m)
}

func newImageGuest(m *image.Image) (*Guest, error) {
	files, err := kernel.NewImage(m)
	if err != nil {
		return nil, err
	}
	g := &guestImage{files, m.Config}
	if command := g.command(nil); len(command) > 0 { // Without one, each node names its own.
		if err := g.Check(command, []string{"PATH=" + cmp.Or(m.Config.Env["PATH"], imagePath)}); err != nil {
			return nil, fmt.Errorf("the image cannot start: %w", err)
		}
	}
	return &Guest{image: g}, nil
}

// command returns the command line of a node with some args.
func (g *guestImage) command(args []string) []string {
	if len(args) == 0 {
		args = g.config.Cmd
	}
	return slices.Concat(g.config.Entrypoint, args)
}

// setEnviron changes the variables that a Go program would get into those of the image.
func (g *guestImage) setEnviron(values map[string]string, n *node) {
	values["PATH"], values["HOME"] = imagePath, "/"
	delete(values, "USER")
	passwd, _ := n.Output("/etc/passwd") // Without it, the user has no home.
	for line := range strings.Lines(string(passwd)) {
		if fields := strings.Split(line, ":"); len(fields) == 7 && fields[2] == fmt.Sprint(g.config.UID) {
			values["HOME"] = fields[5]
			break
		}
	}
	maps.Copy(values, g.config.Env)
}

// imageOf returns the image among the binaries that a machine may run, or nil.
func (c *cluster) imageOf(name string) (*guestImage, error) {
	programs := []*plan.Program{&c.plan.Workload.Program}
	if config, ok := c.plan.Nodes[name]; ok {
		programs = []*plan.Program{&config.Program, config.Checker}
	} else if name == c.plan.Clients()[0] {
		programs = append(programs, c.plan.Finally)
	}
	for _, action := range c.plan.Admin {
		if slices.Contains(action.Nodes, name) {
			programs = append(programs, &plan.Program{Binary: action.Binary})
		}
	}
	var found *guestImage
	var first string
	for _, p := range programs {
		if p == nil {
			continue
		}
		switch g := c.setup.Guests[p.Binary]; {
		case g == nil || g.image == nil:
		case found != nil && found != g.image:
			return nil, fmt.Errorf("%s runs the images %q and %q, but a machine has one root file system; put both programs in one image, and choose with args",
				name, first, p.Binary)
		case len(g.image.command(p.Args)) == 0:
			return nil, fmt.Errorf("%s has no args, and its image %q has no entrypoint", name, p.Binary)
		default:
			found, first = g.image, p.Binary
		}
	}
	return found, nil
}

// attachImages gives the machines that have an image something to run it on.
func (c *cluster) attachImages() (err error) {
	for _, n := range c.nodes {
		if _, err := c.imageOf(n.Name); err != nil {
			return err
		}
		if n.image == nil {
			continue
		}
		if c.tracer == nil {
			if c.tracer, err = ptrace.Acquire(); err != nil {
				return err
			}
		}
		n.UseImage(n.image.Image, c.tracer)
	}
	return nil
}

// do calls f, on the thread that native programs must be run from if there are any.
func (c *cluster) do(f func()) {
	if c.tracer == nil {
		f()
		return
	}
	c.tracer.Do(uint64(c.plan.Limits.Memory), f)
}

// HostCPU returns the kind of CPU that images see on this host, on which their results depend. That is "baseline"
// wherever the host lets seedfall answer CPUID. The error says why this host cannot run images.
func HostCPU() (kind string, err error) {
	tracer, err := ptrace.Acquire()
	if err != nil {
		return "", err
	}
	defer tracer.Release()
	return tracer.CPU()
}
