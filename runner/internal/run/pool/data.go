package pool

import (
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"

	"github.com/seedfall/seedfall/engine/plan"
	"github.com/seedfall/seedfall/runner/internal/input/config"
	"github.com/seedfall/seedfall/runner/internal/status"
	"github.com/seedfall/seedfall/runner/internal/text"
)

// dataReader gathers the test's data files.
type dataReader struct {
	files       map[string][]byte
	size, limit plan.Size
}

// read adds a file or a directory. It follows symbolic links, since a build's sandbox consists of them.
func (d *dataReader) read(name, host string) error {
	info, err := os.Stat(host)
	if err != nil {
		return err
	}
	if info.IsDir() {
		entries, err := os.ReadDir(host)
		for i := 0; i < len(entries) && err == nil; i++ {
			err = d.read(path.Join(name, entries[i].Name()), filepath.Join(host, entries[i].Name()))
		}
		return err
	}
	if d.size += plan.Size(info.Size()); d.size > d.limit {
		return status.Badf("data: with %s, the files do not fit in limits.disk, which is %v", text.Quote(name), d.limit)
	}
	d.files[name], err = os.ReadFile(host)
	return err
}

// check finds the clashes between data and the config's files, which package config cannot see. setting
// is what the user calls the data.
func (d *dataReader) check(p *plan.Plan, setting string) error {
	if len(d.files) == 0 {
		return nil
	}
	own := map[string]bool{}
	for name := range p.Workload.Files {
		own[name] = true
	}
	for _, node := range p.Nodes {
		for name := range node.Files {
			own[name] = true
		}
	}
	isData := func(name string) bool { _, ok := d.files[name]; return ok }
	for _, name := range slices.Sorted(maps.Keys(d.files)) {
		if err := config.CheckFile(name, func(dir string) bool { return own[dir] || isData(dir) }); err != nil {
			return status.Badf("data: %s: %w", text.Quote(name), err)
		}
	}
	for _, name := range slices.Sorted(maps.Keys(own)) {
		if err := config.CheckFile(name, isData); err != nil {
			return status.Badf("files: %s clashes with %s: %w", text.Quote(name), setting, err)
		}
	}
	return nil
}
