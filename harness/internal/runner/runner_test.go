package runner_test

import (
	"context"
	"errors"
	"math"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/ctlbench/ctlbench/harness/internal/experiment"
	"github.com/ctlbench/ctlbench/harness/internal/runner"
	"github.com/ctlbench/ctlbench/harness/internal/store"
	"github.com/ctlbench/ctlbench/harness/record"
)

const (
	probeArm  = "; [[arm]]; agent='probe'"
	mixedArms = "; [[arm]]; agent='ace'; [[arm]]; agent='lqr'; [[arm]]; agent='random:search'; [[arm]]; agent='pid'; [[arm]]; agent='random'" +
		"; [[arm]]; agent='generative:compact'; set={train_steps=3, descent_steps=2}" +
		"; [[arm]]; agent='dqn'; set={hidden=8, warm_up=50, train_every=16, updates=2}"
)

var everyEpisode = runner.Options{CheckpointEvery: time.Nanosecond}

func TestWorkersAndShardsDoNotChangeTheBytes(t *testing.T) {
	const text = "seeds='0-4'; episodes=8; evaluate={every=4, episodes=2}" + mixedArms
	want := undisturbed(t, text, "evaluations.csv")
	many, shared, merged := t.TempDir(), t.TempDir(), t.TempDir()
	run(t, many, text, runner.Options{Workers: 7})
	var parts []string
	for i := range 3 {
		parts = append(parts, t.TempDir())
		for _, dir := range []string{shared, parts[i]} {
			if _, err := try(t.Context(), plan(t, text).Shard(i+1, 3), dir, runner.Options{}); err != nil {
				t.Fatal(err)
			}
		}
	}
	if _, err := store.Merge(merged, parts); err != nil {
		t.Fatal(err)
	}
	for name, dir := range map[string]string{"7 workers": many, "shards in one folder": shared, "merged shards": merged} {
		if tables(t, dir, "evaluations.csv") != want {
			t.Errorf("%s differ from one worker", name)
		}
	}
}

func TestEvaluationDoesNotDisturbTraining(t *testing.T) {
	const text = "seeds='0-1'; episodes=12"
	_, plain, _ := strings.Cut(undisturbed(t, text+mixedArms), "arm,env,seed,episode,")
	_, scored, _ := strings.Cut(undisturbed(t, text+"; evaluate={every=1, episodes=1}"+mixedArms), "arm,env,seed,episode,")
	if plain == "" || plain != scored {
		t.Error("the training episodes differ")
	}
}

func TestALargerRequestGivesTheBytesOfOneGo(t *testing.T) {
	want := undisturbed(t, "seeds='0-2'; episodes=20"+mixedArms)
	for name, options := range map[string]runner.Options{"from checkpoints": everyEpisode, "mostly from the seed": {}} {
		dir := t.TempDir()
		run(t, dir, "seeds='0-1'; episodes=20; stop_at='first-success'"+mixedArms, options)
		run(t, dir, "seeds='0-2'; episodes=10"+mixedArms, options)
		if run(t, dir, "seeds='0-2'; episodes=20"+mixedArms, options); tables(t, dir) != want {
			t.Errorf("%s: the tables differ", name)
		}
		if counts := run(t, dir, "seeds='1'; episodes=5"+mixedArms, options); counts.toRun != 0 || tables(t, dir) != want {
			t.Errorf("%s: a smaller request ran %d runs or changed the tables", name, counts.toRun)
		}
	}
}

func TestAShortRunOfALargeAgentLeavesNoCheckpointUnlessItHasOne(t *testing.T) {
	for want, options := range []runner.Options{{}, everyEpisode} {
		dir := t.TempDir()
		run(t, dir, "seeds='0'; episodes=2; [[arm]]; agent='dqn'", options)
		if files, _ := filepath.Glob(filepath.Join(dir, "records", "*", "*.checkpoint")); len(files) != want {
			t.Errorf("there are %d checkpoints, want %d", len(files), want)
		}
	}
}

