// Package ppo is proximal policy optimisation (Schulman et al., 2017) for tasks with vector
// observations, and discrete or continuous actions. Its update is Stable-Baselines3's.
package ppo

import (
	"errors"
	"fmt"
	"math"

	"github.com/ctlbench/ctlbench/agents"
	"github.com/ctlbench/ctlbench/agents/nn"
	"github.com/ctlbench/ctlbench/exact"
	"github.com/ctlbench/ctlbench/gym"
	"github.com/ctlbench/ctlbench/internal/nets"
	"github.com/ctlbench/ctlbench/internal/replay"
)

type agent struct {
	config
	space  gym.Space // of actions
	random *exact.Rand

	actor, critic         *nn.MLP
	actorTape, criticTape *nn.Tape
	distribution          distribution
	adam                  *nn.Adam
	behaviour             *policy

	inputScaler, returnScaler *nets.Scaler
	discounted                [1]float32 // sum of the episode's rewards so far
	// drawn is the latest action before clipping, which is the one that has a probability.
	drawn []float32
	acted bool

	steps, rounds int

	// rollout holds the steps since the last round, as the nets saw them. The slices have a value for each.
	rollout                          *replay.Buffer
	oldLogProbs, advantages, returns []float32
	order                            []int
	bootstrapTape                    *nn.Tape
	// One batch.
	obs, actions, gradient []float32
}

// maxStandardised bounds standardised observations and scaled rewards.
const maxStandardised = 10

func newAgent(spec gym.Spec, s config, seed uint64) (agents.Agent, error) {
	if spec.Observation.Kind != gym.BoxKind || spec.Action.Kind == gym.ImageKind {
		return nil, fmt.Errorf("ppo needs vector observations and discrete or continuous actions, and %s has %v and %v",
			spec.ID, spec.Observation, spec.Action)
	}
	s.Batch = min(s.Batch, s.Rollout)
	inputs, width, outputs := spec.Observation.Size(), spec.Action.Size(), max(spec.Action.Size(), spec.Action.N)
	if float64(s.Rollout)*float64(replay.Width(spec)) > nets.MaxValues || float64(inputs+outputs)*float64(8*(s.Hidden+s.Batch)) > nets.MaxValues {
		return nil, fmt.Errorf("ppo would need over a gigabyte for %s: lower rollout, batch or hidden", spec.ID)
	}
	a := &agent{
		config: s, space: spec.Action, random: exact.NewRand(seed), drawn: make([]float32, width),
		inputScaler: nets.NewScaler(inputs), returnScaler: nets.NewScaler(1),
		rollout: replay.New(s.Rollout, spec), order: make([]int, s.Rollout),
		oldLogProbs: make([]float32, s.Rollout), advantages: make([]float32, s.Rollout), returns: make([]float32, s.Rollout),
		obs: make([]float32, s.Batch*inputs), actions: make([]float32, s.Batch*width),
		gradient: make([]float32, s.Batch),
	}
	// Small outputs make the first policy close to the same in all states.
	a.actor, a.critic = a.newNet(inputs, outputs, 0.01), a.newNet(inputs, 1, 1)
	a.actorTape, a.criticTape, a.bootstrapTape = a.actor.NewTape(), a.critic.NewTape(), a.critic.NewTape()
	a.behaviour = a.newPolicy()
	trained := []*nn.MLP{a.actor, a.critic}
	if spec.Action.Kind == gym.DiscreteKind {
		a.distribution = newCategorical(outputs, s.Batch)
	} else {
		g := newGaussian(width, s)
		a.distribution, trained = g, append(trained, g.logStd.Net)
	}
	a.adam = nn.NewAdam(nn.AdamConfig{Beta1: 0.9, Beta2: 0.999, Epsilon: 1e-5, MaxNorm: s.MaxNorm}, trained...)
	return a, nil
}

