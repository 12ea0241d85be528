package text

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"unicode/utf8"
)

// ReadFile reads a text file of at most limit bytes, a whole number of MiB. It undoes what editors add: a byte order
// mark and CRLF line ends. An error does not name the file, since the user may know it by another name.
func ReadFile(path string, limit int) (string, error) {
	content, err := readAtMost(path, limit+1)
	if failed, ok := errors.AsType[*fs.PathError](err); ok {
		err = failed.Err
	}
	if err != nil {
		return "", err
	}
	if len(content) > limit {
		return "", fmt.Errorf("larger than %d MiB, the limit", limit>>20)
	}
	s := strings.NewReplacer("\r\n", "\n", "\r", "\n").Replace(strings.TrimPrefix(string(content), "\ufeff"))
	for i, r := range s {
		if r == 0 || r == utf8.RuneError && !strings.HasPrefix(s[i:], "\ufffd") {
			return "", fmt.Errorf("line %d is not UTF-8 text; save the file as UTF-8", 1+strings.Count(s[:i], "\n"))
		}
	}
	return s, nil
}

func readAtMost(path string, size int) ([]byte, error) {
	file, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer func() { _ = file.Close() }()
	return io.ReadAll(io.LimitReader(file, int64(size)))
}

// WriteFile is os.WriteFile, but first makes any missing parent directories.
func WriteFile(path string, content []byte) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	return os.WriteFile(path, content, 0o666)
}
