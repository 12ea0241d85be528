package cache

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"sync"
	"testing"
	"time"
)

func open(t *testing.T, dir string, limit int64) *Cache {
	t.Helper()
	c, err := Open(dir, limit)
	if err != nil {
		t.Fatal(err)
	}
	return c
}

func closeCache(t *testing.T, c *Cache) {
	t.Helper()
	if err := c.Close(); err != nil {
		t.Fatal(err)
	}
}

const entrySize = 1 << 20

// use returns an entry's directory, and whether it had to be made.
func use(t *testing.T, c *Cache, name string) (dir string, made bool) {
	dir, err := c.Entry(Key(name), func(dir string) error {
		made = true
		return os.WriteFile(filepath.Join(dir, "file"), make([]byte, entrySize), 0o666)
	})
	if info, missing := os.Stat(filepath.Join(dir, "file")); err != nil || missing != nil || info.Size() != entrySize {
		t.Errorf("%s is not whole: %v, %v", name, err, missing)
	}
	return dir, made
}

func wantEntries(t *testing.T, dir string, want ...string) {
	t.Helper()
	listed, err := os.ReadDir(filepath.Join(dir, entries))
	var got []string
	for _, entry := range listed {
		got = append(got, entry.Name())
	}
	if err != nil || !slices.Equal(got, want) {
		t.Errorf("got %q, %v; want %q", got, err, want)
	}
}

func TestAnEntryIsMadeOnceAndOnlyWhole(t *testing.T) {
	dir := t.TempDir()
	c := open(t, dir, 1<<30)
	defer closeCache(t, c)
	broken := errors.New("broken")
	if _, err := c.Entry("a", func(dir string) error { return errors.Join(os.Mkdir(filepath.Join(dir, "half"), 0o777), broken) }); !errors.Is(err, broken) {
		t.Errorf("got %v", err)
	}
	wantEntries(t, dir)
	var group sync.WaitGroup
	for range 8 {
		group.Go(func() { use(t, c, "a") })
	}
	group.Wait()
	if _, made := use(t, c, "a"); made {
		t.Error("it was made again")
	}
	wantEntries(t, dir, "a")
}

func TestTheLastToCloseRemovesWhatWasUsedLongestAgo(t *testing.T) {
	dir := t.TempDir()
	first, second := open(t, dir, 2.5*entrySize), open(t, dir, 2.5*entrySize)
	for i, name := range []string{"a", "b", "c", "d"} {
		entry, _ := use(t, first, name)
		if then := time.Unix(int64(1000+i), 0); os.Chtimes(entry, then, then) != nil {
			t.Fatal("cannot set the time")
		}
	}
	closeCache(t, first)
	wantEntries(t, dir, "a", "b", "c", "d")

	use(t, second, "a")
	// A failed Add leaves its scratch file behind.
	if second.Add(filepath.Join(dir, "absent", "file"), nil) == nil {
		t.Fatal("a file was added to no entry")
	}
	closeCache(t, second)
	wantEntries(t, dir, "a", "d")
}

func TestKeysKeepTheirPartsApart(t *testing.T) {
	if KeyOf("k", "ab", "c") == KeyOf("k", "a", "bc") || KeyOf("k", "a") == KeyOf("l", "a") || KeyOf("k") == KeyOf("k", "") {
		t.Error("two keys are equal")
	}
}