func (a *agent) newNet(inputs, outputs int, outputGain float64) *nn.MLP {
	newMLP := nn.NewTanhMLP
	if a.ReLU {
		newMLP = nn.NewMLP
	}
	net := newMLP(nets.Sizes(inputs, a.Hidden, a.Layers, outputs)...)
	if !a.Orthogonal {
		net.InitTorch(a.random)
		return net
	}
	net.InitOrthogonal(a.random, math.Sqrt2)
	weights := net.Weights("")
	last := weights[fmt.Sprint(a.Layers, ".w")].Data
	for i := range last {
		last[i] *= float32(outputGain / math.Sqrt2)
	}
	_ = net.SetWeights("", weights) // they are the net's own
	return net
}

// Act draws from the actor's distribution.
func (a *agent) Act(action, obs []float32) error {
	outputs, err := a.behaviour.forward(obs)
	if err != nil {
		return err
	}
	a.distribution.draw(a.drawn, outputs, a.behaviour.tape, a.rollout.Len(), a.random)
	a.acted = true
	clip(action, a.drawn, a.space)
	return nil
}

func clip(action, values []float32, space gym.Space) {
	copy(action, values)
	for i, low := range space.Low {
		action[i] = min(max(action[i], low), space.High[i])
	}
}

// Observe stores the step, and learns when the rollout is full.
func (a *agent) Observe(t agents.Transition) error {
	a.steps++
	if a.acted {
		t.Action, a.acted = a.drawn, false
	}
	if a.Standardise {
		t.Reward = a.scaleReward(t.Reward, t.End)
	}
	a.rollout.Add(t)
	a.standardise(a.rollout.Obs(a.rollout.Newest()), t.Obs)
	if a.Standardise && a.remaining() > 0 {
		a.inputScaler.Add(t.Obs)
	}
	a.standardise(a.rollout.Next(a.rollout.Newest()), t.Next)

	if a.rollout.Len() == a.Rollout {
		if a.remaining() > 0 {
			a.learn()
			a.rounds++
		}
		a.rollout.Clear()
	}
	return nil
}

// scaleReward divides by the running standard deviation of the discounted sum of rewards.
func (a *agent) scaleReward(reward float64, end gym.End) float64 {
	a.discounted[0] = float32(float64(a.Gamma*float64(a.discounted[0])) + reward)
	a.returnScaler.Add(a.discounted[:])
	if end != gym.Running {
		a.discounted[0] = 0
	}
	return min(max(reward*float64(a.returnScaler.Scale[0]), -maxStandardised), maxStandardised)
}

func (a *agent) standardise(dst, obs []float32) {
	a.inputScaler.Apply(dst, obs)
	for i := 0; a.Standardise && i < len(dst); i++ {
		dst[i] = min(max(dst[i], -maxStandardised), maxStandardised)
	}
}

// remaining returns the share of the learning rate and the clip range that annealing has left.
func (a *agent) remaining() float64 {
	if a.AnnealSteps == 0 {
		return 1
	}
	return 1 - float64(a.steps)/float64(a.AnnealSteps)
}

// learn makes a round of updates, over the rollout in a new order for each epoch.
func (a *agent) learn() {
	for i := range a.order {
		a.order[i] = i
	}
	// The nets have not changed since the rollout began, so they can judge its steps in batches now.
	for from := 0; from < a.Rollout; from += a.Batch {
		obs, actions := a.gather(a.order[from:min(from+a.Batch, a.Rollout)])
		copy(a.returns[from:], a.criticTape.Forward(obs))
		copy(a.oldLogProbs[from:], a.distribution.logProbs(a.actorTape, obs, actions))
	}
	a.estimateAdvantages()

	a.adam.LearningRate = a.LearningRate * a.remaining()
	for range a.Epochs {
		for i := range a.order {
			j := a.random.IntN(i + 1)
			a.order[i], a.order[j] = a.order[j], a.order[i]
		}
		for from := 0; from < a.Rollout; from += a.Batch {
			a.update(a.order[from:min(from+a.Batch, a.Rollout)])
		}
	}
}

func (a *agent) gather(steps []int) (obs, actions []float32) {
	obs, actions = a.obs[:0], a.actions[:0]
	for _, step := range steps {
		obs, actions = append(obs, a.rollout.Obs(step)...), append(actions, a.rollout.Action(step)...)
	}
	return obs, actions
}

