package harness_test

import (
	"fmt"
	"path/filepath"
	"regexp"
	"slices"
	"testing"

	_ "github.com/ctlbench/ctlbench/cli" // the built-in tasks and agents
	"github.com/ctlbench/ctlbench/harness/internal/compare"
	"github.com/ctlbench/ctlbench/harness/internal/experiment"
	"github.com/ctlbench/ctlbench/harness/internal/metric"
	"github.com/ctlbench/ctlbench/harness/internal/store"
	"github.com/ctlbench/ctlbench/harness/internal/study"
	"github.com/ctlbench/ctlbench/harness/record"
)

// repeat plays a published run again, and wants its first success, episodes before solve and hash.
func repeat(t *testing.T, published *metric.Arm, i int) {
	setup, err := experiment.Recorded(published.Entry, "", "")
	if err != nil {
		t.Fatal(err)
	}
	want := &published.Rows[i]
	budget := record.Budget{Episodes: want.Episodes}
	if want.Failed() {
		budget.Episodes = want.Budget
	}
	session := setup.NewSession(want.Seed, budget)
	defer session.Close()
	switch err := session.Finish(); {
	case want.Failed() && err == nil:
		t.Fatalf("seed %d is published as failed, and no longer fails", want.Seed)
	case want.Failed():
		return
	case err != nil:
		t.Fatal(err)
	}
	outcome := func(a *metric.Arm, i int) (text string) {
		for _, name := range []string{"first_success", "solved"} {
			if column := a.Columns[name]; column != nil {
				text += fmt.Sprintf("%s %v, ", name, column[i])
			}
		}
		return text + "hash " + a.Rows[i].SHA256
	}
	repeated := metric.NewArm(&record.Series{Entry: *published.Entry, Runs: []record.Run{session.Run}}, published.Metrics, nil)
	if outcome(repeated, 0) != outcome(published, i) {
		t.Errorf("seed %d has %s; published are %s. If that is meant, raise the agent's or task's Version and publish its arms again",
			want.Seed, outcome(repeated, 0), outcome(published, i))
	}
}

// repeatSome repeats the last runs of each arm in a folder whose "LABEL on TASK" matches a pattern.
func repeatSome(t *testing.T, dir, pattern string, runs int) {
	folders, err := compare.Read(filepath.Join("../results", dir))
	if err != nil {
		t.Fatal(err)
	}
	chosen, repeated := regexp.MustCompile("^("+pattern+")$"), 0
	for _, folder := range folders {
		for _, arm := range folder.Arms {
			if !chosen.MatchString(arm.Label + " on " + arm.Env) {
				continue
			}
			for i := max(len(arm.Rows)-runs, 0); i < len(arm.Rows); i++ {
				repeated++
				t.Run(folder.Study+"/"+arm.Label+"/"+arm.Env, func(t *testing.T) {
					t.Parallel()
					repeat(t, arm, i)
				})
			}
		}
	}
	if repeated == 0 {
		t.Errorf("no arm in %s matches %s", dir, pattern)
	}
}

func TestPublishedFirstSuccessRunsRepeat(t *testing.T) { repeatSome(t, "first-success", ".*", 2) }

func TestPublishedGoalsRunsRepeat(t *testing.T) {
	repeatSome(t, "goals", "generative on MountainCar-v0", 1)
}

func TestPublishedSuiteRunsRepeat(t *testing.T) {
	repeatSome(t, "suite", "(random|random:search|ppo) on .*", 1)
}

// TestTheBinaryCarriesTheFullSuite fails if the study has changed and was not published again: score would then rank an agent among arms of another protocol.
func TestTheBinaryCarriesTheFullSuite(t *testing.T) {
	full, err := study.Open("suite", "full")
	if err != nil {
		t.Fatal(err)
	}
	plan, err := full.Resolve(&study.Flags{})
	if err != nil {
		t.Fatal(err)
	}
	arms, _ := store.PublishedSuite()
	if gaps := metric.Gaps(plan.Requests, arms); gaps != nil || len(arms) != len(plan.Jobs) {
		t.Fatalf("%d arms on tasks are published, and the study has %d: %v", len(arms), len(plan.Jobs), metric.GapNotes(gaps))
	}
	for _, job := range plan.Jobs {
		a := arms[slices.IndexFunc(arms, func(a *metric.Arm) bool { return a.Name() == job.Name() })]
		if differences := a.Entry.Differences(&job.Entry); differences != nil || a.Columns["return_after"] == nil {
			t.Errorf("%s is published without returns, or with differences: %v", job.Name(), differences)
		}
	}
}

// TestPublishedImageRunsRepeat takes arms whose runs last seconds. make stress takes them all.
func TestPublishedImageRunsRepeat(t *testing.T) {
	for study, pattern := range map[string]string{
		"control":              `e2c on .*|(oracle|random) on (Planar|PixelPendulum|Obstacles)-v0`,
		"disturbances":         `e2c env.disturbance=all on Planar-v0`,
		"e2c-presets":          `e2c:fast on .*`,
		"ablation":             `base on Planar-v0`,
		"exploration":          `.* on Line-v0|(explore|explore:adversarial) on Corridor-v0`,
		"exploration-variants": `carried over on .*`,
		"unseen-maps":          `explore env.layout=0 .*`,
	} {
		t.Run(study, func(t *testing.T) {
			t.Parallel()
			repeatSome(t, study, pattern, 1)
		})
	}
}