func TestAStoppedRunTakesOnALargerBudgetWithoutRunning(t *testing.T) {
	const rest = "; stop_at='first-success'; [[arm]]; agent='lqr'"
	dir := t.TempDir()
	run(t, dir, "episodes=50"+rest, runner.Options{})
	if counts := run(t, dir, "episodes=90"+rest, runner.Options{}); counts.toRun != 0 || tables(t, dir) != undisturbed(t, "episodes=90"+rest) {
		t.Errorf("%d runs ran, or the tables differ", counts.toRun)
	}
}

// interrupted leaves one run of 30 episodes with a checkpoint after its 11th, and returns that file.
func interrupted(t *testing.T, dir string) (text, checkpoint string) {
	text = "seeds='0'; episodes=30" + probeArm
	ctx, cancel := context.WithCancel(t.Context())
	hook(t, func(p *probe, _ []float32) error {
		if p.episodes == 10 {
			cancel()
		}
		return nil
	})
	_, err := try(ctx, plan(t, text), dir, runner.Options{})
	files, _ := filepath.Glob(filepath.Join(dir, "records", "*", "*.checkpoint"))
	if !errors.Is(err, context.Canceled) || len(files) != 1 {
		t.Fatalf("got %v and the checkpoints %v", err, files)
	}
	episodesPlayed.Store(0)
	return text, files[0]
}

func TestAnInterruptedRunGoesOnFromItsCheckpoint(t *testing.T) {
	for name, want := range map[string]int64{"intact": 19, "cut": 30} {
		dir := t.TempDir()
		text, checkpoint := interrupted(t, dir)
		if name == "cut" {
			if err := os.Truncate(checkpoint, 100); err != nil {
				t.Fatal(err)
			}
		}
		run(t, dir, text, runner.Options{})
		if played := episodesPlayed.Load(); played != want || tables(t, dir) != undisturbed(t, text) {
			t.Errorf("%s checkpoint: %d episodes were played, want %d; or the tables differ", name, played, want)
		}
	}
}

func TestAFaultFailsItsOwnRunAndIsTriedAgain(t *testing.T) {
	const text = "seeds='0-2'; episodes=5; success='return>=1'" + probeArm
	want := undisturbed(t, text)
	for message, fault := range faults {
		var struck atomic.Bool
		hook(t, func(p *probe, action []float32) error {
			if p.episodes == 2 && !struck.Swap(true) {
				return fault(action)
			}
			return nil
		})
		dir := t.TempDir()
		run(t, dir, text, runner.Options{Workers: 1, StallTimeout: 500 * time.Millisecond})
		arm := experiment.Arms(export(t, dir))[0]
		failed, firstSuccess := arm.Runs[0], arm.Columns["first_success"]
		if failed.Status != record.Failed || !strings.Contains(failed.Error, message) || len(failed.Episodes) != 2 ||
			!math.IsNaN(firstSuccess[0]) || firstSuccess[1] != 1 || firstSuccess[2] != 1 {
			t.Errorf("%s: got %+v", message, arm.Runs)
		}
		if counts := run(t, dir, text, runner.Options{}); counts != (tally{reused: 2, toRun: 1}) || tables(t, dir) != want {
			t.Errorf("%s: the retry did %+v, or the tables differ", message, counts)
		}
	}
}

func TestAFailedExtensionShowsAndLosesNothing(t *testing.T) {
	const short = "seeds='0'; episodes=5" + probeArm
	dir := t.TempDir()
	run(t, dir, short, runner.Options{})
	hook(t, func(p *probe, action []float32) error {
		if p.episodes == 7 {
			return faults["gave up"](action)
		}
		return nil
	})
	if run(t, dir, "seeds='0'; episodes=9"+probeArm, runner.Options{}); export(t, dir).Series[0].Runs[0].Status != record.Failed {
		t.Error("the failure is hidden")
	}
	if run(t, dir, short, runner.Options{}); tables(t, dir) != undisturbed(t, short) {
		t.Error("the shorter run is lost")
	}
}

// edit changes the probe from its 9th episode on, as a change to its learning would.
func edit(p *probe, action []float32) error {
	if p.episodes >= 8 {
		action[0] = 1
	}
	return nil
}