// estimateAdvantages is generalised advantage estimation. It finds the critic's values in returns, and adds the advantages to them.
func (a *agent) estimateAdvantages() {
	gamma, decay := float32(a.Gamma), float32(a.Gamma*a.Lambda)
	var nextValue, advantage float32
	for step := a.Rollout - 1; step >= 0; step-- {
		switch end := a.rollout.End(step); {
		case end == gym.Terminated:
			nextValue, advantage = 0, 0
		case end == gym.Truncated || step == a.Rollout-1: // the last state keeps its value
			nextValue, advantage = a.bootstrapTape.Forward(a.rollout.Next(step))[0], 0
		}
		value := a.returns[step]
		advantage = a.rollout.Reward(step) + float32(gamma*nextValue) - value + float32(decay*advantage)
		a.advantages[step], a.returns[step], nextValue = advantage, value+advantage, value
	}
}

// update is one Adam step on the mean, over some steps, of
// -min(ratio * advantage, clipped ratio * advantage) - EntropyWeight * entropy + ValueWeight * (value - return)².
func (a *agent) update(steps []int) {
	obs, actions := a.gather(steps)
	gradient, share := a.gradient[:len(steps)], 1/float64(len(steps))

	mean, deviation := a.advantageMoments(steps)
	reach := float64(a.Clip * a.remaining())
	for i, logProb := range a.distribution.logProbs(a.actorTape, obs, actions) {
		advantage := (float64(a.advantages[steps[i]]) - mean) / deviation
		ratio := exact.Exp(float64(logProb - a.oldLogProbs[steps[i]]))
		if gradient[i] = float32(-share * advantage * ratio); math.Copysign(1, advantage)*(ratio-1) > reach {
			gradient[i] = 0
		}
	}
	a.distribution.backward(a.actorTape, actions, gradient, float32(-share*a.EntropyWeight))

	for i, value := range a.criticTape.Forward(obs) {
		gradient[i] = float32(2*share*a.ValueWeight) * (value - a.returns[steps[i]])
	}
	a.criticTape.Backward(nil, gradient)

	a.adam.Step()
	a.distribution.refresh()
}

// advantageMoments returns what standardises the advantages of a batch. A single one stays as it is.
func (a *agent) advantageMoments(steps []int) (mean, deviation float64) {
	if len(steps) == 1 {
		return 0, 1
	}
	for _, step := range steps {
		mean += float64(a.advantages[step])
	}
	mean /= float64(len(steps))
	squares := 0.0
	for _, step := range steps {
		difference := float64(a.advantages[step]) - mean
		squares += float64(difference * difference)
	}
	return mean, math.Sqrt(squares/float64(len(steps)-1)) + 1e-8
}

// HasLearned reports whether a round of updates has been made.
func (a *agent) HasLearned() bool { return a.rounds > 0 }

// Freeze returns the policy that takes the likeliest action.
func (a *agent) Freeze(uint64) (agents.Agent, error) { return a.newPolicy(), nil }

// policy runs the actor on one observation at a time, and learns nothing.
type policy struct {
	agent *agent
	tape  *nn.Tape
	input []float32
}

func (a *agent) newPolicy() *policy {
	return &policy{a, a.actor.NewTape(), make([]float32, a.actor.Inputs())}
}

func (p *policy) forward(obs []float32) ([]float32, error) {
	p.agent.standardise(p.input, obs)
	outputs := p.tape.Forward(p.input)
	if nets.HasNaN(outputs) {
		return nil, errors.New("the actor's outputs are NaN: training diverged")
	}
	return outputs, nil
}

func (p *policy) Act(action, obs []float32) error {
	outputs, err := p.forward(obs)
	if err != nil {
		return err
	}
	if space := p.agent.space; space.Kind == gym.DiscreteKind {
		action[0] = float32(nets.Argmax(outputs))
	} else {
		clip(action, outputs, space)
	}
	return nil
}

func (p *policy) Observe(agents.Transition) error { return nil }
