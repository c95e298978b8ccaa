package goals

import (
	"fmt"
	"math"
	"slices"

	"github.com/ctlbench/ctlbench/agents"
	"github.com/ctlbench/ctlbench/agents/cost"
	"github.com/ctlbench/ctlbench/exact"
	"github.com/ctlbench/ctlbench/gym"
	"github.com/ctlbench/ctlbench/harness/internal/experiment"
	"github.com/ctlbench/ctlbench/harness/record"
	"github.com/ctlbench/ctlbench/internal/choice"
)

// The run's random streams. A trial's start depends on its number alone, so no goal changes the trials of another.
const (
	startStream  = 5
	randomStream = 6
)

// randomEpisodes is the number of episodes of random actions from each start.
const randomEpisodes = 8

// player trains as the session does, and then plays the trials.
type player struct {
	*experiment.Session
	schedule
	// order lists the trials by number and then by goal, so that the goals of one start follow each other.
	order   []trial
	longest int
	oracle  agents.Agent
	// unchanged and random are the episodes of one start that serve all its goals.
	start     int
	unchanged path
	random    []path
}

func newPlayer(s *experiment.Session) (_ experiment.Player, err error) {
	p := &player{Session: s}
	if err := s.ReadProtocol(&p.schedule); err != nil {
		return nil, err
	}
	for i, g := range p.Goals {
		p.longest = max(p.longest, g.Steps)
		for n := range g.Trials {
			p.order = append(p.order, trial{goal: i, number: n + 1})
		}
	}
	slices.SortStableFunc(p.order, func(a, b trial) int { return a.number - b.number })
	if p.Oracle != nil {
		p.oracle, err = s.NewHelper(*p.Oracle, 0)
	}
	return p, err
}

func (p *player) Check() error {
	for _, g := range p.Goals {
		if err := p.withPolicy(g.Steps, 1, func(_ gym.Env, policy agents.Agent) error { return p.setCost(policy, g) }); err != nil {
			return fmt.Errorf("goal %q: %w", g.Name, err)
		}
	}
	return nil
}

func (p *player) Scoring() func() error {
	done := len(p.Run.Rows[rowsName])
	if len(p.Run.Episodes) != p.After || done >= len(p.order) {
		return nil
	}
	return func() error {
		t := p.order[done]
		if err := p.play(&t); err != nil {
			return fmt.Errorf("trial %d of the goal %q: %w", t.number, p.Goals[t.goal].Name, err)
		}
		return p.Record(rowsName, t.row()...)
	}
}

func (p *player) ReplayTrial(saved *record.Run, pick experiment.Pick, ready func(episodes int) error) (same bool, err error) {
	var names []string
	for _, g := range p.Goals {
		names = append(names, g.Name)
	}
	index := slices.Index(names, pick.Goal)
	switch {
	case pick.Goal == "" && len(names) == 1:
		index = 0
	case pick.Goal == "":
		return false, fmt.Errorf("choose a training episode with --episode, or one of %q with --goal", names)
	case index < 0:
		return false, choice.Unknown("goal", pick.Goal, names)
	}
	trials := trialsOf(p.schedule, saved)
	i := slices.IndexFunc(trials, func(t trial) bool { return t.goal == index && t.number == pick.Trial })
	if i < 0 {
		return false, fmt.Errorf("seed %d has no trial %d of the goal %q, which has %d", saved.Seed, pick.Trial, names[index], p.Goals[index].Trials)
	}
	// The references come first, since all that is played after ready is shown.
	t := trials[i]
	b, err := p.references(&t)
	if err == nil {
		err = ready(p.After)
	}
	if err == nil {
		err = p.attempt(&t, b)
	}
	return slices.Equal(t.row(), trials[i].row()), err
}

// play fills in a trial's results.
func (p *player) play(t *trial) error {
	b, err := p.references(t)
	if err != nil {
		return err
	}
	if p.unchanged.obs == nil {
		err = p.withPolicy(p.longest, t.number, func(env gym.Env, policy agents.Agent) (err error) {
			p.unchanged, err = p.episode(env, policy, p.longest)
			return err
		})
		if err != nil {
			return fmt.Errorf("the unchanged policy: %w", err)
		}
	}
	t.unchanged = b.mean(p.unchanged)
	return p.attempt(t, b)
}