func TestAnEditedAgentNeverGetsItsOldResults(t *testing.T) {
	const text = "seeds='0-1'; episodes=10" + probeArm
	dir := t.TempDir()
	run(t, dir, text, runner.Options{})
	old := tables(t, dir)
	if counts := run(t, dir, text, runner.Options{Machine: store.Machine{Build: "same code"}}); counts.reused != 2 {
		t.Errorf("an equal build reused %d runs", counts.reused)
	}
	hook(t, edit)
	edited := runner.Options{Machine: store.Machine{Build: "edited"}}
	if _, err := try(t.Context(), plan(t, text), dir, edited); err == nil || !strings.Contains(err.Error(), "--fresh probe") || tables(t, dir) != old {
		t.Errorf("the edited build gave %v, or changed the tables", err)
	}
	edited.Fresh = []string{"probe"}
	run(t, dir, text, edited)
	setAside, _ := filepath.Glob(filepath.Join(dir, "set-aside", "*", "records", "*", "*.runlog"))
	if now := tables(t, dir); now == old || now != undisturbed(t, text) || len(setAside) == 0 {
		t.Errorf("--fresh kept old runs, or lost them: %v", setAside)
	}
}

func TestAnEditedAgentNeverGoesOnFromAnOldCheckpoint(t *testing.T) {
	dir := t.TempDir()
	text, _ := interrupted(t, dir)
	hook(t, edit)
	_, err := try(t.Context(), plan(t, text), dir, runner.Options{Machine: store.Machine{Build: "edited"}})
	if _, refused := errors.AsType[*runner.StaleError](err); !refused {
		t.Errorf("got %v", err)
	}
}

func TestFreshEmptiesTheTablesBeforeAnyRunEnds(t *testing.T) {
	const text = "seeds='0'; episodes=3" + probeArm
	dir := t.TempDir()
	run(t, dir, text, runner.Options{})
	export(t, dir)
	var during []byte
	hook(t, func(*probe, []float32) (err error) {
		during, err = os.ReadFile(filepath.Join(dir, store.RunsFile))
		return err
	})
	if run(t, dir, text, runner.Options{Fresh: []string{"probe"}}); strings.Count(string(during), "\n") != 1 {
		t.Errorf("runs.csv was\n%s", during)
	}
}

func TestAnArmNeverMixesSettings(t *testing.T) {
	dir := t.TempDir()
	run(t, dir, "episodes=2"+probeArm, runner.Options{})
	for change, want := range map[string]string{"set={knob=1}": "knob: 0, now 1", "env_set={length=1}": "length: 0.5, now 1", "success='return>=9'": "survive, now return>=9"} {
		if _, err := try(t.Context(), plan(t, "seeds='50'; "+change+probeArm), dir, runner.Options{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s gave %v", change, err)
		}
	}
}

func TestSavedModelsGiveTheSameTransferTrials(t *testing.T) {
	const (
		arms = "; seeds='0-1'; [[arm]]; agent='generative:compact'; set={train_steps=5, descent_steps=2}"
		grid = "transfer={amplitudes=[1], periods=[200], trials=2, steps=300}; "
	)
	trained, direct, reused := t.TempDir(), t.TempDir(), t.TempDir()
	run(t, trained, "episodes=10"+arms, runner.Options{})
	run(t, trained, "episodes=10"+arms, runner.Options{SaveModels: true})
	run(t, direct, grid+"episodes=10"+arms, runner.Options{})
	load := grid + "episodes=0" + arms + "; weights='" + trained + "'"
	run(t, reused, load, runner.Options{})
	trials := func(dir string) string {
		text, _, _ := strings.Cut(tables(t, dir, "transfer.csv"), "arm,env,seed,episodes")
		return text
	}
	if want := trials(direct); strings.Count(want, "\n") != 5 || trials(reused) != want {
		t.Errorf("got\n%s\nwant\n%s", trials(reused), want)
	}
	run(t, trained, "episodes=15"+arms, runner.Options{})
	if _, err := try(t.Context(), plan(t, load), reused, runner.Options{}); err == nil || !strings.Contains(err.Error(), "other weights") {
		t.Errorf("changed weights gave %v", err)
	}
}
