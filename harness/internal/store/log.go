package store

import (
	"bufio"
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ctlbench/ctlbench/harness/record"
	"github.com/ctlbench/ctlbench/internal/files"
)

const (
	recordsDir   = "records"
	logExtension = ".runlog"
	// claimName is the log that starts a generation. Only one process can make it.
	claimName = "generation-%d.claim"
)

// line is one line of a log or a checkpoint: a header, a run, or both with snapshots.
type line struct {
	Format int           `json:"format,omitempty"`
	Entry  *record.Entry `json:"entry,omitempty"`
	Build  string        `json:"build,omitempty"`
	// Generation rises when other code takes over an arm. Only the logs of the latest count.
	Generation int         `json:"generation,omitempty"`
	Run        *record.Run `json:"run,omitempty"`
	Agent      []byte      `json:"agent,omitempty"`
	Task       []byte      `json:"task,omitempty"`
}

func checksum(data []byte) []byte { return fmt.Appendf(nil, "%08x", crc32.ChecksumIEEE(data)) }

func (l *line) encode() ([]byte, error) {
	data, err := json.Marshal(l)
	return slices.Concat(checksum(data), []byte(" "), data, []byte("\n")), err
}

func (l *line) decode(text []byte) (intact bool) {
	sum, data, _ := bytes.Cut(bytes.TrimSpace(text), []byte(" "))
	// A line of a newer format need not fit this one's fields, and is not damaged for that.
	return bytes.Equal(sum, checksum(data)) && (json.Unmarshal(data, l) == nil && (l.Run == nil || possible(l.Run)) || l.Format > Format)
}

// maxBudget is above any that a study or an import allows.
const maxBudget = 1 << 25

// possible reports whether a run's sizes can be relied on. A checksum shows only that they are as someone wrote them.
func possible(run *record.Run) bool {
	for _, array := range run.Arrays {
		if !array.Whole() {
			return false
		}
	}
	return 0 <= run.Budget && run.Budget <= maxBudget && run.Scorings >= 0
}

func entryDir(dir string, entry *record.Entry) string {
	return filepath.Join(dir, recordsDir, files.Name(entry.Arm, entry.Env))
}

// glob matches under dir, whose own name is never taken as a pattern.
func glob(dir, pattern string) []string {
	paths, _ := fs.Glob(os.DirFS(dir), pattern) // it fails only on a malformed pattern
	for i, path := range paths {
		paths[i] = filepath.Join(dir, path)
	}
	return paths
}

// list returns the paths in a folder, and none if there is no such folder. Unlike glob, it
// does not take a folder that cannot be read for an empty one.
func list(dir string) (paths []string, err error) {
	if info, err := os.Stat(dir); errors.Is(err, fs.ErrNotExist) || err == nil && !info.IsDir() {
		return nil, nil
	}
	children, err := os.ReadDir(dir)
	for _, child := range children {
		paths = append(paths, filepath.Join(dir, child.Name()))
	}
	return paths, err
}

func hasLogs(dir string) bool { return len(glob(dir, recordsDir+"/*/*"+logExtension)) > 0 }

// ReadEntry returns what a folder holds under the entry's arm and task.
func ReadEntry(dir string, entry *record.Entry) (*Saved, error) {
	return readLogs(entryDir(dir, entry))
}

func readLogs(dir string) (*Saved, error) {
	paths, err := list(dir)
	if err != nil {
		return nil, err
	}
	saved := &Saved{}
	// A claim says what its generation is, so it comes before the logs that might differ from it.
	for _, extension := range []string{filepath.Ext(claimName), logExtension} {
		for _, path := range paths {
			if filepath.Ext(path) != extension {
				continue
			}
			if err := saved.readLog(path); err != nil {
				return nil, err
			}
		}
	}
	return saved, nil
}

func (s *Saved) readLog(path string) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	warn := func(format string, args ...any) {
		s.Warnings = append(s.Warnings, path+fmt.Sprintf(format, args...))
	}
	var header *line
	var headerText []byte
	var finished, failed bool
	reader := bufio.NewReader(file)
	for number := 1; ; number++ {
		text, err := reader.ReadBytes('\n')
		if errors.Is(err, io.EOF) {
			break // an unfinished line is a write under way, or one that a kill cut short
		} else if err != nil {
			return err
		}
		var l line
		switch {
		case bytes.Equal(text, headerText): // the header's spare copy, which is much of a short log
		case !l.decode(text):
			warn(":%d is damaged and is left out; repeating the run command redoes what it held", number)
		case l.Format > Format:
			return newerFormat(path, l.Format)
		case l.Entry != nil && l.Generation < s.Generation:
			return nil
		case l.Entry != nil:
			if l.Generation > s.Generation {
				*s = Saved{Generation: l.Generation, Warnings: s.Warnings}
			}
			if differences := s.conflicts(l.Entry); len(differences) > 0 {
				warn(" is left out: an earlier log of its arm differs (%s)", strings.Join(differences, "; "))
				return nil
			}
			s.Entry, s.Writers, header, headerText = l.Entry, append(s.Writers, l.Build), &l, text
		case l.Run != nil && header != nil:
			s.add(l.Run)
			finished, failed = finished || l.Run.Status != record.Failed, failed || l.Run.Status == record.Failed
		}
	}
	// A build that only failed has shown nothing about the runs that others finish, and neither has one that only made a claim.
	if header != nil && (finished || !failed && filepath.Ext(path) == logExtension) {
		s.Builds = append(s.Builds, header.Build)
	}
	return nil
}
