//go:build unix

package cli

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"
	"time"

	"github.com/ctlbench/ctlbench/exact"
)

// mixedStudy is one of each protocol and a search, all into one folder.
var mixedStudy = []string{"episodes", "control", "exploration", "goals", "suite", "search"}

func runPart(part, out string) *exec.Cmd {
	command := []string{"run", "--no-report"}
	if part == "search" {
		command = []string{"tune"}
	}
	return exec.Command("ctlbench", append(command, "testdata/studies/"+part+".toml", "--checkpoint-every", "5ms", "--out", out)...)
}

// finish runs the mixed study to its end, and returns how long each part took.
func finish(t *testing.T, out string) (took []time.Duration) {
	for _, part := range mixedStudy {
		start := time.Now()
		if output, err := runPart(part, out).CombinedOutput(); err != nil {
			t.Fatalf("%s: %v: %s", part, err, output)
		}
		took = append(took, time.Since(start))
	}
	return took
}

// testKills signals a study at random moments until so many SIGKILLs have met it running, and wants the tables of an undisturbed one.
func testKills(t *testing.T, kills int) {
	signals := []os.Signal{os.Kill, os.Kill, os.Interrupt, os.Kill, os.Kill, syscall.SIGTERM}
	calm, random, struck := t.TempDir(), exact.NewRand(1), 0
	took := finish(t, calm)
	for folders := 0; struck < kills; folders++ {
		if folders > kills {
			t.Fatalf("only %d kills met a running study", struck)
		}
		dir := t.TempDir()
		for _, signal := range signals {
			for i, part := range mixedStudy {
				study := runPart(part, dir)
				if err := study.Start(); err != nil {
					t.Fatal(err)
				}
				time.Sleep(time.Duration(random.Uniform(0, 0.6*float64(took[i]))))
				_ = study.Process.Signal(signal) // it may have ended
				if study.Wait() != nil && signal == os.Kill {
					struck++
				}
			}
		}
		finish(t, dir)
		for _, name := range []string{"runs.csv", "episodes.csv", "evaluations.csv", "control.csv", "predictions.csv", "coverage.csv", "goals.csv", "best.toml"} {
			got, _ := os.ReadFile(filepath.Join(dir, name))
			if want, err := os.ReadFile(filepath.Join(calm, name)); err != nil || !bytes.Equal(got, want) {
				t.Errorf("%s differs from the undisturbed one (%v)", name, err)
			}
		}
	}
}

func TestAKilledStudyResumesToTheSameBytes(t *testing.T) { testKills(t, 20) }
