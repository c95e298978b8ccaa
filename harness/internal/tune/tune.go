// Package tune chooses among the candidates of a study's sweeps by successive halving over seeds, and tests
// each winner against the defaults. All its runs go into one result folder. docs/tune.md gives the method.
package tune

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"github.com/ctlbench/ctlbench/harness/internal/experiment"
	"github.com/ctlbench/ctlbench/harness/internal/metric"
	"github.com/ctlbench/ctlbench/harness/internal/study"
	"github.com/ctlbench/ctlbench/harness/record"
	"github.com/ctlbench/ctlbench/internal/choice"
)

// Play brings the result folder up to a plan, as far as this command may, and returns all that it holds.
type Play func(stage string, plan *study.Plan) (*record.Results, error)

// Tuner holds the searches of one study.
type Tuner struct {
	tuning   *study.Tuning
	searches []*search
}

// New checks all that can be checked before any run. The flags outrank the study's own table.
func New(s *study.Study, flags *study.Flags, flagged study.Tune) (*Tuner, error) {
	tuning, err := s.Tuning(flags)
	if err != nil {
		return nil, err
	}
	written := cmp.Or(s.Tune, &study.Tune{})
	options := study.Tune{Metric: cmp.Or(flagged.Metric, written.Metric), Runs: cmp.Or(flagged.Runs, written.Runs),
		TestSeeds: cmp.Or(flagged.TestSeeds, written.TestSeeds, new(defaultTestSeeds))}
	if err := experiment.Within("test_seeds", *options.TestSeeds, 1, maxTestSeeds); err != nil {
		return nil, err
	}
	t := &Tuner{tuning: tuning}
	for _, arm := range tuning.Searches {
		if len(arm.Candidates) == 0 {
			continue
		}
		search, err := newSearch(arm, options)
		if err != nil {
			return nil, fmt.Errorf("tuning %q: %w", arm.Label, err)
		}
		t.searches = append(t.searches, search)
	}
	return t, nil
}

// Defaults returns a plan of the searched arms without their sweeps.
func (t *Tuner) Defaults() *study.Plan {
	var jobs []*study.Job
	for _, s := range t.searches {
		jobs = append(jobs, s.Defaults.Jobs...)
	}
	return t.plan(jobs)
}

// Fresh returns the labels of the candidates and tests that the names of --fresh stand for. A search's own stands for all of its.
func (t *Tuner) Fresh(names []string) (labels []string, err error) {
	var known []string
	for _, s := range t.searches {
		known = append(known, s.Label)
		for _, c := range append([]*study.Candidate{s.Defaults}, s.Candidates...) {
			for _, label := range []string{c.Label, c.Label + testSuffix} {
				if slices.Contains(names, label) || slices.Contains(names, s.Label) {
					labels = append(labels, label)
				}
			}
		}
	}
	for _, name := range names {
		if !slices.Contains(labels, name) {
			return nil, fmt.Errorf("--fresh: %w", choice.Unknown("arm", name, known))
		}
	}
	return labels, nil
}

func (t *Tuner) plan(jobs []*study.Job) *study.Plan {
	plan := &study.Plan{Study: t.tuning.Study, Jobs: jobs}
	for _, job := range jobs {
		plan.Requests, plan.Teraflops = append(plan.Requests, job.Requests...), max(plan.Teraflops, job.Teraflops)
	}
	return plan
}

// ErrWaiting ends the work of a shard whose round lacks the runs of other shards.
var ErrWaiting = errors.New("waits for the other shards")

// ErrAllFailed ends a search that has nothing to choose by.
var ErrAllFailed = errors.New("every run of the search failed")

// Run plays the rounds of all searches side by side, and then the test.
func (t *Tuner) Run(play Play) error {
	rounds := 0
	for _, s := range t.searches {
		rounds = max(rounds, len(s.rounds))
	}
	for i := range rounds {
		err := t.stage(fmt.Sprintf("round %d of %d", i+1, rounds), play,
			func(s *search) []*study.Job { return s.roundJobs(i) }, func(s *search, results *record.Results) error { return s.rank(i, results) })
		if err != nil {
			return err
		}
	}
	return t.stage("the test", play, (*search).finalJobs, (*search).test)
}

func (t *Tuner) stage(name string, play Play, jobsOf func(*search) []*study.Job, judge func(*search, *record.Results) error) error {
	var jobs []*study.Job
	for _, s := range t.searches {
		jobs = append(jobs, jobsOf(s)...)
	}
	plan := t.plan(jobs)
	results, err := play(name, plan)
	if err != nil {
		return err
	}
	if len(metric.Gaps(plan.Requests, experiment.Arms(results))) > 0 {
		return fmt.Errorf("%s %w", name, ErrWaiting)
	}
	for _, s := range t.searches {
		if err := judge(s, results); err != nil {
			return err
		}
	}
	return nil
}

// armOf measures just the runs that a job asks for, so that nothing else in the folder sways a choice.
func armOf(job *study.Job, results *record.Results) (*metric.Arm, error) {
	saved, request := results.Find(job.Arm, job.Env), job.Requests[0]
	if differences := saved.Differences(&job.Entry); len(differences) > 0 {
		return nil, fmt.Errorf("the saved runs of %s differ from the study (%s): use another --out", job.Name(), differences[0])
	}
	series := record.Series{Entry: saved.Entry}
	for _, seed := range request.Seeds {
		run, cutoff := saved.Seed(seed), record.Cutoff{Budget: request.Budget, Spec: &job.Spec}
		if run.Status != record.Failed && cutoff.Reached(run.Episodes) && cutoff.Episodes < len(run.Episodes) {
			return nil, fmt.Errorf("the saved runs of %s go beyond %v, which would favour them: set them aside with --fresh, or use another --out", job.Name(), request.Budget)
		}
		series.Runs = append(series.Runs, *run)
	}
	return metric.NewArm(&series, job.Definition.AllMetrics(), job.Requests), nil
}
