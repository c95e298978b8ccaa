package command

import (
	"bytes"
	"cmp"
	"fmt"
	"slices"

	"github.com/pelletier/go-toml/v2"

	"github.com/ctlbench/ctlbench/agents"
	"github.com/ctlbench/ctlbench/gym"
	"github.com/ctlbench/ctlbench/harness/internal/experiment"
	"github.com/ctlbench/ctlbench/harness/internal/stats"
	"github.com/ctlbench/ctlbench/harness/internal/study"
	"github.com/ctlbench/ctlbench/harness/internal/table"
	"github.com/ctlbench/ctlbench/harness/internal/weights"
	"github.com/ctlbench/ctlbench/harness/record"
	"github.com/ctlbench/ctlbench/harness/summary"
)

type evaluateCommand struct {
	Model    string   `arg:"" help:"A safetensors file, or a result folder with saved models."`
	Arm      string   `placeholder:"ARM" help:"Arm, if the folder has several."`
	Seed     *uint64  `placeholder:"S" help:"Seed of the run that saved the model, if the folder has several."`
	Env      string   `placeholder:"ID" help:"Task to play (default: the model's own). In a folder it chooses the model."`
	Agent    string   `placeholder:"NAME[:PRESET]" help:"Agent, if it is a command or the file does not name it."`
	Episodes int      `default:"10" placeholder:"N" help:"Episodes to play, for each cost (default 10)."`
	Cost     []string `placeholder:"EXPR" sep:"none" help:"Score it under this cost, in place of the task's reward; repeatable."`
	Set      []string `placeholder:"KEY=VALUE" sep:"none" help:"Change a setting of the agent; repeatable."`
	EnvSet   []string `placeholder:"KEY=VALUE" sep:"none" help:"Change a setting of the task; repeatable."`
	formatFlag
}

func (e *evaluateCommand) Validate() error {
	return experiment.Within("--episodes", e.Episodes, 1, experiment.MaxTrials)
}

func (e *evaluateCommand) Run(c *console) error {
	plan, err := e.resolve()
	if err != nil {
		return err
	}
	session := plan.Jobs[0].NewSession(0, record.Budget{})
	defer session.Close()
	score := e.returns
	if len(e.Cost) > 0 {
		score = e.goalScores
	}
	t, err := score(session)
	if err != nil {
		return failure{err}
	}
	return table.Write(c.out, e.Format, t)
}

// resolve makes a study of the model, with the settings that it was trained with.
func (e *evaluateCommand) resolve() (*study.Plan, error) {
	path, err := weights.Find(e.Model, e.Arm, e.Env, e.Seed)
	if err == nil {
		_, _, err = weights.Read(path)
	}
	if err != nil {
		return nil, err
	}
	saved := weights.SavedBy(path)
	if saved == nil && (e.Agent == "" || e.Env == "") {
		return nil, fmt.Errorf("%s does not say what saved it, and is not in its result folder: name its --agent and --env", path)
	}
	saved = cmp.Or(saved, &record.Entry{})
	// Only what the user typed is ever started.
	if _, err := agents.Registered(saved.Agent.Name); err != nil && e.Agent == "" {
		return nil, fmt.Errorf("the model's agent %q is not in this binary, and a saved command is never started: give it with --agent", saved.Agent.Name)
	}
	if _, err := gym.Registered(saved.Task.Name); err != nil && e.Env == "" {
		return nil, fmt.Errorf("the model's task %q is not in this binary, and a saved command is never started: give it with --env", saved.Task.Name)
	}
	arm := map[string]any{"agent": cmp.Or(e.Agent, saved.Agent.Name), "envs": cmp.Or(e.Env, saved.Task.Name), "set": saved.Agent.ChangedSettings()}
	if e.Env == "" || e.Env == saved.Env || e.Env == saved.Task.Name || saved.Task.External && asCommand(e.Env) != "" {
		arm["env_set"] = saved.Task.ChangedSettings()
	}
	file := map[string]any{"arm": []any{arm}, "seeds": "0"}
	var goals []any
	for i, cost := range e.Cost {
		goals = append(goals, map[string]any{"name": fmt.Sprint(i + 1), "cost": cost, "trials": e.Episodes})
		file["goal"], file["episodes"] = goals, 0
	}
	text, err := toml.Marshal(file)
	if err != nil {
		return nil, err
	}
	s, err := study.Parse("the model's settings", bytes.NewReader(text))
	if err != nil {
		return nil, err
	}
	return s.Resolve(&study.Flags{Weights: path, Set: e.Set, EnvSet: e.EnvSet})
}

func (e *evaluateCommand) returns(s *experiment.Session) (t table.Table, err error) {
	const stream = 7
	var returns []float64
	steps, successes := 0, 0
	err = s.Start()
	for i := 0; err == nil && i < e.Episodes; i++ {
		err = s.WithFrozen(s.Agent, s.Spec.StepLimit, s.Seed(stream, uint64(i)), func(env gym.Env, policy agents.Agent) error {
			episode, err := s.Play(env, policy, s.Spec.StepLimit, nil)
			if returns, steps = append(returns, episode.Return), steps+int(episode.Steps); episode.Meets(s.Spec.Success) {
				successes++
			}
			return err
		})
	}
	if err != nil {
		return t, err
	}
	share := stats.Share(successes, e.Episodes)
	if s.Spec.Success == (gym.Success{}) {
		share = stats.Unknown(e.Episodes)
	}
	t = table.Table{Name: "evaluation", Title: "The frozen policy (95% intervals over episodes)", Columns: []table.Column{
		{Key: "agent", Title: "agent"}, {Key: "env", Title: "task"}, {Key: "episodes", Title: "episodes", Kind: table.Numbers},
		{Key: "return", Title: "mean return", Kind: table.Estimates}, {Key: "success", Title: "successes", Kind: table.Estimates}, {Key: "steps", Title: "mean steps", Kind: table.Numbers}}}
	t.Add(table.Text(s.Arm), table.Text(s.Env), table.Int(e.Episodes), table.Estimate(stats.Mean(returns)), table.Percent(share), table.Number(float64(steps)/float64(e.Episodes)))
	return t, nil
}

func (e *evaluateCommand) goalScores(s *experiment.Session) (table.Table, error) {
	if err := s.Finish(); err != nil {
		return table.Table{}, err
	}
	tables := summary.Tables(&record.Results{Series: []record.Series{{Entry: s.Entry, Runs: []record.Run{s.Run}}}})
	t := tables[slices.IndexFunc(tables, func(t table.Table) bool { return t.Name == "goals" })]
	t.Title = "The frozen policy under each cost: its score from random actions (0) to the true model (1), and the mean cost of a step"
	for i, cost := range e.Cost {
		t.Note(fmt.Sprintf("Goal %d has the cost %s.", i+1, cost))
	}
	return t, nil
}
