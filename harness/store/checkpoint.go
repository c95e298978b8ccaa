package store

import (
	"fmt"
	"os"
	"path/filepath"

	"github.com/ctlbench/ctlbench/harness/record"
	"github.com/ctlbench/ctlbench/internal/files"
)

// Checkpoint is a run between two episodes, with the snapshots that let it go on.
type Checkpoint struct {
	Entry       *record.Entry
	Build       string
	Run         *record.Run
	Agent, Task []byte
}

const checkpointName = "seed-%d.checkpoint"

func checkpointPath(dir string, entry *record.Entry, seed uint64) string {
	return filepath.Join(entryDir(dir, entry), fmt.Sprintf(checkpointName, seed))
}

// SaveCheckpoint replaces the checkpoint of the run's seed.
func (f *Folder) SaveCheckpoint(entry *record.Entry, run *record.Run, agent, task []byte) error {
	data, err := (&line{Format: Format, Entry: entry, Build: f.build, Run: run, Agent: agent, Task: task}).encode()
	if err != nil {
		return err
	}
	return files.WriteBytes(checkpointPath(f.Dir, entry, run.Seed), data)
}

// ReadCheckpoint returns a seed's checkpoint. It returns nil if there is none or it is
// damaged: either way the run starts again from its seed, and gives the same record.
func ReadCheckpoint(dir string, entry *record.Entry, seed uint64) *Checkpoint {
	data, err := os.ReadFile(checkpointPath(dir, entry, seed))
	var l line
	if err != nil || !l.decode(data) || l.Format > Format || l.Entry == nil || l.Run == nil || l.Run.Seed != seed {
		return nil
	}
	return &Checkpoint{Entry: l.Entry, Build: l.Build, Run: l.Run, Agent: l.Agent, Task: l.Task}
}

// CheckpointSeeds returns the seeds of an entry that have a checkpoint.
func CheckpointSeeds(dir string, entry *record.Entry) (seeds record.Seeds) {
	for _, path := range glob(entryDir(dir, entry), "*.checkpoint") {
		var seed uint64
		if _, err := fmt.Sscanf(filepath.Base(path), checkpointName, &seed); err == nil {
			seeds = append(seeds, seed)
		}
	}
	return seeds.Union(nil)
}
