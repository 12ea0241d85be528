// Package builder makes an image from tar layers, an OCI layout and files of the host. It works in memory, so nothing in a
// layer can name a file of the host.
package builder

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"path"
	"slices"
	"strings"

	"github.com/seedfall/seedfall/internal/image"
)

// Spec says what goes into an image. OCI comes first, then Layers, then Files.
type Spec struct {
	// OCI is the directory of an OCI image layout. Its config gives the defaults of Entrypoint, Env, User and WorkDir.
	OCI string `json:"oci"`
	// Layers are tar files, plain or compressed with gzip.
	Layers []string `json:"layers"`
	// Files maps a path in the image to a file or directory of the host, or to "" for an empty file.
	Files map[string]string `json:"files"`

	// Entrypoint replaces both the Entrypoint and the Cmd of OCI.
	Entrypoint []string          `json:"entrypoint"`
	Env        map[string]string `json:"env"`
	// User is a name or a number, and may go on with ":" and a group.
	User    string `json:"user"`
	WorkDir string `json:"workdir"`
}

// Limits bound all that is unpacked for one image, including what a later layer removes.
type Limits struct {
	// Bytes counts the data of files, with their holes, and their names.
	Bytes   int64
	Entries int64
}

// DefaultLimits are those that the manual states.
var DefaultLimits = Limits{Bytes: 2 << 30, Entries: 500_000}

const defaultPath = "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin"

// Build makes the image. It depends on the contents of the inputs, and not on their paths, owners or times on the host.
func Build(spec *Spec, limits Limits) (*image.Image, error) {
	t := newTree(limits)
	var base ociConfig
	if spec.OCI != "" {
		var err error
		if base, err = t.addLayout(spec.OCI); err != nil {
			return nil, fmt.Errorf("oci: %s: %w", spec.OCI, err)
		}
	}
	for _, layer := range spec.Layers {
		if err := t.addLayerFile(layer); err != nil {
			return nil, fmt.Errorf("layer %s: %w", layer, err)
		}
	}
	if err := t.addHostFiles(spec.Files); err != nil {
		return nil, fmt.Errorf("files: %w", err)
	}
	config, err := t.configure(spec, &base)
	if err != nil {
		return nil, err
	}
	return &image.Image{Config: config, Files: t.files()}, nil
}

// configure lays the Spec's settings over those of the OCI layout, and makes the working directory.
func (t *tree) configure(spec *Spec, base *ociConfig) (image.Config, error) {
	c := image.Config{Entrypoint: base.Entrypoint, Cmd: base.Cmd, WorkDir: cmp.Or(spec.WorkDir, base.WorkingDir)}
	if len(spec.Entrypoint) > 0 {
		c.Entrypoint, c.Cmd = spec.Entrypoint, nil
	}
	if slices.ContainsFunc(slices.Concat(c.Entrypoint, c.Cmd), hasNUL) {
		return c, errors.New("entrypoint: an argument cannot hold a NUL character")
	}

	name := cmp.Or(spec.User, base.User, "0")
	user, err := t.findUser(name)
	if err != nil {
		return c, fmt.Errorf("user %.80q: %w", name, err)
	}
	c.UID, c.GID, c.Groups = user.uid, user.gid, user.groups

	c.Env = map[string]string{"PATH": defaultPath, "HOME": user.home}
	if user.name != "" {
		c.Env["USER"] = user.name
	}
	for _, variable := range base.Env {
		name, value, _ := strings.Cut(variable, "=")
		c.Env[name] = value
	}
	maps.Copy(c.Env, spec.Env)
	for _, name := range slices.Sorted(maps.Keys(c.Env)) {
		if name == "" || strings.Contains(name, "=") || hasNUL(name+c.Env[name]) {
			return c, fmt.Errorf("env: %.80q: a name cannot be empty or hold '=', and no variable can hold a NUL character", name)
		}
	}

	if c.WorkDir != "" {
		if err := t.makeWorkDir(c.WorkDir, user); err != nil {
			return c, fmt.Errorf("workdir %.200q: %w", c.WorkDir, err)
		}
		c.WorkDir = path.Clean(c.WorkDir)
	}
	return c, nil
}

func hasNUL(s string) bool { return strings.Contains(s, "\x00") }

func (t *tree) makeWorkDir(name string, owner *account) error {
	parts, err := splitAbsolute(name)
	if err != nil {
		return err
	}
	existing, err := t.find(parts)
	if err != nil {
		return err
	}
	dir, err := t.makeDirs(parts)
	if err == nil && existing == nil {
		dir.UID, dir.GID = owner.uid, owner.gid
	}
	return err
}
