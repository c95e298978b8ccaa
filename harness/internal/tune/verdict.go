package tune

import (
	"fmt"
	"slices"

	"github.com/ctlbench/ctlbench/harness/internal/compare"
	"github.com/ctlbench/ctlbench/harness/internal/metric"
	"github.com/ctlbench/ctlbench/harness/internal/study"
	"github.com/ctlbench/ctlbench/harness/record"
)

// testSuffix keeps the runs on fresh seeds apart from those that chose the winner.
const testSuffix = " (test)"

// The names of the two sides in the test's tables.
const winner, defaults = "winner", "defaults"

// verdict is the outcome of the test.
type verdict struct {
	comparison *compare.Comparison
	// won and lost say whether the winner is better, or worse, than the defaults in any of its findings.
	won, lost bool
	// winnerFailed counts the winner's failed runs in the test.
	winnerFailed int
}

func (s *search) testJobs(c *study.Candidate) []*study.Job {
	jobs := s.jobs(c, s.testSeeds)
	for _, job := range jobs {
		job.Setup = new(*job.Setup)
		job.Arm, job.Sweep, job.Pictured = job.Arm+testSuffix, nil, &s.testSeeds[0]
		job.Requests[0].Arm = job.Arm
	}
	return jobs
}

// finalJobs are the winner's, and then the defaults'. There are none if the defaults have won.
func (s *search) finalJobs() []*study.Job {
	if s.field[0].Candidate == s.Defaults {
		return nil
	}
	return slices.Concat(s.testJobs(s.field[0].Candidate), s.testJobs(s.Defaults))
}

func (s *search) test(results *record.Results) (err error) {
	var arms []*metric.Arm
	for i, job := range s.finalJobs() {
		arm, err := armOf(job, results)
		if err != nil {
			return err
		}
		if arm.Label = defaults; i < len(s.Defaults.Jobs) {
			arm.Label, s.winnerFailed = winner, s.winnerFailed+arm.Failed()
		}
		arms = append(arms, arm)
	}
	if s.comparison, err = compare.New([]compare.Folder{{Arms: arms}}, compare.Options{Metrics: []string{s.metric.Name}}); err != nil {
		return err
	}
	for _, f := range s.comparison.Findings {
		s.won, s.lost = s.won || f.Better() == winner, s.lost || f.Better() == defaults
	}
	return nil
}

// best is the winner, unless the test finds only that the defaults are better.
func (s *search) best() *study.Candidate {
	if s.lost && !s.won {
		return s.Defaults
	}
	return s.field[0].Candidate
}

// outcome says in a sentence what was chosen, and on what evidence.
func (s *search) outcome() string {
	found := s.field[0].Settings()
	test := fmt.Sprintf("%s on %d fresh seeds", s.metric.Name, len(s.testSeeds))
	switch {
	case s.field[0].Candidate == s.Defaults:
		return "The defaults won the search, and are kept."
	case s.won && s.lost:
		return fmt.Sprintf("The winner is %s. In %s it beats the defaults on some tasks, and loses on others.", found, test)
	case s.won:
		return fmt.Sprintf("The winner is %s. It beats the defaults in %s.", found, test)
	case s.lost:
		return fmt.Sprintf("The defaults are kept: they beat the search's winner, %s, in %s.", found, test)
	}
	return fmt.Sprintf("The winner is %s. No difference from the defaults is seen in %s.", found, test)
}

// Failures returns an error if chosen settings had a failed run in the test. That a candidate fails in the search is no fault.
func (t *Tuner) Failures() error {
	for _, s := range t.searches {
		if s.winnerFailed > 0 && s.best() != s.Defaults {
			return fmt.Errorf("the winner of %q failed in %d runs of the test, which the same command tries again", s.Label, s.winnerFailed)
		}
	}
	return nil
}
