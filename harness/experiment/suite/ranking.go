package suite

import (
	"cmp"
	"math"
	"slices"

	"gonum.org/v1/gonum/stat"

	"github.com/ctlbench/ctlbench/agents"
	"github.com/ctlbench/ctlbench/harness/internal/metric"
	"github.com/ctlbench/ctlbench/harness/internal/present"
	"github.com/ctlbench/ctlbench/harness/internal/stats"
	"github.com/ctlbench/ctlbench/harness/record"
)

// ranking sets a study's agents side by side across its tasks.
type ranking struct {
	tasks []*task
	// entrants are sorted, best first.
	entrants []*entrant
	// horizon is the step at which a first success scores 0, and returnStep the one at which returns are compared.
	horizon    float64
	returnStep int
}

// task holds what turns one task's figures into scores.
type task struct {
	name string
	// stepLimit is the length of its longest episode.
	stepLimit float64
	// low and high are the returns that score 0 and 1, and floor is that of a failed run.
	low, high, floor float64
}

// scaled reports whether a task's returns can be scored: whether any arm beats the one that scores 0.
func (t *task) scaled() bool { return t.high > t.low }

// entrant is the arms of one label.
type entrant struct {
	label     string
	published bool
	// arms and refusals are by task. A task in neither has not been run.
	arms     map[string]*metric.Arm
	refusals map[string]string
	// success and returns are across all tasks, of which one that the agent refuses scores 0. They are unknown if a task lacks scores.
	success, returns score
	// atMost is the IQM of success had every run that a smaller budget ended succeeded at its next step.
	atMost float64
	// ownTasks is the IQM of success across just the tasks that it has played.
	ownTasks stats.Estimate
}

// score is an entrant's normalised scores with their IQM.
type score struct {
	byTask stats.Tasks
	iqm    stats.Estimate
	// mean weighs each task the same. It tells an agent that solves one task of six from one that solves none, which the IQM cannot.
	mean float64
}

// byMerit puts the better of two entrants first.
func byMerit(a, b *entrant) int {
	return cmp.Or(cmp.Compare(b.success.iqm.Value, a.success.iqm.Value), cmp.Compare(b.success.mean, a.success.mean), cmp.Compare(b.returns.iqm.Value, a.returns.iqm.Value))
}

func newRanking(study *present.Study) *ranking {
	r := &ranking{entrants: slices.Concat(entrants(study.Arms, study.Requests, false), entrants(study.Published, study.PublishedRequests, true))}
	for _, e := range r.entrants {
		for e.published && slices.ContainsFunc(study.Arms, func(a *metric.Arm) bool { return a.Label == e.label }) {
			e.label += " (published)"
		}
	}
	// Published arms alone set the scales, so that they score the same whoever joins them.
	all, scale := slices.Concat(study.Published, study.Arms), study.Published
	if scale == nil {
		scale = study.Arms
	}
	for _, a := range scale {
		if _, budget := a.Limits(metric.Steps); !math.IsInf(budget, 1) {
			r.horizon = max(r.horizon, budget)
		}
		r.returnStep = max(r.returnStep, a.Sample(returnAfter).Window.Steps)
	}
	for _, name := range taskNames(all, slices.Concat(study.PublishedRequests, study.Requests)) {
		onTask := func(a *metric.Arm) bool { return a.Env == name }
		r.tasks = append(r.tasks, r.newTask(name, present.Those(all, onTask), present.Those(scale, onTask)))
	}
	for _, e := range r.entrants {
		r.score(e)
	}
	slices.SortStableFunc(r.entrants, byMerit)
	return r
}

func entrants(arms []*metric.Arm, requests []record.Request, published bool) (all []*entrant) {
	for _, group := range present.Grouped(arms, func(a *metric.Arm) string { return a.Label }) {
		e := &entrant{label: group.Name, published: published, arms: map[string]*metric.Arm{}, refusals: map[string]string{}}
		for _, a := range group.Arms {
			e.arms[a.Env] = a
		}
		for _, request := range requests {
			if request.Arm == e.label && request.Refusal != "" && e.arms[request.Env] == nil {
				e.refusals[request.Env] = request.Refusal
			}
		}
		all = append(all, e)
	}
	return all
}

// taskNames returns the arms' tasks, in the order in which they were asked for.
func taskNames(arms []*metric.Arm, requests []record.Request) []string {
	names := present.Names(arms, present.Env)
	place := func(name string) int {
		return slices.IndexFunc(requests, func(r record.Request) bool { return r.Env == name })
	}
	slices.SortStableFunc(names, func(a, b string) int { return place(a) - place(b) })
	return names
}