// attempt has the frozen policy minimise the goal's cost.
func (p *player) attempt(t *trial, b *bill) error {
	g := p.Goals[t.goal]
	return p.withPolicy(g.Steps, t.number, func(env gym.Env, policy agents.Agent) error {
		if err := p.setCost(policy, g); err != nil {
			return err
		}
		steps, err := p.episode(env, policy, g.Steps)
		if err == nil {
			t.steps, t.cost = len(steps.obs), b.mean(steps)
		}
		return err
	})
}

// references plays random actions and the oracle from the trial's start. They are the same for every arm.
func (p *player) references(t *trial) (*bill, error) {
	g := p.Goals[t.goal]
	function, err := cost.Parse(g.Cost, p.Spec)
	if err != nil {
		return nil, err
	}
	if p.start != t.number {
		p.start, p.unchanged, p.random = t.number, path{}, make([]path, randomEpisodes)
		for i := range p.random {
			env, err := p.task(t.number)
			if err == nil {
				p.random[i], err = p.episode(env, uniform{&p.Spec.Action, exact.NewRand(p.Seed(randomStream, uint64(t.number), uint64(i)))}, p.longest)
			}
			if err != nil {
				return nil, fmt.Errorf("random actions: %w", err)
			}
		}
	}
	paths := slices.Clip(p.random)
	if p.oracle != nil {
		best, err := p.oraclePath(g, t.number)
		if err != nil {
			return nil, fmt.Errorf("the oracle: %w", err)
		}
		paths = append(paths, best)
	}
	b := newBill(function, g.Steps, paths)
	if t.random, t.oracle = b.mean(p.random...), math.NaN(); p.oracle != nil {
		t.oracle = b.mean(paths[randomEpisodes])
	}
	return b, nil
}

func (p *player) oraclePath(g goal, number int) (best path, err error) {
	env, err := p.task(number)
	if err != nil {
		return best, err
	}
	err = experiment.WithPolicy(p.oracle, 0, func(policy agents.Agent) (err error) {
		dynamics, _ := gym.As[gym.Dynamics](env)
		policy.(agents.DynamicsUser).UseDynamics(dynamics, g.Steps)
		if err = p.setCost(policy, g); err == nil {
			best, err = p.episode(env, policy, g.Steps)
		}
		return err
	})
	return best, err
}

// task returns the scoring task, about to give a trial's start. Its own step limit stays if that is enough, since not every task can change it.
func (p *player) task(number int) (gym.Env, error) {
	env, err := p.ScoringTask(max(p.longest, p.Spec.StepLimit))
	if err == nil {
		env.Seed(p.Seed(startStream, uint64(number)))
	}
	return env, err
}

func (p *player) withPolicy(steps, number int, use func(gym.Env, agents.Agent) error) error {
	if _, err := p.task(number); err != nil {
		return err
	}
	return p.WithFrozen(p.Agent, steps, p.Seed(startStream, uint64(number)), use)
}

func (p *player) setCost(policy agents.Agent, g goal) (err error) {
	if follower, is := policy.(agents.CostFollower); is {
		if err = follower.SetCost(g.Cost); err == nil {
			return nil
		}
	}
	return experiment.Lacks(err, "%s cannot take a cost: its frozen policy needs SetCost (agents.CostFollower), or set_cost in Python, with a ctlbench.py from this release", p.AgentFactory.Name)
}

// episode plays at most so many steps.
func (p *player) episode(env gym.Env, policy agents.Agent, steps int) (taken path, err error) {
	_, err = p.Play(&shortened{env, steps}, policy, steps, func(step *experiment.Step) error {
		if step.Number > 0 {
			taken = path{append(taken.obs, slices.Clone(step.Obs)), append(taken.actions, slices.Clone(step.Action))}
		}
		return nil
	})
	return taken, err
}

// shortened truncates one episode of a task.
type shortened struct {
	gym.Env
	left int
}

func (s *shortened) Unwrap() gym.Env { return s.Env }

func (s *shortened) Step(obs, action []float32) (float64, gym.End, error) {
	reward, end, err := s.Env.Step(obs, action)
	if s.left--; s.left == 0 && end == gym.Running {
		end = gym.Truncated
	}
	return reward, end, err
}

// uniform takes random actions.
type uniform struct {
	actions *gym.Space
	random  *exact.Rand
}

func (u uniform) Act(action, _ []float32) error {
	u.actions.Sample(action, u.random)
	return nil
}

func (uniform) Observe(agents.Transition) error { return nil }
