// Package files writes a file all at once, and makes file names from users' text.
package files

import (
	"bufio"
	"crypto/rand"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"regexp"
	"strings"
)

// Write replaces the file at path, and creates its folder if need be. A reader sees the
// old file or the whole new one. It does not sync: use it for what can be made again.
// Errors of w are kept and returned, so write need not check each call.
func Write(path string, write func(w io.Writer) error) error {
	if err := os.MkdirAll(filepath.Dir(path), 0o777); err != nil {
		return err
	}
	temporary := filepath.Join(filepath.Dir(path), "."+rand.Text()+".tmp")
	file, err := os.Create(temporary)
	if err != nil {
		return fmt.Errorf("writing %s: %w", path, errors.Unwrap(err))
	}
	buffer := bufio.NewWriterSize(file, 1<<16)
	if err = write(buffer); err == nil {
		err = buffer.Flush()
	}
	if err = errors.Join(err, file.Close()); err == nil {
		err = os.Rename(temporary, path)
	}
	if err != nil {
		os.Remove(temporary)
		return fmt.Errorf("writing %s: %w", path, err)
	}
	return nil
}

// WriteBytes is Write for content that is already at hand.
func WriteBytes(path string, content []byte) error {
	return Write(path, func(w io.Writer) error {
		_, err := w.Write(content)
		return err
	})
}

var unsafeInName = regexp.MustCompile(`[^a-z0-9]+`)

// Name returns a short name that is safe on every file system and in a shell.
// It ends in a hash, so that different texts get different names.
func Name(texts ...string) string {
	whole := strings.Join(texts, "\x00")
	readable := unsafeInName.ReplaceAllString(strings.ToLower(whole), "-")
	sum := sha256.Sum256([]byte(whole))
	return strings.TrimLeft(fmt.Sprintf("%s-%x", strings.Trim(readable[:min(len(readable), 60)], "-"), sum[:4]), "-")
}
