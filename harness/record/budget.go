package record

import (
	"fmt"

	"github.com/ctlbench/ctlbench/gym"
	"github.com/ctlbench/ctlbench/internal/choice"
)

// StopAt is an event that ends a run before its budget is used.
type StopAt string

// The empty StopAt is the same as Never.
const (
	Never        StopAt = "never"
	FirstSuccess StopAt = "first-success"
	Solved       StopAt = "solved"
)

// Validate reports an unknown event.
func (s StopAt) Validate() error {
	if s == "" || s == Never || s == FirstSuccess || s == Solved {
		return nil
	}
	return choice.Unknown("stop-at event", string(s), []string{string(FirstSuccess), string(Solved), string(Never)})
}

// MaxEpisodes is the most episodes in a run, and the Episodes of a budget that only steps limit.
const MaxEpisodes = 10_000_000

// Budget chooses a prefix of a run. Agents never see it.
type Budget struct {
	Episodes int `json:"episodes"`
	// Steps, if not zero, ends the run with the episode in which it is reached.
	Steps  int    `json:"steps,omitempty"`
	StopAt StopAt `json:"stop_at,omitempty"`
	// MinSteps puts off a stop until the episode that reaches this many steps.
	MinSteps int `json:"min_steps,omitempty"`
}

func (b Budget) String() string {
	text := fmt.Sprintf("%d episodes", b.Episodes)
	if b.Steps > 0 {
		text = fmt.Sprintf("%d steps", b.Steps)
	}
	if b.StopAt != "" && b.StopAt != Never {
		text += ", or until " + string(b.StopAt)
	}
	if b.MinSteps > 0 {
		text += fmt.Sprintf(" and step %d", b.MinSteps)
	}
	return text
}

// Cutoff follows a growing run, and finds where a budget ends it.
type Cutoff struct {
	Budget Budget
	Spec   *gym.Spec
	// Episodes is the length of the prefix that has been looked at, which never passes the end.
	Episodes int
	steps    int
	// happened says that the event to stop at has come.
	happened bool
}

// Reached reports whether the budget ends the run within these episodes, which extend those of the last call.
func (c *Cutoff) Reached(episodes Episodes) bool {
	for !c.used() && (!c.happened || c.steps < c.Budget.MinSteps) {
		if c.Episodes == len(episodes) {
			return false
		}
		latest := episodes[c.Episodes]
		c.Episodes++
		c.steps += int(latest.Steps)
		switch c.Budget.StopAt {
		case FirstSuccess:
			c.happened = c.happened || latest.Meets(c.Spec.Success)
		case Solved:
			c.happened = c.happened || episodes[max(c.Episodes-SolveWindow, 0):c.Episodes].Solved(c.Spec.SolveReturn) == 0
		}
	}
	return true
}

func (c *Cutoff) used() bool {
	return c.Episodes >= c.Budget.Episodes || c.Budget.Steps > 0 && c.steps >= c.Budget.Steps
}

// Label sets the status and the budget of a run that has reached its cutoff.
func (c *Cutoff) Label(run *Run) {
	run.Status, run.Budget = Stopped, c.Budget.Episodes
	if c.used() {
		run.Status, run.Budget = Complete, c.Episodes
	}
}

// Request is the runs of an entry that a study asks for.
type Request struct {
	Arm   string `json:"arm"`
	Env   string `json:"env"`
	Seeds Seeds  `json:"seeds,omitempty"`
	Budget
	// Refusal, if not empty, is why the agent cannot play the task. There are then no seeds and no budget.
	Refusal string `json:"refusal,omitempty"`
}

// ByArm groups requests by their arm and task.
func ByArm(requests []Request) map[[2]string][]Request {
	grouped := map[[2]string][]Request{}
	for _, r := range requests {
		key := [2]string{r.Arm, r.Env}
		grouped[key] = append(grouped[key], r)
	}
	return grouped
}
