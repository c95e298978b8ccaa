package weights

import (
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"

	"github.com/ctlbench/ctlbench/gym"
	"github.com/ctlbench/ctlbench/harness/record"
	"github.com/nlpodyssey/safetensors"
)

// metadataKey names, in a file's metadata, the JSON of the agent and the task that saved it.
const metadataKey = "ctlbench"

// origin is the part of an entry that a file carries.
type origin struct {
	Agent record.Component `json:"agent"`
	Task  record.Component `json:"task"`
	Spec  gym.Spec         `json:"spec"`
}

func metadataOf(entry *record.Entry) (map[string]string, error) {
	if entry == nil {
		return nil, nil
	}
	text, err := json.Marshal(origin{entry.Agent, entry.Task, entry.Spec})
	return map[string]string{metadataKey: string(text)}, err
}

// SavedBy returns the agent, the task and the spec of the run that saved a file, or nil if they are not known.
// A file that does not carry them is known for as long as it lies in its result folder.
func SavedBy(path string) *record.Entry {
	if data, err := readFile(path); err == nil {
		var o origin
		if _, header, err := safetensors.ReadMetadata(data); err == nil && json.Unmarshal([]byte(header.Metadata()[metadataKey]), &o) == nil && o.Agent.Name != "" {
			return &record.Entry{Env: o.Spec.ID, Agent: o.Agent, Task: o.Task, Spec: o.Spec}
		}
	}
	path, _ = filepath.Abs(path)                 // an error leaves no path, and so no entries
	dir := filepath.Join(path, "..", "..", "..") // past models/ARM-TASK-HASH
	entries, _ := entriesOf(dir)
	for _, entry := range entries {
		if Dir(dir, &entry) == filepath.Dir(path) {
			return &entry
		}
	}
	return nil
}

func entriesOf(dir string) ([]record.Entry, error) {
	var manifest struct{ Entries []record.Entry }
	data, err := os.ReadFile(filepath.Join(dir, "manifest.json"))
	if err == nil {
		err = json.Unmarshal(data, &manifest)
	}
	return manifest.Entries, err
}

// Find returns a file as it is, and of a result folder the one model that fits. What is empty or nil fits any.
func Find(path, arm, env string, seed *uint64) (file string, err error) {
	if info, err := os.Stat(path); err != nil || !info.IsDir() {
		return path, err
	}
	entries, err := entriesOf(path)
	if err != nil {
		return "", fmt.Errorf("%s is not a result folder: %w", path, err)
	}
	var all, chosen []string
	for _, e := range entries {
		files, _ := os.ReadDir(Dir(path, &e)) // an arm without models has no folder
		for _, saved := range files {
			its, err := strconv.ParseUint(strings.TrimSuffix(strings.TrimPrefix(saved.Name(), "seed-"), ".safetensors"), 10, 64)
			if err != nil {
				continue
			}
			name := fmt.Sprintf("arm=%q, env=%q, seed=%d", e.Arm, e.Env, its)
			if all = append(all, name); (arm == "" || arm == e.Arm) && (env == "" || env == e.Env || env == e.Task.Name) && (seed == nil || *seed == its) {
				file, chosen = Path(path, &e, its), append(chosen, name)
			}
		}
	}
	switch {
	case len(chosen) == 1:
		return file, nil
	case len(all) == 0:
		return "", errors.New(path + " has no models: run its study with --save-models")
	case len(chosen) == 0:
		return "", fmt.Errorf("%s has no such model: its %d run from %s to %s", path, len(all), all[0], all[len(all)-1])
	}
	return "", fmt.Errorf("%s has %d such models, from %s to %s: choose one by its arm, env or seed", path, len(chosen), chosen[0], chosen[len(chosen)-1])
}