// newTask scales returns from random actions to planning on the true model. The worst or the best arm stands in for one that is absent.
func (r *ranking) newTask(name string, arms, scale []*metric.Arm) *task {
	t := &task{name: name, stepLimit: float64(arms[0].Entry.Spec.StepLimit), low: math.NaN(), high: math.NaN()}
	for _, a := range arms {
		t.floor = min(t.floor, metric.Floor(a.Sample(returnAfter)))
	}
	of, means := metric.Means(returnAfter, scale), map[agents.Given][]float64{}
	var all []float64
	for _, a := range scale {
		if given := agents.Given(a.Entry.Given); r.hasReturn(a) && of[a].Known() {
			all, means[given] = append(all, of[a].Value), append(means[given], of[a].Value)
		}
	}
	if all == nil {
		return t
	}
	t.low, t.high = slices.Min(all), slices.Max(all)
	if random := means[agents.Nothing]; random != nil {
		t.low = slices.Min(random)
	}
	if planners := means[agents.TrueModel]; planners != nil && slices.Max(planners) > t.low {
		t.high = slices.Max(planners)
	}
	return t
}

// hasReturn reports whether an arm's return can stand beside the others. A planner on the true model does not learn, so any step will do for it.
func (r *ranking) hasReturn(a *metric.Arm) bool {
	s := a.Sample(returnAfter)
	return s.Unusable == "" && (s.Window.Steps == r.returnStep || s.AllFailed() || a.Entry.Given == string(agents.TrueModel))
}

func (r *ranking) score(e *entrant) {
	e.success = e.across(r.tasks, func(t *task, a *metric.Arm) []float64 { return r.successScores(t, a, false) })
	e.returns = e.across(slices.DeleteFunc(slices.Clone(r.tasks), func(t *task) bool { return !t.scaled() }), r.returnScores)
	e.atMost, e.ownTasks = e.success.iqm.Value, e.success.iqm
	if e.budget() < r.horizon {
		e.atMost = e.across(r.tasks, func(t *task, a *metric.Arm) []float64 { return r.successScores(t, a, true) }).iqm.Value
	}
	var played stats.Tasks
	for _, t := range r.tasks {
		if a := e.arms[t.name]; a != nil && len(e.arms) < len(r.tasks) {
			if scores := r.successScores(t, a, false); scores != nil {
				played = append(played, scores)
			}
		}
	}
	if played != nil {
		e.ownTasks = played.IQM()
	}
}

func (e *entrant) across(tasks []*task, scores func(*task, *metric.Arm) []float64) (s score) {
	unknown := score{iqm: stats.Unknown(e.seeds()), mean: math.NaN()}
	if len(tasks) == 0 {
		return unknown
	}
	for _, t := range tasks {
		var runs []float64
		if a := e.arms[t.name]; a != nil {
			runs = scores(t, a)
		} else if e.refusals[t.name] != "" {
			runs = make([]float64, e.seeds())
		}
		if runs == nil {
			return unknown
		}
		s.byTask, s.mean = append(s.byTask, runs), s.mean+stat.Mean(runs, nil)/float64(len(tasks))
	}
	s.iqm = s.byTask.IQM()
	return s
}

// successScores puts the steps to first success on a logarithmic scale, from 0 at the horizon to 1 within one episode's limit.
// A run that ended sooner without a success scores 0, or if hopeful what a success at its next step would.
func (r *ranking) successScores(t *task, a *metric.Arm, hopeful bool) (scores []float64) {
	for _, time := range a.Sample(stepsToFirstSuccess).Times {
		switch {
		case !time.Reached && (!hopeful || time.At >= r.horizon) || time.At > r.horizon:
			scores = append(scores, 0)
		case time.At <= t.stepLimit:
			scores = append(scores, 1)
		default:
			scores = append(scores, math.Log(r.horizon/time.At)/math.Log(r.horizon/t.stepLimit))
		}
	}
	return scores
}

func (r *ranking) returnScores(t *task, a *metric.Arm) []float64 {
	if !r.hasReturn(a) {
		return nil
	}
	scores := a.Sample(returnAfter).Scores(t.floor)
	for i, value := range scores {
		scores[i] = (value - t.low) / (t.high - t.low)
	}
	return scores
}

// seeds returns the fewest runs that the entrant has on any task that it has played.
func (e *entrant) seeds() int {
	fewest := math.MaxInt
	for _, a := range e.arms {
		fewest = min(fewest, len(a.Rows))
	}
	return fewest
}

// budget returns the fewest steps after which any of its runs was ended without a success, or +Inf.
func (e *entrant) budget() float64 {
	fewest := math.Inf(1)
	for _, a := range e.arms {
		for _, time := range a.Sample(stepsToFirstSuccess).Times {
			if !time.Reached {
				fewest = min(fewest, time.At)
			}
		}
	}
	return fewest
}

// rows returns its runs on all tasks as one arm.
func (e *entrant) rows() *metric.Arm {
	all := &metric.Arm{Label: e.label, Env: allTasks}
	for _, a := range e.arms {
		all.Rows = append(all.Rows, a.Rows...)
	}
	return all
}

// given returns what its agent is told.
func (e *entrant) given() (given string) {
	for _, a := range e.arms {
		given = max(given, a.Entry.Given)
	}
	return given
}
