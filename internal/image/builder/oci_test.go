package builder

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// layoutDir writes a layout. Its methods return descriptors, as JSON.
type layoutDir string

func blobName(content []byte) string { return fmt.Sprintf("blobs/sha256/%x", sha256.Sum256(content)) }

func (l layoutDir) blob(content []byte) string {
	save(string(l), blobName(content), content)
	return fmt.Sprintf(`{"digest": "sha256:%x", "size": %d}`, sha256.Sum256(content), len(content))
}

func (l layoutDir) image(architecture, config string, layers ...[]byte) string {
	var descriptors []string
	for _, layer := range layers {
		descriptors = append(descriptors, l.blob(layer))
	}
	config = l.blob(fmt.Appendf(nil, `{"os": "linux", "architecture": %q, "config": %s}`, architecture, config))
	return l.blob(fmt.Appendf(nil, `{"schemaVersion": 2, "config": %s, "layers": [%s]}`, config, strings.Join(descriptors, ",")))
}

func indexOf(manifests ...string) []byte {
	return fmt.Appendf(nil, `{"schemaVersion": 2, "manifests": [%s]}`, strings.Join(manifests, ","))
}

func (l layoutDir) spec(manifests ...string) *Spec {
	save(string(l), "index.json", indexOf(manifests...))
	return &Spec{OCI: string(l)}
}

// notPulled is an image whose blobs are not in the layout.
const notPulled = `{"digest": "sha256:00", "size": 1, "platform": {"os": "linux", "architecture": "s390x"}}`

func TestLayout(t *testing.T) {
	l := layoutDir(t.TempDir())
	const config = `{"Entrypoint": ["start"], "Cmd": ["serve"], "Env": ["PATH=/opt", "A=b=c"], "User": "db", "WorkingDir": "/w"}`
	wanted := l.image("amd64", config, gzipped(tarOf("etc/passwd=db:x:7:8::/h:", "old=1")), tarOf(".wh.old", "new=1"))
	spec := l.spec(l.blob(indexOf(notPulled, l.image("arm64", "{}", tarOf("arm=1")), wanted)), wanted)
	want := func(files, config string) {
		t.Helper()
		m := build(t, spec)
		wantListing(t, m, "etc/, etc/passwd=db:x:7:8::/h:, "+files)
		if got := string(must(json.Marshal(m.Config))); got != config {
			t.Errorf("got  %s\nwant %s", got, config)
		}
	}
	want("new=1, w/", `{"entrypoint":["start"],"cmd":["serve"],"env":{"A":"b=c","HOME":"/h","PATH":"/opt","USER":"db"},`+
		`"uid":7,"gid":8,"groups":[8],"workdir":"/w"}`)

	spec.Layers = specOf(t, tarOf("new=2")).Layers
	spec.Entrypoint, spec.Env, spec.User, spec.WorkDir = []string{"other"}, map[string]string{"A": "d"}, "1:2", "/etc"
	want("new=2", `{"entrypoint":["other"],"cmd":null,"env":{"A":"d","HOME":"/","PATH":"/opt"},"uid":1,"gid":2,"groups":[2],"workdir":"/etc"}`)
}

func TestBadLayouts(t *testing.T) {
	l, layer := layoutDir(t.TempDir()), tarOf("a=1")
	wantRefusal(t, &Spec{OCI: string(l)}, "it has no index.json")
	wantRefusal(t, &Spec{OCI: specOf(t, layer).Layers[0]}, "not a file")
	wantRefusal(t, l.spec(), "it has no image")
	wantRefusal(t, l.spec("]"), "index.json: invalid character")
	wantRefusal(t, l.spec(notPulled, l.image("arm64", "{}")), "it is for linux/arm64 and linux/s390x, but seedfall runs only images for linux/amd64")
	wantRefusal(t, l.spec(l.image("amd64", "{}"), l.image("amd64", "{}", layer)), "2 images for linux/amd64")
	wantRefusal(t, l.spec(`{"digest": "sha256:../../index.json"}`), "is not a sha256 or sha512 digest")
	wantRefusal(t, l.spec(l.image("amd64", "{}", layer, tarOf("../a=1"))), `layer 2: sha256:`)

	nested := l.image("amd64", "{}")
	for range 20 {
		nested = l.blob(indexOf(nested, nested))
	}
	wantRefusal(t, l.spec(nested), "more than 256 indexes and manifests")

	spec := l.spec(l.image("amd64", "{}", layer))
	save(string(l), blobName(layer), tarOf("a=2"))
	wantRefusal(t, spec, "does not match its digest")
	save(string(l), blobName(layer), layer[:512])
	wantRefusal(t, spec, "has 512 bytes, and should have 2048")
	check(os.Remove(filepath.Join(string(l), blobName(layer))))
	wantRefusal(t, spec, "is missing")
}

// FuzzLayout gives each document its true digest, so that it is parsed.
func FuzzLayout(f *testing.F) {
	f.Add(`{"os": "linux", "architecture": "amd64", "config": {"User": "1:2", "Env": ["A=b"], "WorkingDir": "/w"}}`,
		`{"config": CONFIG, "layers": [LAYER]}`, `{"manifests": [MANIFEST, `+notPulled+`]}`)
	f.Fuzz(func(t *testing.T, config, manifest, index string) {
		l := layoutDir(t.TempDir())
		manifest = strings.NewReplacer("CONFIG", l.blob([]byte(config)), "LAYER", l.blob(tarOf("a=1"))).Replace(manifest)
		save(string(l), "index.json", []byte(strings.ReplaceAll(index, "MANIFEST", l.blob([]byte(manifest)))))
		if m, err := Build(&Spec{OCI: string(l)}, smallLimits); err == nil {
			checkFiles(t, m.Files)
		}
	})
}
