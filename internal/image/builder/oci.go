package builder

import (
	"crypto/sha256"
	"crypto/sha512"
	"encoding/hex"
	"encoding/json"
	"errors"
	"fmt"
	"hash"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
)

// This file reads the few fields of the OCI image format that matter here. The module of the specification has only
// their types, and would join every user's build.

// Limits on the JSON documents of a layout.
const (
	maxDocumentSize = 4 << 20
	maxDocuments    = 256
)

const wantedPlatform = "linux/amd64"

type ociPlatform struct {
	OS           string `json:"os"`
	Architecture string `json:"architecture"`
}

func (p ociPlatform) String() string { return p.OS + "/" + p.Architecture }

type ociDescriptor struct {
	Digest   string       `json:"digest"`
	Size     int64        `json:"size"`
	Platform *ociPlatform `json:"platform"`
}

// ociManifest is an index, which has Manifests, or else the manifest of one image. Docker's have the same fields.
type ociManifest struct {
	Manifests []ociDescriptor `json:"manifests"`
	Config    *ociDescriptor  `json:"config"`
	Layers    []ociDescriptor `json:"layers"`
}

type ociConfig struct {
	Entrypoint []string `json:"Entrypoint"`
	Cmd        []string `json:"Cmd"`
	Env        []string `json:"Env"`
	User       string   `json:"User"`
	WorkingDir string   `json:"WorkingDir"`
}

type ociImage struct {
	ociPlatform
	Config ociConfig `json:"config"`
	layers []ociDescriptor
}

// layout is the search of an OCI image layout for an image that can run.
type layout struct {
	dir       string
	documents int
	// found has the images for wantedPlatform by digest, and others the platforms of the rest.
	found  map[string]*ociImage
	others []string
}

func (t *tree) addLayout(dir string) (ociConfig, error) {
	l := layout{dir: dir, found: map[string]*ociImage{}}
	chosen, err := l.choose()
	if err != nil {
		return ociConfig{}, err
	}
	for i, layer := range chosen.layers {
		if err := l.read(layer, t.addLayer); err != nil {
			return ociConfig{}, fmt.Errorf("layer %d: %w", i+1, err)
		}
	}
	return chosen.Config, nil
}

func (l *layout) choose() (*ociImage, error) {
	if info, err := os.Stat(l.dir); err == nil && !info.IsDir() {
		return nil, errors.New("want the directory of an OCI image layout, not a file")
	}
	file, err := os.Open(filepath.Join(l.dir, "index.json"))
	if errors.Is(err, fs.ErrNotExist) {
		return nil, errors.New("not an OCI image layout: it has no index.json")
	} else if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	var index ociManifest
	if err := decodeInto(&index)(file); err != nil {
		return nil, fmt.Errorf("index.json: %w", err)
	}
	if err := l.search(index.Manifests); err != nil {
		return nil, err
	}
	if len(l.found) > 1 {
		return nil, fmt.Errorf("it has %d images for %s; give a layout with one", len(l.found), wantedPlatform)
	}
	for _, only := range l.found {
		return only, nil
	}
	if len(l.others) == 0 {
		return nil, errors.New("it has no image")
	}
	slices.Sort(l.others)
	return nil, fmt.Errorf("it is for %.200s, but seedfall runs only images for %s", strings.Join(slices.Compact(l.others), " and "), wantedPlatform)
}

// search reads no blob that is marked as another platform's, since a pull leaves those out.
func (l *layout) search(manifests []ociDescriptor) error {
	for _, d := range manifests {
		if d.Platform != nil && d.Platform.String() != wantedPlatform {
			l.others = append(l.others, d.Platform.String())
			continue
		}
		if l.documents++; l.documents > maxDocuments {
			return fmt.Errorf("it has more than %d indexes and manifests, the limit", maxDocuments)
		}
		var manifest ociManifest
		if err := l.read(d, decodeInto(&manifest)); err != nil {
			return err
		}
		if manifest.Config == nil {
			if err := l.search(manifest.Manifests); err != nil {
				return err
			}
			continue
		}
		candidate := &ociImage{layers: manifest.Layers}
		if err := l.read(*manifest.Config, decodeInto(candidate)); err != nil {
			return err
		}
		if platform := candidate.String(); platform == wantedPlatform {
			l.found[d.Digest] = candidate
		} else {
			l.others = append(l.others, platform)
		}
	}
	return nil
}

func decodeInto[T ociManifest | ociImage](document *T) func(io.Reader) error {
	return func(from io.Reader) error {
		content, err := io.ReadAll(io.LimitReader(from, maxDocumentSize+1))
		if err != nil {
			return err
		}
		if len(content) > maxDocumentSize {
			return fmt.Errorf("larger than %d MiB, the limit", maxDocumentSize>>20)
		}
		return json.Unmarshal([]byte(strings.TrimPrefix(string(content), "\ufeff")), document)
	}
}

var digestSyntax = regexp.MustCompile(`^(sha256:[0-9a-f]{64}|sha512:[0-9a-f]{128})$`)

// read gives a blob to use, and checks its size and digest. Damage is reported before whatever use made of it.
func (l *layout) read(d ociDescriptor, use func(io.Reader) error) error {
	if !digestSyntax.MatchString(d.Digest) {
		return fmt.Errorf("%.200q is not a sha256 or sha512 digest", d.Digest)
	}
	algorithm, want, _ := strings.Cut(d.Digest, ":")
	file, err := os.Open(filepath.Join(l.dir, "blobs", algorithm, want))
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("the blob %s is missing", d.Digest)
	} else if err != nil {
		return err
	}
	defer func() { _ = file.Close() }()
	if info, err := file.Stat(); err != nil {
		return err
	} else if info.Size() != d.Size {
		return fmt.Errorf("the blob %s has %d bytes, and should have %d", d.Digest, info.Size(), d.Size)
	}
	sum := map[string]func() hash.Hash{"sha256": sha256.New, "sha512": sha512.New}[algorithm]()
	content := io.TeeReader(io.LimitReader(file, d.Size), sum)
	useErr := use(content)
	if _, err := io.Copy(io.Discard, content); err != nil {
		return err
	}
	if hex.EncodeToString(sum.Sum(nil)) != want {
		return fmt.Errorf("the blob %s does not match its digest", d.Digest)
	}
	if useErr != nil {
		return fmt.Errorf("%s: %w", d.Digest, useErr)
	}
	return nil
}
