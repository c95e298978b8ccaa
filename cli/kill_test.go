//go:build unix

package cli

import (
	"bytes"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"
	"time"

	"github.com/ctlbench/ctlbench/exact"
)

func mixedStudy(out string) *exec.Cmd {
	return exec.Command("ctlbench", strings.Fields(`run --agent ace --agent lqr --agent dqn --agent generative:compact
		--set train_steps=10 --set dqn.hidden=16 --set dqn.warm_up=100 --seeds 0-5 --episodes 40 --evaluate-every 20
		--checkpoint-every 5ms --no-report --out `+out)...)
}

// testKills stops a study with signals at random moments, and wants the tables of an undisturbed one.
func testKills(t *testing.T, kills int) {
	calm, start := t.TempDir(), time.Now()
	if output, err := mixedStudy(calm).CombinedOutput(); err != nil {
		t.Fatalf("%v: %s", err, output)
	}
	const killsPerFolder = 10
	longestWait, random, struck := time.Since(start)/4, exact.NewRand(1), 0
	for range kills / killsPerFolder {
		dir := t.TempDir()
		for i := range killsPerFolder {
			study := mixedStudy(dir)
			if err := study.Start(); err != nil {
				t.Fatal(err)
			}
			time.Sleep(time.Duration(random.Uniform(0, float64(longestWait))))
			_ = study.Process.Signal([]os.Signal{os.Kill, os.Kill, os.Kill, os.Interrupt, syscall.SIGTERM}[i%5]) // it may have ended
			if study.Wait() != nil {
				struck++
			}
		}
		if output, err := mixedStudy(dir).CombinedOutput(); err != nil {
			t.Fatalf("%v: %s", err, output)
		}
		for _, name := range []string{"runs.csv", "episodes.csv", "evaluations.csv"} {
			got, _ := os.ReadFile(filepath.Join(dir, name))
			if want, err := os.ReadFile(filepath.Join(calm, name)); err != nil || !bytes.Equal(got, want) {
				t.Errorf("%s differs from the undisturbed one (%v)", name, err)
			}
		}
	}
	if struck == 0 {
		t.Error("no signal met a running study")
	}
}

func TestAKilledStudyResumesToTheSameBytes(t *testing.T) { testKills(t, 30) }
