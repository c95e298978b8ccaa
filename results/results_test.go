// Package results_test checks that this code still makes the published runs.
package results_test

import (
	"testing"

	_ "github.com/ctlbench/ctlbench/cli" // the built-in tasks and agents
	"github.com/ctlbench/ctlbench/harness/compare"
	"github.com/ctlbench/ctlbench/harness/protocol"
	"github.com/ctlbench/ctlbench/harness/record"
)

// repeat plays a published run again, and wants its first success, episodes before solve and hash.
func repeat(t *testing.T, entry *record.Entry, want record.Outcome) {
	setup, err := protocol.Recorded(entry, "", "")
	if err != nil {
		t.Fatal(err)
	}
	session := setup.NewSession(want.Seed)
	defer session.Close()
	if err := session.Play(record.Budget{Episodes: want.Episodes}); err != nil {
		t.Fatal(err)
	}
	got := entry.Outcome(&session.Run)
	if got.FirstSuccess != want.FirstSuccess || got.Solved != want.Solved || got.SHA256 != want.SHA256 {
		t.Errorf("seed %d: first success %d, solved %d, hash %.8s; published are %d, %d and %.8s. "+
			"If that is meant, raise the agent's or task's Version and publish its arms again",
			want.Seed, got.FirstSuccess, got.Solved, got.SHA256, want.FirstSuccess, want.Solved, want.SHA256)
	}
}

// repeatSome repeats the last runs of every arm in a folder.
func repeatSome(t *testing.T, dir string, runs int) {
	folders, err := compare.Read(dir)
	if err != nil {
		t.Fatal(err)
	}
	for _, folder := range folders {
		for _, arm := range folder.Arms {
			for _, outcome := range arm.Runs[max(len(arm.Runs)-runs, 0):] {
				t.Run(folder.Study+"/"+arm.Label+"/"+arm.Env, func(t *testing.T) {
					t.Parallel()
					repeat(t, arm.Entry, outcome)
				})
			}
		}
	}
}

func TestPublishedFirstSuccessRunsRepeat(t *testing.T) { repeatSome(t, "first-success", 2) }
