package builder

import (
	"bytes"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

const (
	passwd = "etc/passwd=root:x:0:0::/admin:/bin/sh\n\n#old:x:70:1::/:/\nbroken\ndb:x:70:71::/var/db:/bin/sh\n"
	group  = "etc/group=db:x:71:\nssl:x:5:web,db\nweb:x:9:dbx\n"
)

func TestUsers(t *testing.T) {
	windows := func(entry string) string {
		return strings.Replace(strings.ReplaceAll(entry, "\n", "\r\n"), "=", "=\ufeff", 1)
	}
	for _, layer := range [][]byte{tarOf(passwd, group), tarOf(windows(passwd), windows(group))} {
		spec := specOf(t, layer)
		for user, want := range map[string]string{
			"":       "0 0 [0] root /admin",
			"db":     "70 71 [5 71] db /var/db",
			"70":     "70 71 [5 71] db /var/db",
			"db:web": "70 9 [9] db /var/db",
			"70:8":   "70 8 [8] db /var/db",
			"1000":   "1000 0 [0]  /",
		} {
			spec.User = user
			c := build(t, spec).Config
			if got := fmt.Sprintf("%d %d %d %s %s", c.UID, c.GID, c.Groups, c.Env["USER"], c.Env["HOME"]); got != want {
				t.Errorf("user %q: got %s, want %s", user, got, want)
			}
		}
	}
	if env := build(t, &Spec{User: "root"}).Config.Env; env["HOME"] != "/root" || env["USER"] != "root" {
		t.Errorf("with no /etc/passwd, root has %v", env)
	}
}

func TestWorkDir(t *testing.T) {
	for dir, want := range map[string]string{"/new/data/": "/new 0, /new/data 7, /old 0, ", "/old": "/old 0, ", "/": "/old 0, "} {
		spec := specOf(t, tarOf("old/"))
		spec.User, spec.WorkDir = "7:7", dir
		got := ""
		for _, f := range build(t, spec).Files {
			got += fmt.Sprintf("%s %d, ", f.Path, f.UID)
		}
		if got != want {
			t.Errorf("workdir %s: the owners are %s, want %s", dir, got, want)
		}
	}
}

func TestBadSettings(t *testing.T) {
	layers := specOf(t, tarOf(passwd, group)).Layers
	for want, spec := range map[string]Spec{
		`user "nobody": the image's /etc/passwd has no such user`: {User: "nobody"},
		`user "-1"`:                             {User: "-1"},
		`/etc/group has no group "staff"`:       {User: "db:staff"},
		`workdir "data": want an absolute path`: {WorkDir: "data"},
		`"/etc/passwd" is not a directory`:      {WorkDir: "/etc/passwd"},
		`env: "A=B"`:                            {Env: map[string]string{"A=B": ""}},
		"entrypoint: ":                          {Entrypoint: []string{"a\x00"}},
		`files: "bin/a": want an absolute path`: {Files: map[string]string{"bin/a": ""}},
		`files: "/../a": a path cannot hold`:    {Files: map[string]string{"/../a": ""}},
	} {
		spec.Layers = layers
		wantRefusal(t, &spec, want)
	}
}

func TestHostFiles(t *testing.T) {
	var stored [][]byte
	for _, mode := range []os.FileMode{0o600, 0o777} {
		dir, spec := t.TempDir(), specOf(t, tarOf("usr/bin/", "bin -> usr/bin"))
		app := save(dir, "app", []byte("code"))
		save(dir, "static/css/a", []byte("style"))
		check(os.Chmod(app, mode))
		spec.Files = map[string]string{"/bin/app": app, "/copy": app, "/empty": "", "/www": filepath.Join(dir, "static")}
		m := build(t, spec)
		wantListing(t, m, "bin -> usr/bin, copy=code, empty=, usr/, usr/bin/, usr/bin/app => /copy, www/, www/css/, www/css/a=style")
		stored = append(stored, encoded(m))

		spec.Files["/large"] = save(dir, "large", make([]byte, 2<<20))
		wantRefusal(t, spec, `files: "/large": the image unpacks to more than`)
	}
	if !bytes.Equal(stored[0], stored[1]) {
		t.Error("the image depends on the host's paths or modes")
	}
}
