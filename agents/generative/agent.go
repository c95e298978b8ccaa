// Package generative registers the controller of Guttenberg, Yu and Kanai,
// "Counterfactual Control for Free from Generative Models" (2017).
//
// The agent learns a generative model of its own future states and actions. To act, it
// searches the model's latent space for the future nearest to a goal, and takes that
// future's first action: it is model-predictive control with a learned model. The goal enters
// the search only, so it can change without retraining.
// docs/methods/generative.md describes the presets and variants.
package generative

import (
	"github.com/ctlbench/ctlbench/agents"
	"github.com/ctlbench/ctlbench/exact"
	"github.com/ctlbench/ctlbench/gym"
	"github.com/ctlbench/ctlbench/internal/tracking"
)

// agent plays episodes with a policy, and trains the policy's model on them.
type agent struct {
	model   *model
	policy  *policy
	memory  *memory
	sampler *sampler
	trainer trainer
	random  *exact.Rand // for training; the policy has its own
	success gym.Success
	// neutral is the action code from which every action is drawn alike.
	neutral []float32

	depends      dependencies
	loadedLinear *tracking.Linear // the linear model in the loaded weights, if any

	episodeReturn float64
	played        int
	// due is set when a cycle's episodes are in. Training waits until the model is
	// next needed, so a run that stops there does not pay for it.
	due, learned bool
}

func newAgent(spec gym.Spec, s, preset config, seed uint64) (*agent, error) {
	s, err := s.resolve(spec)
	if err != nil {
		return nil, err
	}
	layout, err := newLayout(spec, s)
	if err != nil {
		return nil, err
	}
	a := &agent{memory: newMemory(layout), random: exact.NewRand(exact.Derive(seed, 0)), success: spec.Success, depends: newDependencies(s, preset)}
	a.neutral = make([]float32, layout.actions.columns())
	a.model = newModel(layout, s, a.random)
	a.sampler, a.trainer = newSampler(a.memory, s), newTrainer(a.model, a.random)
	a.policy = newPolicy(a.model, exact.Derive(seed, 1))
	return a, nil
}

// Act trains first if a cycle has ended.
func (a *agent) Act(action, obs []float32) error {
	a.trainIfDue()
	if a.exploring() {
		a.model.actions.draw(action, a.neutral, a.policy.random)
		return nil
	}
	a.policy.greedy = a.greedy()
	return a.policy.Act(action, obs)
}

// exploring reports whether this episode is played at random. The model generates only actions that
// it has seen, so one that saw a single action would otherwise repeat that action for ever.
func (a *agent) exploring() bool {
	const every = 3
	return a.played%every == 0 && a.memory.steps() < a.model.settings.ExploreSteps
}

func (a *agent) greedy() bool {
	after := a.model.settings.GreedyAfter
	return after > 0 && a.played >= after
}

// Observe remembers the step.
func (a *agent) Observe(t agents.Transition) error {
	a.memory.record(t)
	a.episodeReturn += t.Reward
	if t.End != gym.Running {
		a.closeEpisode(a.success.Met(a.episodeReturn, t.End))
	}
	return a.policy.Observe(t)
}

func (a *agent) closeEpisode(succeeded bool) {
	if a.exploring() && a.learned {
		a.model.reinitialise(a.random) // a decoder trained on so few steps may have learned to ignore its latent input
	}
	a.played++
	a.episodeReturn = 0
	s := &a.model.settings
	if succeeded && s.Rest && a.learned && a.memory.steps() >= s.RestAfter {
		a.memory.forget()
		return
	}
	a.memory.keep()
	a.due = a.memory.episodes()%s.CycleEpisodes == 0
}

func (a *agent) trainIfDue() {
	if !a.due {
		return
	}
	a.due = false
	m := a.model
	for step := range m.settings.TrainSteps {
		if m.settings.Anneal {
			m.anneal(step)
		}
		a.trainStep()
	}
	if m.costToGo == nil {
		return
	}
	if linear := a.fitLinear(); linear != nil {
		_ = m.costToGo.solve(linear, m.settings.costConfig) // the last estimate stays until a fit can be stabilised
	}
}

// fitLinear fits the episodes of all finished cycles.
func (a *agent) fitLinear() *tracking.Linear {
	episodes := a.memory.episodes()
	return fitLinear(a.memory, episodes-episodes%a.model.settings.CycleEpisodes, a.model.goal)
}

func (a *agent) trainStep() {
	if b := a.sampler.draw(a.random); b.size() > 0 {
		a.model.activations.allocate(&a.model.settings)
		a.trainer.step(b, a.random)
		a.learned = true
	}
}

// HasLearned reports whether the model has been trained or loaded.
func (a *agent) HasLearned() bool { return a.learned }

// Freeze returns a policy that is an agents.GoalFollower, an agents.CostFollower and an agents.Imaginer.
func (a *agent) Freeze(seed uint64) (agents.Agent, error) {
	a.trainIfDue()
	frozen := newPolicy(a.model, seed)
	frozen.greedy = a.greedy()
	return frozen, nil
}

func (a *agent) parts() []any {
	return append(a.model.parts(), a.memory, a.random, a.policy.random, &a.played, &a.due, &a.learned)
}

// Snapshot saves the agent between episodes. Training that is due stays due.
func (a *agent) Snapshot() ([]byte, error) {
	a.model.activations.free()
	return agents.Pack(a.parts()...)
}

// Restore undoes Snapshot.
func (a *agent) Restore(snapshot []byte) error { return agents.Unpack(snapshot, a.parts()...) }
