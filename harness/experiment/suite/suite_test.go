package suite

import (
	"encoding/json"
	"math"
	"slices"
	"strings"
	"testing"

	"github.com/ctlbench/ctlbench/agents"
	"github.com/ctlbench/ctlbench/gym"
	"github.com/ctlbench/ctlbench/harness/internal/experiment"
	"github.com/ctlbench/ctlbench/harness/internal/present"
	"github.com/ctlbench/ctlbench/harness/record"
)

// The made-up tasks have episodes of 10 steps, which succeed with a return of 100.
const episodeSteps, success, testReturnAfter, horizon = 10, 100, 100, 10_000

// fake is an agent on some tasks. Its episodes return its level, but for the one that ends at the step of its success.
type fake struct {
	label            string
	given            agents.Given
	plays, refuses   string
	level            float64
	succeeds, budget int
	fails            bool
}

func (f fake) run(seed uint64, budget record.Budget, spec *gym.Spec) record.Run {
	run, cutoff := record.Run{Seed: seed}, record.Cutoff{Budget: budget, Spec: spec}
	for !cutoff.Reached(run.Episodes) {
		episode := record.Episode{Steps: episodeSteps, Return: f.level}
		if run.Episodes.Steps()+episodeSteps == f.succeeds {
			episode.Return = success
		}
		run.Episodes = append(run.Episodes, episode)
	}
	if cutoff.Label(&run); f.fails {
		run.Status = record.Failed
	}
	return run
}

func studyOf(t *testing.T, fakes ...fake) *present.Study {
	var results record.Results
	p := protocol{testReturnAfter}
	text, _ := json.Marshal(p)
	for _, f := range fakes {
		budget, err := p.Budget(experiment.Asked{Steps: &f.budget})
		if err != nil {
			t.Fatal(err)
		}
		for env := range strings.FieldsSeq(f.plays) {
			s := record.Series{Arm: f.label, Env: env, Given: string(f.given), Experiment: "suite", Protocol: text,
				Spec: gym.Spec{StepLimit: episodeSteps, Success: gym.ReturnAtLeast(success)}}
			s.Runs = []record.Run{f.run(0, budget, &s.Spec), f.run(1, budget, &s.Spec)}
			results.Series = append(results.Series, s)
			results.Requests = append(results.Requests, record.Request{Arm: f.label, Env: env, Seeds: s.Seeds(), Budget: budget})
		}
		for env := range strings.FieldsSeq(f.refuses) {
			results.Requests = append(results.Requests, record.Request{Arm: f.label, Env: env, Refusal: "it has its reasons"})
		}
	}
	return &present.Study{Arms: experiment.Arms(&results), Requests: results.Requests}
}

var (
	random  = fake{label: "random", given: agents.Nothing, plays: "A B", level: 10, budget: horizon}
	planner = fake{label: "planner", given: agents.TrueModel, plays: "A B", level: 50, succeeds: 10, budget: 50}
	unknown = math.NaN()
)

func same(got, want float64) bool {
	return math.Abs(got-want) < 1e-9 || math.IsNaN(got) && math.IsNaN(want)
}

func (r *ranking) entrant(label string) *entrant {
	return r.entrants[slices.IndexFunc(r.entrants, func(e *entrant) bool { return e.label == label })]
}

func TestARunStopsOnceItHasBothFigures(t *testing.T) {
	for succeeds, want := range map[int]int{20: testReturnAfter, 300: 300, 0: horizon} {
		if got := studyOf(t, fake{plays: "A", succeeds: succeeds, budget: horizon}).Arms[0].Rows[0].Steps; got != want {
			t.Errorf("with a success at step %d the run has %d steps, want %d", succeeds, got, want)
		}
	}
}

func TestTheReturnIsThatOfTheLastFifthBeforeItsStep(t *testing.T) {
	for succeeds, want := range map[int]float64{80: 0, 90: success / 2, 100: success / 2, 110: 0} {
		if got := studyOf(t, fake{plays: "A", succeeds: succeeds, budget: horizon}).Arms[0].Columns[returnAfter.Name][0]; got != want {
			t.Errorf("with a success at step %d the return is %v, want %v", succeeds, got, want)
		}
	}
}

