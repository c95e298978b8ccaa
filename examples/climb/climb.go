// Package climb registers an agent that hill-climbs the weights of a linear policy.
package climb

import (
	"errors"
	"math"

	"github.com/ctlbench/ctlbench/agents"
	"github.com/ctlbench/ctlbench/exact"
	"github.com/ctlbench/ctlbench/gym"
)

// Settings are the keys of --set.
type Settings struct {
	Noise float64 `doc:"standard deviation of each episode's change to the weights" above:"0"`
}

func init() {
	agents.Register(agents.Definition[Settings]{Name: "climb", Doc: "hill climbing on a linear policy",
		Version: 1, Given: agents.RewardOnly, Defaults: Settings{Noise: 1}, New: newClimber})
}

type climber struct {
	Settings
	random           *exact.Rand
	weights, best    []float64
	score, bestScore float64
}

func newClimber(spec gym.Spec, s Settings, seed uint64) (agents.Agent, error) {
	if spec.Action.N != 2 {
		return nil, errors.New("climb needs a choice of two actions")
	}
	n := spec.Observation.Size()
	return &climber{Settings: s, random: exact.NewRand(seed), weights: make([]float64, n), best: make([]float64, n), bestScore: math.Inf(-1)}, nil
}

func (c *climber) Act(action, obs []float32) error {
	sum := 0.0
	for i, value := range obs {
		sum += float64(c.weights[i] * float64(value)) // the conversion keeps the bits equal on every CPU
	}
	action[0] = float32(max(0, math.Copysign(1, sum)))
	return nil
}

func (c *climber) Observe(t agents.Transition) error {
	if c.score += t.Reward; t.End != gym.Running {
		if c.score >= c.bestScore {
			c.bestScore, c.best, c.weights = c.score, c.weights, c.best
		}
		for i, weight := range c.best {
			c.weights[i] = weight + float64(c.Noise*c.random.Normal())
		}
		c.score = 0
	}
	return nil
}
