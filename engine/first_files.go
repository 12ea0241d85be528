package engine

import (
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/seedfall/seedfall/engine/internal/certs"
	"github.com/seedfall/seedfall/engine/internal/disk"
	"github.com/seedfall/seedfall/engine/internal/kernel"
	"github.com/seedfall/seedfall/engine/internal/network"
	"github.com/seedfall/seedfall/engine/plan"
)

// This file has what is on a disk before any program has run.

// startOf returns how much later than kernel.Epoch a plan's runs start.
func startOf(p *plan.Plan) plan.Duration {
	start, err := time.Parse(time.RFC3339, p.StartTime)
	if err != nil {
		return 0 // It is empty.
	}
	return plan.Duration(start.UnixNano() - kernel.Epoch)
}

func (c *cluster) stamped(files map[string][]byte) kernel.Files {
	return kernel.Files{Contents: files, Time: disk.Time(kernel.Epoch + int64(c.start))}
}

// systemFiles returns what every disk has.
func (c *cluster) systemFiles() map[string][]byte {
	hosts := []byte("127.0.0.1 localhost\n::1 localhost\n")
	for i, name := range c.env.Names {
		if address, _ := network.Addresses(i); !c.env.Net.ServesNames() {
			hosts = fmt.Appendf(hosts, "%s %s\n", address, name)
		}
	}
	files := map[string][]byte{
		"/etc/hosts":         hosts,
		"/etc/nsswitch.conf": []byte("hosts: files dns\n"),
		"/etc/resolv.conf":   []byte("nameserver " + network.Resolver.Addr().String() + "\n"),
		"/etc/passwd":        []byte("root:x:0:0:root:/root:/bin/sh\n"),
		"/etc/group":         []byte("root:x:0:\n"),
	}
	for _, name := range c.env.Binaries {
		files[kernel.Programs+name] = nil
	}
	if c.certifies {
		files[certs.BundlePath] = certs.Authority()
	}
	maps.Copy(files, c.setup.Data)
	return files
}

// ownFiles returns those that name a machine. With no name, they are for a disk that machines will start from.
func (c *cluster) ownFiles(name string) map[string][]byte {
	files := map[string][]byte{"/etc/hostname": []byte(name + "\n")}
	if c.certifies && name != "" {
		pair := certs.For(name)
		files[certs.CertificatePath], files[certs.KeyPath] = pair.Certificate, pair.Key
	}
	return files
}

func (c *cluster) newDisk(name string, n *node, system map[string][]byte) *disk.Disk {
	files := maps.Clone(system)
	if n.image != nil {
		maps.DeleteFunc(files, func(path string, _ []byte) bool { return c.setup.Data[path] == nil && n.image.Has(path) })
		if trusted := n.image.Content(certs.BundlePath); c.certifies && trusted != nil && files[certs.BundlePath] == nil {
			files[certs.BundlePath] = slices.Concat(certs.Authority(), trusted)
		}
	}
	maps.Copy(files, c.ownFiles(name))
	for path, text := range n.config.Files {
		files[path] = []byte(text)
	}
	if n.image != nil {
		return n.image.NewDisk(&n.config.Faults, c.plan.Limits.Disk, c.stamped(files))
	}
	return kernel.NewDisk(&n.config.Faults, c.plan.Limits.Disk, c.stamped(files))
}
