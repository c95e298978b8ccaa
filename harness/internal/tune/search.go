package tune

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/ctlbench/ctlbench/harness/internal/metric"
	"github.com/ctlbench/ctlbench/harness/internal/study"
	"github.com/ctlbench/ctlbench/harness/record"
	"github.com/ctlbench/ctlbench/internal/choice"
)

// Seeds below firstSeed are kept for published results. Those of the test start at firstTestSeed, or after the search's.
const (
	firstSeed, firstTestSeed       = 10_000, 20_000
	defaultTestSeeds, maxTestSeeds = 20, 10_000
)

// search is the state of one arm's search.
type search struct {
	*study.Search
	metric           *metric.Metric
	seeds, testSeeds record.Seeds
	rounds           []round
	// field holds all candidates, best first. Those that a round drops keep their places.
	field []*entrant
	verdict
}

// entrant is a candidate with its runs up to the last round that it played.
type entrant struct {
	*study.Candidate
	// arms and means have one for each task.
	arms  []*metric.Arm
	means []float64
	// loss ranks it, and where that ties, the higher return does.
	loss, meanReturn float64
}

func newSearch(arm *study.Search, options study.Tune) (s *search, err error) {
	s = &search{Search: arm, seeds: slices.Clone(arm.Seeds)}
	if s.seeds[0] < firstSeed {
		if s.seeds[len(s.seeds)-1] >= firstSeed {
			return nil, fmt.Errorf("its seeds lie on both sides of %d, which parts those for results from those for tuning", firstSeed)
		}
		for i := range s.seeds {
			s.seeds[i] += firstSeed
		}
	}
	last := s.seeds[len(s.seeds)-1]
	if last > math.MaxUint64-maxTestSeeds {
		return nil, errors.New("its seeds leave no higher ones for the test")
	}
	for i := range uint64(*options.TestSeeds) {
		s.testSeeds = append(s.testSeeds, max(firstTestSeed, last+1)+i)
	}
	candidates := len(arm.Candidates)
	runs := *cmp.Or(options.Runs, new(defaultRuns(candidates, len(s.seeds))))
	if fewest := fewestRuns(candidates, len(s.seeds)); runs < fewest {
		return nil, fmt.Errorf("a search of %d candidates needs at least %d runs, not %d", candidates, fewest, runs)
	}
	s.rounds = schedule(candidates, len(s.seeds), runs)
	for _, c := range arm.Candidates {
		if err := record.CheckLabel(c.Label + testSuffix); err != nil {
			return nil, err
		}
		s.field = append(s.field, &entrant{Candidate: c})
	}
	return s, s.chooseMetric(options.Metric)
}

// chooseMetric takes the named metric, or else the first that the runs are chiefly judged by.
func (s *search) chooseMetric(name string) error {
	definition := s.Defaults.Jobs[0].Definition
	var names []string
	for _, m := range slices.Concat(definition.Metrics, definition.AllMetrics()) {
		if m.Kind == metric.Fact || slices.Contains(names, m.Name) {
			continue
		}
		names = append(names, m.Name)
		reason, leads := s.unfit(m), !m.Secondary
		if m.Kind == metric.Wait && definition.Episodic {
			leads = (m.Unit == metric.Steps) == (s.Budget.Episodes == record.MaxEpisodes)
		}
		if m.Name == name && reason != "" {
			return fmt.Errorf("%s cannot be tuned for: %s", name, reason)
		} else if m.Name == name || name == "" && leads && reason == "" {
			s.metric = m
			return nil
		}
	}
	if name == "" {
		return fmt.Errorf("no metric suggests itself: give --metric one of %q", names)
	}
	return choice.Unknown("metric", name, names)
}

// unfit says why the runs will not measure a metric, where that is known beforehand.
func (s *search) unfit(m *metric.Metric) string {
	for _, job := range s.Defaults.Jobs {
		if m.Unmeasured != nil {
			if reason := m.Unmeasured(&metric.Arm{Entry: &job.Entry}); reason != "" {
				return job.Env + ": " + reason
			}
		}
	}
	switch {
	case m.Kind == metric.Return && s.Budget.StopAt != "":
		return "stop_at ends the runs after unequal training"
	case m.Lag > 0 && s.Budget.StopAt == record.FirstSuccess:
		return "stop_at ends the runs before they can show it"
	case m.Lag > s.Budget.Episodes:
		return "the runs are too short to show it"
	}
	return ""
}

func (s *search) jobs(c *study.Candidate, seeds record.Seeds) (jobs []*study.Job) {
	for _, job := range c.Jobs {
		job.Pictured = &s.seeds[0]
		jobs = append(jobs, job.With(record.Request{Arm: job.Arm, Env: job.Env, Seeds: seeds, Budget: s.Budget}))
	}
	return jobs
}

// roundJobs asks only for the round's new seeds, so that a failed run is not tried again in every round.
func (s *search) roundJobs(i int) (jobs []*study.Job) {
	if i >= len(s.rounds) {
		return nil
	}
	played := 0
	if i > 0 {
		played = s.rounds[i-1].seeds
	}
	for _, e := range s.field[:s.rounds[i].candidates] {
		jobs = append(jobs, s.jobs(e.Candidate, s.seeds[played:s.rounds[i].seeds])...)
	}
	return jobs
}

// rank orders the candidates of a round by all the seeds that they have played.
func (s *search) rank(i int, results *record.Results) error {
	if i >= len(s.rounds) {
		return nil
	}
	field := s.field[:s.rounds[i].candidates]
	for _, e := range field {
		*e = entrant{Candidate: e.Candidate}
		for _, job := range s.jobs(e.Candidate, s.seeds[:s.rounds[i].seeds]) {
			arm, err := armOf(job, results)
			if err != nil {
				return err
			}
			e.arms = append(e.arms, arm)
		}
	}
	for task := range s.Defaults.Jobs {
		if err := s.score(len(field), task); err != nil {
			return err
		}
	}
	slices.SortStableFunc(field, func(a, b *entrant) int {
		return cmp.Or(cmp.Compare(a.loss, b.loss), a.failed()-b.failed(), cmp.Compare(b.meanReturn, a.meanReturn))
	})
	if !slices.ContainsFunc(s.field, func(e *entrant) bool { return e.failed() < len(e.arms)*len(e.arms[0].Rows) }) {
		return fmt.Errorf("%s: %w", s.name(), ErrAllFailed)
	}
	return nil
}

func (e *entrant) failed() (runs int) {
	for _, a := range e.arms {
		runs += a.Failed()
	}
	return runs
}
