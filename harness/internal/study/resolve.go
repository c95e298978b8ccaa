package study

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/ctlbench/ctlbench/agents"
	"github.com/ctlbench/ctlbench/gym"
	"github.com/ctlbench/ctlbench/harness/internal/code"
	"github.com/ctlbench/ctlbench/harness/internal/experiment"
	"github.com/ctlbench/ctlbench/harness/record"
	"github.com/ctlbench/ctlbench/internal/choice"
)

// resolver holds what the arms of one study share while they become jobs.
type resolver struct {
	*Study
	flags      *Flags
	success    gym.Success
	definition *experiment.Definition
	protocol   experiment.Protocol
	// helperSet holds the study's changes to each further agent of its experiment, by that agent's role.
	helperSet map[string][]*change

	studySet, studyEnvSet, flagSet, flagEnvSet []*change

	plan   *Plan
	jobs   map[[2]string]*Job
	tasks  map[string]gym.Factory
	labels []string
	runs   int
	// tuning, if not nil, collects each arm's candidates.
	tuning *Tuning
}

// Resolve applies the flags to the study, looks up every name, and tries every agent on its tasks.
func (s *Study) Resolve(flags *Flags) (*Plan, error) { return s.resolve(flags, nil) }

func (s *Study) resolve(flags *Flags, tuning *Tuning) (*Plan, error) {
	s, err := s.suitedTo(flags.Agents, flags.Envs)
	if err != nil {
		return nil, err
	}
	arms, err := s.arms(flags)
	if err != nil {
		return nil, err
	}
	r, err := s.newResolver(flags)
	if err != nil {
		return nil, err
	}
	r.tuning = tuning
	for i := range arms {
		if err := r.addArm(&arms[i]); err != nil {
			return nil, err
		}
	}
	mustApply := slices.Concat(r.flagSet, r.flagEnvSet, slices.Concat(slices.Collect(maps.Values(r.helperSet))...))
	// The study's own settings may be for arms and tasks that the flags left out.
	if len(flags.Agents)+len(flags.Only)+len(flags.Envs) == 0 {
		mustApply = slices.Concat(r.studySet, r.studyEnvSet, mustApply)
	}
	for _, label := range flags.Only {
		if !slices.Contains(r.labels, label) {
			return nil, choice.Unknown("arm", label, r.labels)
		}
	}
	if err := unapplied(mustApply, r.labels); err != nil {
		return nil, err
	}
	if namer, is := r.protocol.(experiment.TaskNamer); is && len(flags.Only)+len(flags.Envs) == 0 {
		if err := namer.CheckTasks(r.taskNames()); err != nil {
			return nil, err
		}
	}
	if err := r.plan.try(); err != nil {
		return nil, err
	}
	return r.plan, nil
}