func TestScores(t *testing.T) {
	// The planner's last two episodes return 50, so a return of 30 is half way up from random actions.
	for _, c := range []struct {
		fake
		success, atMost, ownTasks, returns float64
	}{
		{fake{label: "a third of the decades", plays: "A B", level: 30, succeeds: 1000, budget: horizon}, 1.0 / 3, 1.0 / 3, 1.0 / 3, 0.5},
		{fake{label: "better than the planner", plays: "A B", level: 90, succeeds: 10, budget: horizon}, 1, 1, 1, 2},
		{fake{label: "never", plays: "A B", level: -10, budget: horizon}, 0, 0, 0, -0.5},
		{fake{label: "smaller budget", plays: "A B", level: 30, succeeds: 1000, budget: 100}, 0, 2.0 / 3, 0, 0.5},
		{fake{label: "too short for a return", plays: "A B", level: 30, succeeds: 10, budget: 50}, 1, 1, 1, unknown},
		{fake{label: "refuses one", plays: "A", refuses: "B", level: 50, succeeds: 10, budget: horizon}, 0.5, 0.5, 1, 0.5},
		{fake{label: "not run on one", plays: "A", level: 50, succeeds: 10, budget: horizon}, unknown, unknown, 1, unknown},
		{fake{label: "fails", plays: "A B", level: 50, succeeds: 10, budget: horizon, fails: true}, 0, 0, 0, -0.25},
	} {
		e := newRanking(studyOf(t, random, planner, c.fake)).entrant(c.label)
		if !same(e.success.iqm.Value, c.success) || !same(e.atMost, c.atMost) || !same(e.ownTasks.Value, c.ownTasks) || !same(e.returns.iqm.Value, c.returns) {
			t.Errorf("%s: got %v, at most %v, %v on its own tasks, and a return score of %v", c.label, e.success.iqm.Value, e.atMost, e.ownTasks.Value, e.returns.iqm.Value)
		}
	}
}

func TestANewcomerChangesNoPublishedScore(t *testing.T) {
	published := studyOf(t, random, planner, fake{label: "same name", plays: "A B", level: 30, succeeds: 1000, budget: horizon})
	study := studyOf(t, fake{label: "same name", given: agents.TrueModel, plays: "A B", level: 90, succeeds: 20_000, budget: 10 * horizon})
	study.Published, study.PublishedRequests = published.Arms, published.Requests
	r := newRanking(study)
	if e := r.entrant("same name (published)"); !same(e.success.iqm.Value, 1.0/3) || !same(e.returns.iqm.Value, 0.5) {
		t.Errorf("the published arm scores %v and %v", e.success.iqm.Value, e.returns.iqm.Value)
	}
	// It ties with random actions on success, and has the better return.
	if e := r.entrant("same name"); e.success.iqm.Value != 0 || r.rank(e).Text != "3" || r.rank(r.entrant("random")).Text != "4" {
		t.Errorf("a success past the horizon scores %v, and has rank %s", e.success.iqm.Value, r.rank(e).Text)
	}
}

func TestWithoutAnchorsTheWorstAndTheBestArmSetTheScale(t *testing.T) {
	r := newRanking(studyOf(t, fake{label: "worst", plays: "A", level: -8, budget: 100}, fake{label: "middle", plays: "A", level: -6, budget: 100}, fake{label: "best", plays: "A", budget: 100}))
	if got := r.entrant("middle").returns.iqm.Value; !same(got, 0.25) {
		t.Errorf("the return score is %v, want 0.25", got)
	}
}

func TestATaskWithEqualReturnsIsLeftOutOfTheReturnScore(t *testing.T) {
	r := newRanking(studyOf(t, random, fake{label: "mine", plays: "A", level: 30, budget: horizon}, fake{label: "mine", plays: "B", level: random.level, budget: horizon}))
	if got, notes := r.entrant("mine").returns.iqm.Value, r.caveats(); !same(got, 1) || len(notes) != 1 || !strings.HasSuffix(notes[0], ": B.") {
		t.Errorf("the return score is %v, with the notes %q", got, notes)
	}
	if got := newRanking(studyOf(t, random)).entrant("random").returns.iqm; got.Known() {
		t.Errorf("with no task left the return score is %v", got)
	}
}

func TestSolvingOneTaskRanksAboveSolvingNone(t *testing.T) {
	r := newRanking(studyOf(t, fake{label: "none", plays: "A B C D", level: 30, budget: horizon}, fake{label: "one", plays: "A", refuses: "B C D", succeeds: 10, budget: horizon}))
	if e := r.entrant("one"); e.success.iqm.Value != 0 || e.success.mean != 0.25 || r.rank(e).Text != "1" || r.rank(r.entrant("none")).Text != "2" {
		t.Errorf("its IQM is %v, its mean %v, and its rank %s", e.success.iqm.Value, e.success.mean, r.rank(e).Text)
	}
}
