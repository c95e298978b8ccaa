// Package store keeps a result folder: append-only logs of runs, checkpoints, and
// the manifest and tables that are derived from them. docs/formats.md describes the files.
//
// No process ever writes to another's log, so several may share a folder without a lock.
package store

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/ctlbench/ctlbench/harness/record"
	"github.com/ctlbench/ctlbench/internal/files"
)

// Format is the version of the files that this release writes, and the newest that it reads.
// A folder of an older format keeps its version until a command sets out to add runs to it.
const Format = 3

// ManifestFile holds a folder's Manifest.
const ManifestFile = "manifest.json"

// Manifest is the content of manifest.json.
type Manifest struct {
	Format int          `json:"ctlbench_format"`
	Study  record.Study `json:"study"`
	// Machine is that of the latest command that ran anything.
	Machine  Machine          `json:"machine,omitzero"`
	Requests []record.Request `json:"requests,omitempty"`
	Entries  []record.Entry   `json:"entries,omitempty"`
}

// Machine describes a binary and the computer that it runs on.
type Machine struct {
	// Build is a hash of the executable.
	Build    string `json:"build"`
	Version  string `json:"version"`
	Go       string `json:"go"`
	Platform string `json:"platform"`
	CPU      string `json:"cpu"`
	Kernels  string `json:"kernels"`
}

var errForeign = errors.New("was not written by ctlbench")

// ReadManifest reads a result folder's manifest. The error is fs.ErrNotExist if there is none.
func ReadManifest(dir string) (*Manifest, error) {
	path := filepath.Join(dir, ManifestFile)
	data, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	// The version comes first: a newer format need not fit the rest.
	var version struct {
		Format int `json:"ctlbench_format"`
	}
	var manifest Manifest
	if err = json.Unmarshal(data, &version); err == nil && version.Format > Format {
		return nil, newerFormat(path, version.Format)
	}
	if err == nil && version.Format >= 1 {
		err = json.Unmarshal(data, &manifest)
	}
	if err != nil && hasLogs(dir) {
		return nil, fmt.Errorf("%s is damaged (%w): delete it and repeat the command, which rebuilds it from the records", path, err)
	}
	if err != nil && bytes.Contains(data, []byte(`"ctlbench_format"`)) {
		return nil, fmt.Errorf("%s is damaged: %w", path, err)
	}
	if err != nil || manifest.Format == 0 {
		return nil, fmt.Errorf("%s %w", path, errForeign)
	}
	return &manifest, nil
}

func newerFormat(path string, format int) error {
	return fmt.Errorf("%s has format %d, and this ctlbench reads up to %d: use a newer ctlbench", path, format, Format)
}

// readOrRebuildManifest is ReadManifest for a folder whose logs may have outlived their manifest.
func readOrRebuildManifest(dir string) (*Manifest, error) {
	manifest, err := ReadManifest(dir)
	if errors.Is(err, fs.ErrNotExist) && hasLogs(dir) {
		return &Manifest{Format: Format}, nil
	}
	return manifest, err
}

func (m *Manifest) encode() ([]byte, error) {
	data, err := json.MarshalIndent(m, "", "  ")
	return append(data, '\n'), err
}

func (m *Manifest) write(dir string) error {
	data, err := m.encode()
	if err != nil {
		return err
	}
	return files.WriteBytes(filepath.Join(dir, ManifestFile), data)
}

// request notes more runs that the folder should hold.
func (m *Manifest) request(requests []record.Request) {
	type key struct {
		arm, env string
		budget   record.Budget
	}
	place := map[key]int{}
	var merged []record.Request
	for _, r := range append(m.Requests, requests...) {
		k := key{r.Arm, r.Env, r.Budget}
		if i, found := place[k]; found {
			merged[i].Seeds, merged[i].Refusal = merged[i].Seeds.Union(r.Seeds), r.Refusal
			continue
		}
		place[k], merged = len(merged), append(merged, r)
	}
	m.Requests = merged
}

// Find returns dir if it is a result folder, and otherwise the result folders directly under it.
func Find(dir string) ([]string, error) {
	if isResultFolder(dir) {
		return []string{dir}, nil
	}
	children, err := os.ReadDir(dir)
	if err != nil {
		return nil, err
	}
	var found []string
	for _, child := range children {
		if path := filepath.Join(dir, child.Name()); isResultFolder(path) {
			found = append(found, path)
		}
	}
	if len(found) == 0 {
		return nil, fmt.Errorf("%s is not a result folder and holds none: there is no %s or %s of ctlbench's", dir, ManifestFile, RunsFile)
	}
	return found, nil
}

func isResultFolder(dir string) bool {
	if exists(filepath.Join(dir, RunsFile)) || hasLogs(dir) {
		return true
	}
	_, err := ReadManifest(dir)
	return exists(filepath.Join(dir, ManifestFile)) && !errors.Is(err, errForeign)
}

func exists(path string) bool {
	_, err := os.Lstat(path)
	return err == nil
}
