package runner_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/ctlbench/ctlbench/harness/internal/runner"
	"github.com/ctlbench/ctlbench/harness/internal/store"
	"github.com/ctlbench/ctlbench/harness/internal/study"
	"github.com/ctlbench/ctlbench/harness/internal/weights"
	"github.com/ctlbench/ctlbench/harness/record"
)

// built returns the options of a binary of its own, whose agents have this hash.
func built(code string) runner.Options {
	return runner.Options{Workers: 1, Machine: store.Machine{Build: "build " + code}, Code: func(*study.Job) string { return code }}
}

func wantStale(t *testing.T, text, dir string, options runner.Options, reason string) {
	t.Helper()
	_, err := try(t.Context(), plan(t, text), dir, options)
	if stale, refused := errors.AsType[*runner.StaleError](err); !refused || !strings.Contains(stale.Reason, reason) {
		t.Errorf("got %v, want a refusal with %q", err, reason)
	}
}

func TestOtherCodeRepeatsEverySavedRunOnce(t *testing.T) {
	const text = "seeds='0-3'; episodes=5" + probeArm
	dir, want := t.TempDir(), undisturbed(t, text)
	rebuilt := built("b")
	rebuilt.Machine.Build = "rebuilt"
	// The same binary finds another hash where its source is missing.
	moved := built("b")
	moved.Code = func(*study.Job) string { return "no source" }
	for i, step := range []struct {
		options runner.Options
		played  int64
	}{{built("a"), 20}, {built("a"), 0}, {built("b"), 20}, {built("b"), 0}, {moved, 0}, {rebuilt, 5}, {rebuilt, 0}, {built("a"), 20}} {
		episodesPlayed.Store(0)
		if run(t, dir, text, step.options); episodesPlayed.Load() != step.played || tables(t, dir) != want {
			t.Errorf("command %d played %d episodes, want %d; or the tables differ", i+1, episodesPlayed.Load(), step.played)
		}
	}
}

func TestOtherCodeTakesNoCheckpointAndNoFailure(t *testing.T) {
	dir := t.TempDir()
	text, _ := interrupted(t, dir)
	hook(t, func(_ *probe, action []float32) error { return faults["gave up"](action) })
	run(t, dir, "seeds='1'; episodes=30"+probeArm, runner.Options{})
	onAct.Store(nil)
	run(t, dir, text, built("mended"))
	if played := episodesPlayed.Load(); played != 30 || tables(t, dir) != undisturbed(t, text) {
		t.Errorf("%d episodes were played, want 30; or the tables differ", played)
	}
}

func TestOtherCodeMustRepeatTheSavedWeights(t *testing.T) {
	const text = "seeds='0'; episodes=2; [[arm]]; agent='dqn'; set={hidden=4}"
	dir, first := t.TempDir(), built("a")
	first.SaveModels = true
	run(t, dir, text, first)
	run(t, dir, text, built("b"))
	path := weights.Path(dir, &export(t, dir).Series[0].Entry, 0)
	arrays, _, err := weights.Read(path)
	for _, array := range arrays {
		array.Data[0]++
	}
	if err := errors.Join(err, weights.Write(path, arrays, nil)); err != nil {
		t.Fatal(err)
	}
	wantStale(t, text, dir, built("c"), "other weights")
}

// meanwhile calls do within the third episode of a probe's run, once.
func meanwhile(t *testing.T, do func()) {
	var done atomic.Bool
	hook(t, func(p *probe, _ []float32) error {
		if p.episodes == 2 && !done.Swap(true) {
			do()
		}
		return nil
	})
}

func TestACommandStopsOnceItsArmIsTakenOver(t *testing.T) {
	const text = "seeds='0'; episodes=5" + probeArm
	fresh := built("a")
	fresh.Fresh = []string{"probe"}
	for name, other := range map[string]runner.Options{"other code": built("b"), "--fresh": fresh} {
		dir, otherPlan := t.TempDir(), plan(t, text)
		var otherErr error
		meanwhile(t, func() { _, otherErr = try(context.Background(), otherPlan, dir, other) })
		_, err := try(t.Context(), plan(t, "seeds='1-9'; episodes=5"+probeArm), dir, built("a"))
		if !errors.Is(err, store.ErrTakenOver) || otherErr != nil || tables(t, dir) != undisturbed(t, text) || len(export(t, dir).Warnings) > 0 {
			t.Errorf("%s: got %v and %v, or the arm is not the later command's alone", name, err, otherErr)
		}
	}
}

func TestACommandKeepsTheRequestsOfOneThatStartsMeanwhile(t *testing.T) {
	const text = "seeds='0'; episodes=5" + probeArm
	dir, otherPlan := t.TempDir(), plan(t, "episodes=1; [[arm]]; agent='pid'").Shard(1, 2)
	run(t, dir, text, built("a"))
	var otherErr error
	meanwhile(t, func() { _, otherErr = try(context.Background(), otherPlan, dir, built("a")) })
	run(t, dir, text, built("b"))
	if requests := export(t, dir).Requests; otherErr != nil || len(record.ByArm(requests)) != 2 {
		t.Errorf("got %v and the requests %v", otherErr, requests)
	}
}

func TestADamagedOrLostClaimCostsNoRun(t *testing.T) {
	const text = "seeds='0-2'; episodes=3" + probeArm
	for name, harm := range map[string]func(string) error{"lost": os.Remove, "damaged": func(path string) error { return os.Truncate(path, 10) }} {
		dir := t.TempDir()
		run(t, dir, "seeds='0'; episodes=3"+probeArm, built("a"))
		run(t, dir, "seeds='0-1'; episodes=3"+probeArm, built("b"))
		claims, _ := filepath.Glob(filepath.Join(dir, "records", "*", "generation-1.claim"))
		if len(claims) != 1 || harm(claims[0]) != nil {
			t.Fatalf("the claims are %v", claims)
		}
		if run(t, dir, text, built("b")); tables(t, dir) != undisturbed(t, text) {
			t.Errorf("%s: the tables differ", name)
		}
	}
}

func TestOneOfTheSettingsThatStartTogetherGetsTheArm(t *testing.T) {
	for range 30 {
		dir, problems := t.TempDir(), make([]error, 4)
		var group sync.WaitGroup
		for knob := range problems {
			p := plan(t, fmt.Sprintf("seeds='0'; episodes=1; set={knob=%d}", knob)+probeArm)
			group.Go(func() { _, problems[knob] = try(t.Context(), p, dir, runner.Options{}) })
		}
		group.Wait()
		results := export(t, dir)
		for knob, err := range problems {
			_, refused := errors.AsType[*runner.StaleError](err)
			if won := fmt.Sprint(results.Series[0].Agent.Settings["knob"]) == fmt.Sprint(knob); won != (err == nil) || won == refused {
				t.Fatalf("the arm has %v, and the commands gave %v", results.Series[0].Agent.Settings, problems)
			}
		}
		if len(results.Warnings) > 0 || len(results.Requests) != 1 {
			t.Fatalf("the folder has the warnings %q and the requests %v", results.Warnings, results.Requests)
		}
	}
}
