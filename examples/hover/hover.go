// Package hover registers Hover-v0: keep a craft within a metre of its height, with an engine that is on or off.
package hover

import (
	"math"

	"github.com/ctlbench/ctlbench/exact"
	"github.com/ctlbench/ctlbench/gym"
)

// Settings are the keys of --env-set.
type Settings struct {
	Thrust    float64 `doc:"the engine's acceleration, m/s²" min:"0" max:"1000"`
	StepLimit int     `doc:"step at which an episode is truncated" min:"1"`
}

const (
	id       = "Hover-v0"
	gravity  = 9.8
	timeStep = 0.02
)

func init() {
	gym.Register(gym.Definition[Settings]{ID: id, Doc: "keep a craft at its height", Version: 1,
		Defaults: Settings{Thrust: 15, StepLimit: 300},
		New:      func(s Settings) (gym.Env, error) { return &craft{Settings: s, random: exact.NewRand(0)}, nil }})
}

type craft struct {
	Settings
	random        *exact.Rand
	clock         gym.Clock
	height, speed float64
}

func (c *craft) Spec() gym.Spec {
	return gym.Spec{ID: id, StepLimit: c.StepLimit, Success: gym.Survive(), Action: gym.Discrete(2),
		Observation: gym.Box([]float32{-gym.Unbounded, -gym.Unbounded}, []float32{gym.Unbounded, gym.Unbounded}, "height", "speed")}
}

func (c *craft) Seed(seed uint64) { c.random = exact.NewRand(seed) }

func (c *craft) Reset(obs []float32) error {
	c.height, c.speed = c.random.Uniform(-0.5, 0.5), c.random.Uniform(-1, 1)
	c.clock.Start(c.StepLimit)
	obs[0], obs[1] = float32(c.height), float32(c.speed)
	return nil
}

func (c *craft) Step(obs, action []float32) (reward float64, end gym.End, err error) {
	if !c.clock.Running() {
		return 0, gym.Running, gym.ErrNotRunning
	}
	c.speed += float64(timeStep * (float64(c.Thrust*float64(action[0])) - gravity))
	c.height += float64(timeStep * c.speed)
	obs[0], obs[1] = float32(c.height), float32(c.speed)
	return 1, c.clock.Tick(math.Abs(c.height) > 1), nil
}

// Snapshot is taken between episodes, when the random stream is all the state there is.
func (c *craft) Snapshot() ([]byte, error) { return c.random.MarshalBinary() }

func (c *craft) Restore(snapshot []byte) error { return c.random.UnmarshalBinary(snapshot) }