// taskNames returns the names of the plan's tasks, and of those in arms that the flags replaced.
func (r *resolver) taskNames() (names []string) {
	for _, job := range r.plan.Jobs {
		names = append(names, job.Env, job.Task.Name)
	}
	for _, arm := range r.Arms {
		if arm.Envs != nil {
			names = append(names, arm.envs()...)
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

func (s *Study) newResolver(flags *Flags) (*resolver, error) {
	r := &resolver{Study: s, flags: flags, jobs: map[[2]string]*Job{}, tasks: map[string]gym.Factory{}, helperSet: map[string][]*change{},
		studySet: s.source.changes(0, s.Set), studyEnvSet: s.source.changes(0, s.EnvSet),
		plan: &Plan{Study: record.Study{Name: s.Name, Description: s.Description, Profile: s.profile, Horizon: s.Horizon}}}
	var problems [5]error
	r.flagSet, problems[0] = parseAssignments("--set", flags.Set)
	r.flagEnvSet, problems[1] = parseAssignments("--env-set", flags.EnvSet)
	r.definition, r.protocol, problems[2] = s.experiment(flags)
	problems[3] = r.success.UnmarshalText([]byte(cmp.Or(flags.Success, s.Success)))
	problems[4] = experiment.Within("horizon", s.Horizon, 0, record.MaxEpisodes)
	return r, errors.Join(problems[:]...)
}

// blame puts the line of an arm's key before an error, unless a flag gave the value.
func (r *resolver) blame(arm *Arm, key string, flagged bool, err error) error {
	if flagged {
		return err
	}
	return r.source.at(arm.number, key, err)
}

func (r *resolver) addArm(arm *Arm) error {
	points, err := arm.points()
	if err != nil {
		return r.source.at(arm.number, "", err)
	}
	r.addLabel(arm.Label)
	selected := slices.DeleteFunc(slices.Clone(points), func(p point) bool {
		label := p.label(arm.Label)
		r.addLabel(label)
		return len(r.flags.Only) > 0 && !slices.Contains(r.flags.Only, label) && !slices.Contains(r.flags.Only, arm.Label)
	})
	if len(selected) == 0 {
		return nil
	}
	seeds, err := arm.seeds()
	if err != nil {
		return r.blame(arm, "seeds", r.flags.Seeds != nil, err)
	}
	budget, err := r.protocol.Budget(arm.asked())
	if err != nil {
		return r.blame(arm, "", r.flags.Episodes != nil || r.flags.Steps != nil || r.flags.StopAt != "", err)
	}
	agent, err := agents.Open(arm.Agent)
	if err != nil {
		return r.blame(arm, "agent", arm.number == 0, err)
	}
	if agent.Study != "" && r.definition.Episodic && agent.Given != agents.TrueModel {
		return r.blame(arm, "agent", arm.number == 0, experiment.NeedsItsStudy(agent))
	}
	if len(arm.envs()) == 0 {
		return r.source.at(arm.number, "envs", errors.New("the list of tasks is empty"))
	}
	if r.tuning != nil && !slices.ContainsFunc(selected, point.unchanged) {
		selected = append(selected, point{})
	}
	jobs := map[string][]*Job{}
	for _, p := range selected {
		set, envSet := r.changesAt(arm, p)
		for _, name := range arm.envs() {
			task, err := r.task(name)
			if err != nil {
				return r.blame(arm, "envs", len(r.flags.Envs) > 0, err)
			}
			setup := &experiment.Setup{Definition: r.definition, AgentFactory: agent, TaskFactory: task}
			job := &Job{Setup: setup, Teraflops: cmp.Or(arm.Teraflops, r.Teraflops)}
			if err := r.configure(job, arm, p.label(arm.Label), set, envSet, budget); err != nil {
				return err
			}
			setup.Sweep = p.sweep(arm.Label, points, setup.AgentSettings, setup.TaskSettings)
			// A search needs every candidate on every task, and a value may be the default on just one.
			if (r.tuning == nil || len(arm.envs()) == 1) && repeatsBase(p, arm.Label, setup, r.jobs) {
				continue
			}
			if err := r.addJob(job, seeds, budget); err != nil {
				return r.source.at(arm.number, "", err)
			}
			jobs[job.Arm] = append(jobs[job.Arm], r.jobs[[2]string{job.Arm, job.Env}])
		}
		// Flags may have replaced the tasks that the arm's own task settings were for.
		if len(r.flags.Envs) > 0 {
			envSet = slices.DeleteFunc(envSet, func(c *change) bool { return !c.swept })
		}
		if err := unapplied(slices.Concat(set, envSet), nil); err != nil {
			return err
		}
	}
	if r.tuning != nil {
		return r.source.at(arm.number, "", r.addSearch(arm, selected, jobs, seeds, budget))
	}
	return nil
}

func (r *resolver) addLabel(label string) {
	if !slices.Contains(r.labels, label) {
		r.labels = append(r.labels, label)
	}
}

// repeatsBase reports whether a varied value is the one that the unchanged arm has already.
func repeatsBase(p point, base string, setup *experiment.Setup, jobs map[[2]string]*Job) bool {
	if p.varied == "" {
		return false
	}
	unvaried := point{values: map[string]any{}}
	for key, value := range p.values {
		if key != p.varied {
			unvaried.values[key] = value
		}
	}
	job := jobs[[2]string{unvaried.label(base), setup.Env}]
	return job != nil && job.Sweep.Values[p.varied] == setup.Sweep.Values[p.varied]
}

// changesAt returns the arm's own changes to its agent and its tasks, at a point of its sweep.
func (r *resolver) changesAt(arm *Arm, p point) (set, envSet []*change) {
	set, envSet = r.source.changes(arm.number, arm.Set), r.source.changes(arm.number, arm.EnvSet)
	for _, c := range r.source.changes(arm.number, p.values) {
		var isTask bool
		if c.key, isTask = strings.CutPrefix(c.key, envPrefix); isTask {
			envSet = append(envSet, c)
		} else {
			set = append(set, c)
		}
		c.swept = true
	}
	return set, envSet
}

func (r *resolver) task(name string) (task gym.Factory, err error) {
	task, known := r.tasks[name]
	if !known {
		task, err = gym.Open(name)
		r.tasks[name] = task
	}
	return task, err
}

// configure gives a job its settings and its entry.
func (r *resolver) configure(s *Job, arm *Arm, label string, set, envSet []*change, budget record.Budget) (err error) {
	agent, task := s.AgentFactory, s.TaskFactory
	if s.TaskSettings, err = apply(task.Defaults, slices.Concat(r.studyEnvSet, envSet, r.flagEnvSet), label, arm.Label); err != nil {
		return err
	}
	described, err := experiment.Describe(task, s.TaskSettings)
	if err != nil {
		return fmt.Errorf("%s: %w", task.Name, err)
	}
	spec := described.Spec
	preset := agent.Defaults(spec)
	if s.AgentSettings, err = apply(preset, slices.Concat(r.studySet, set, r.flagSet), label, arm.Label); err != nil {
		return err
	}
	spec.Success = cmp.Or(r.success, spec.Success)
	s.Entry = record.Entry{
		Arm: label, Env: spec.ID, Given: string(agent.Given), Spec: spec, Weights: arm.Weights,
		Agent: component(agent.Name, agent.Version, agent.External, preset, s.AgentSettings),
		Task:  component(task.Name, task.Version, task.External, task.Defaults, s.TaskSettings),
	}
	if cost, _ := s.AgentSettings.Values()["cost"].(string); cost != "" {
		s.Given = strings.TrimSuffix(s.Given, " only") + ", a cost"
	}
	if s.Weights != "" {
		s.Given += ", trained weights"
	}
	s.Parts = []code.Part{partOf(agent.External, agent.Digest, agent.Maker, agent.New), partOf(task.External, task.Digest, task.Maker, task.New)}
	err = r.protocol.Configure(s.Setup, &experiment.Planning{Task: described, Budget: budget,
		Helper: func(role, name string, set map[string]any) (record.Component, error) {
			return r.helper(s, role, name, set)
		}})
	if err == nil && s.Kind() != r.definition.Name {
		if s.Experiment = r.definition.Name; s.Protocol == nil {
			s.Protocol, err = json.Marshal(r.protocol)
		}
	}
	return errors.Join(err, record.CheckLabel(s.Arm), record.CheckLabel(s.Env))
}

func (r *resolver) addJob(job *Job, seeds record.Seeds, budget record.Budget) error {
	switch {
	case budget.StopAt == record.Solved && job.Spec.SolveReturn == nil:
		return fmt.Errorf("%s has no solve threshold to stop at", job.Env)
	case budget.StopAt == record.FirstSuccess && job.Spec.Success == (gym.Success{}):
		return fmt.Errorf("%s does not say what a success is: add --success survive or --success 'return>=X'", job.Env)
	}
	name := [2]string{job.Arm, job.Env}
	if r.jobs[name] == nil {
		r.plan.Teraflops = max(r.plan.Teraflops, job.Teraflops)
		r.jobs[name], r.plan.Jobs = job, append(r.plan.Jobs, job)
	} else if differences := r.jobs[name].Differences(&job.Entry); len(differences) > 0 {
		return fmt.Errorf("%s is there twice, with differences (%s): give one another label", job.Name(), strings.Join(differences, "; "))
	}
	r.plan.Study.Horizon = min(r.plan.Study.Horizon, budget.Episodes)
	if r.runs += r.jobs[name].want(seeds, budget); r.runs > record.MaxRuns || len(r.jobs) > MaxEntries {
		return fmt.Errorf("the study is past the limit of %d runs or %d arms on tasks", record.MaxRuns, MaxEntries)
	}
	return nil
}
