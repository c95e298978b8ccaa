// Package pets is PETS (Chua et al., 2018): model-predictive control by the cross-entropy method, on a
// probabilistic ensemble. Unlike the paper's, it is not given the reward function or the rule of termination. It learns both.
package pets

import (
	_ "embed"
	"errors"
	"fmt"
	"math"

	"github.com/ctlbench/ctlbench/agents"
	"github.com/ctlbench/ctlbench/agents/cem"
	"github.com/ctlbench/ctlbench/agents/cost"
	"github.com/ctlbench/ctlbench/agents/ensemble"
	"github.com/ctlbench/ctlbench/baselines/internal/tuned"
	"github.com/ctlbench/ctlbench/exact"
	"github.com/ctlbench/ctlbench/gym"
	"github.com/ctlbench/ctlbench/internal/nets"
)

type (
	modelSettings   = ensemble.Settings
	plannerSettings = cem.Settings
)

// config holds PETS's keys. Steps are the task's, never the optimiser's.
type config struct {
	modelSettings
	WarmUp     int `doc:"steps of random actions before the model is first trained" min:"1"`
	TrainEvery int `doc:"steps between two rounds of updates" min:"1"`
	Updates    int `doc:"updates of each member in a round" min:"1" max:"100000"`
	plannerSettings
}

// best is what ctlbench tune chose from tuning.toml.
//
//go:embed best.toml
var best []byte

func init() {
	definition := agents.Definition[config]{
		Name: "pets", Version: 1, Given: agents.RewardOnly,
		Doc: "planning on a probabilistic ensemble that also learns rewards and terminations",
		Defaults: config{
			modelSettings: ensemble.Settings{Members: 5, Hidden: 64, Layers: 2, LearningRate: 2e-3, Batch: 32, Buffer: 100_000},
			WarmUp:        200, TrainEvery: 25, Updates: 200,
			plannerSettings: cem.Settings{Horizon: 25, Population: 64, Elites: 8, Iterations: 3, Momentum: 0.1},
		},
		New: newAgent,
	}
	agents.Register(definition)
	agents.Register(tuned.Preset(definition, best))
}

type agent struct {
	config
	spec      gym.Spec
	random    *exact.Rand
	model     *ensemble.Model
	behaviour *policy
	steps     int
}

func newAgent(spec gym.Spec, s config, seed uint64) (_ agents.Agent, err error) {
	a := &agent{config: s, spec: spec, random: exact.NewRand(seed)}
	if float64(s.Members*s.Population)*float64(4*spec.Observation.Size()+max(spec.Action.Size(), spec.Action.N)+s.Layers*s.Hidden) > nets.MaxValues {
		err = errors.New("the particles would need over a gigabyte: lower population or members")
	}
	if err == nil {
		a.model, err = ensemble.New(spec, s.modelSettings, a.random)
	}
	if err == nil {
		a.behaviour, err = a.newPolicy(a.random)
	}
	if err != nil {
		return nil, fmt.Errorf("pets cannot play %s: %w", spec.ID, err)
	}
	return a, nil
}

// Act is random during the warm-up, and plans after it.
func (a *agent) Act(action, obs []float32) error {
	if !a.HasLearned() {
		a.spec.Action.Sample(action, a.random)
		return nil
	}
	return a.behaviour.Act(action, obs)
}

// Observe stores the step, and trains the model when a round is due.
func (a *agent) Observe(t agents.Transition) error {
	a.steps++
	a.model.Add(t)
	if a.HasLearned() && (a.steps-a.WarmUp)%a.TrainEvery == 0 {
		a.model.Train(a.Updates, a.random)
	}
	return a.behaviour.Observe(t)
}

// HasLearned reports whether a round of updates has been made.
func (a *agent) HasLearned() bool { return a.steps >= a.WarmUp }

// Freeze returns a planner on the present model, which is an agents.CostFollower.
func (a *agent) Freeze(seed uint64) (agents.Agent, error) { return a.newPolicy(exact.NewRand(seed)) }

// Snapshot saves the model with its data. The planner keeps nothing between episodes.
func (a *agent) Snapshot() ([]byte, error) { return agents.Pack(a.random, a.model, &a.steps) }

// Restore undoes Snapshot.
func (a *agent) Restore(snapshot []byte) error {
	return agents.Unpack(snapshot, a.random, a.model, &a.steps)
}

// Weights returns the ensemble.
func (a *agent) Weights() (map[string]agents.Array, error) { return a.model.Weights() }

// LoadWeights replaces the ensemble.
func (a *agent) LoadWeights(weights map[string]agents.Array) error {
	return a.model.LoadWeights(weights)
}

// policy plans anew at every step, and takes the plan's first action.
type policy struct {
	random    *exact.Rand
	planner   *cem.Planner
	particles *ensemble.Particles
	obs       []float32 // that the plan starts from
	alive     []float32 // each particle's chance that its episode still runs
	spec      gym.Spec
	cost      *cost.Function // nil for the learned reward
	steps     int            // of this episode
}

func (a *agent) newPolicy(random *exact.Rand) (*policy, error) {
	planner, err := cem.New(a.spec.Action, a.plannerSettings)
	if err != nil {
		return nil, err
	}
	return &policy{spec: a.spec, random: random, planner: planner, particles: a.model.NewParticles(a.Population), alive: make([]float32, a.Members*a.Population)}, nil
}

func (p *policy) Act(action, obs []float32) error {
	p.obs = append(p.obs[:0], obs...)
	objective := p.imagine
	if p.cost != nil {
		objective = p.imagineCosts
	}
	if best := p.planner.Plan(action, objective, p.random); math.IsNaN(float64(best)) {
		return errors.New("the return of every plan is NaN: training diverged")
	}
	return nil
}

// imagine sums the expected rewards of each sequence's particles, which ranks the sequences as the mean would.
func (p *policy) imagine(returns []float32, actions [][]float32) {
	p.begin(returns)
	for _, step := range actions {
		p.particles.Step(step, p.random)
		for first := 0; first < len(p.alive); first += len(returns) {
			alive, rewards := p.alive[first:], p.particles.Rewards[first:]
			for i := range returns {
				returns[i] += float32(alive[i] * rewards[i])
			}
		}
		p.thinOut()
	}
}

func (p *policy) begin(returns []float32) {
	clear(returns)
	for i := range p.alive {
		p.alive[i] = 1
	}
	p.particles.Start(p.obs)
}

// thinOut takes in the chances that the latest step terminated.
func (p *policy) thinOut() {
	for i, termination := range p.particles.Terminations {
		if p.alive[i] *= 1 - termination; p.alive[i] < 1e-9 { // denormals are slow
			p.alive[i] = 0
		}
	}
}

func (p *policy) Observe(t agents.Transition) error {
	if p.steps++; t.End != gym.Running {
		p.steps = 0
		p.planner.Reset()
	}
	return nil
}
