// Package cartpole registers CartPole-v0 and CartPole-v1, equal to Gymnasium's.
//
// An observation is the cart's position and velocity, then the pole's angle and
// angular velocity. Action 0 pushes left and 1 right. Every step pays 1.
package cartpole

import (
	"fmt"
	"math"

	"github.com/ctlbench/ctlbench/exact"
	"github.com/ctlbench/ctlbench/gym"
	"github.com/ctlbench/ctlbench/gym/wrap"
)

// Settings are the physical constants and the step limit.
type Settings struct {
	Gravity    float64 `doc:"acceleration of gravity, m/s²" min:"0" max:"1000"`
	CartMass   float64 `doc:"mass of the cart, kg" min:"0.001" max:"1000"`
	PoleMass   float64 `doc:"mass of the pole, kg" min:"0.001" max:"1000"`
	Length     float64 `doc:"half the pole's length, m" min:"0.001" max:"1000"`
	Force      float64 `doc:"strength of a push, N" min:"0" max:"10000"`
	TimeStep   float64 `doc:"duration of a step, s" above:"0" max:"1"`
	TrackLimit float64 `doc:"distance from the centre that ends an episode, m" above:"0" max:"1000"`
	AngleLimit float64 `doc:"lean that ends an episode, degrees" above:"0" max:"90"`
	ObsNoise   float64 `doc:"standard deviation of Gaussian noise on each observed value" min:"0" max:"10"`
	StepLimit  int     `doc:"step at which an episode is truncated" min:"1" max:"10000000"`
}

func init() {
	register("CartPole-v0", 200, 195.0/200)
	register("CartPole-v1", 500, 475.0/500)
}

// register adds a version of the task, which is solved at a share of the step limit, whatever that is set to.
func register(id string, stepLimit int, solveShare float64) {
	gym.Register(gym.Definition[Settings]{
		ID: id, Version: 1,
		Doc: fmt.Sprintf("balance a pole on a cart for %d steps", stepLimit),
		Defaults: Settings{Gravity: 9.8, CartMass: 1, PoleMass: 0.1, Length: 0.5, Force: 10, TimeStep: 0.02,
			TrackLimit: 2.4, AngleLimit: 12, StepLimit: stepLimit},
		New: func(s Settings) (gym.Env, error) {
			c := &cartPole{Settings: s, id: id, solveShare: solveShare, maxAngle: s.AngleLimit * 2 * math.Pi / 360, random: exact.NewRand(0)}
			if s.ObsNoise == 0 {
				return c, nil
			}
			// Version 1 draws its noise and its start states from one stream.
			env, err := wrap.Noise(c, s.ObsNoise, c.random)
			return noisy{env, c, c, c, c}, err
		},
	})
}

// noisy has the interfaces that a type assertion finds on the task without noise.
type noisy struct {
	gym.Env
	gym.Targeted
	gym.Renderer
	gym.Snapshotter
	gym.Dynamics
}

type state struct{ x, velocity, angle, spin float64 }

type cartPole struct {
	Settings
	state
	sin, cos             float64 // of the angle
	id                   string
	solveShare, maxAngle float64
	clock                gym.Clock
	random               *exact.Rand
}

func (c *cartPole) Spec() gym.Spec {
	x, angle := float32(2*c.TrackLimit), float32(2*c.maxAngle)
	return gym.Spec{
		ID: c.id,
		Observation: gym.Box([]float32{-x, -gym.Unbounded, -angle, -gym.Unbounded},
			[]float32{x, gym.Unbounded, angle, gym.Unbounded}, "x", "x_dot", "theta", "theta_dot"),
		Action:      gym.Discrete(2),
		StepLimit:   c.StepLimit,
		Success:     gym.Survive(),
		SolveReturn: new(c.solveShare * float64(c.StepLimit)),
		Goal:        make([]float32, 4),
	}
}

func (c *cartPole) Seed(seed uint64) { *c.random = *exact.NewRand(seed) }

func (c *cartPole) Reset(obs []float32) error {
	draw := func() float64 { return c.random.Uniform(-0.05, 0.05) }
	c.moveTo(state{draw(), draw(), draw(), draw()})
	c.clock.Start(c.StepLimit)
	c.observe(obs)
	return nil
}

func (c *cartPole) Step(obs, action []float32) (float64, gym.End, error) {
	if !c.clock.Running() {
		return 0, gym.Running, gym.ErrNotRunning
	}
	if len(action) != 1 || action[0]*(action[0]-1) != 0 {
		return 0, gym.Running, fmt.Errorf("%s takes the action 0 or 1, not %v", c.id, action)
	}
	// The operations and their order are Gymnasium's, so that the last bits are too.
	force := float64(c.Force * (float64(2*float64(action[0])) - 1))
	mass, moment := c.PoleMass+c.CartMass, c.PoleMass*c.Length
	sin, cos := c.sin, c.cos
	push := (force + float64(moment*(c.spin*c.spin)*sin)) / mass
	spinRate := (float64(c.Gravity*sin) - float64(cos*push)) / (c.Length * (4.0/3 - c.PoleMass*(cos*cos)/mass))
	acceleration := push - moment*spinRate*cos/mass
	c.moveTo(state{
		x:        c.x + float64(c.TimeStep*c.velocity),
		velocity: c.velocity + float64(c.TimeStep*acceleration),
		angle:    c.angle + float64(c.TimeStep*c.spin),
		spin:     c.spin + float64(c.TimeStep*spinRate),
	})
	c.observe(obs)
	return 1, c.clock.Tick(math.Abs(c.x) > c.TrackLimit || math.Abs(c.angle) > c.maxAngle), nil
}

// moveTo works out the sine and cosine at once. The new angle does not depend on the
// push, so the CPU overlaps them with the last step's divisions and the agent's choice.
func (c *cartPole) moveTo(s state) {
	c.state = s
	c.sin, c.cos = exact.SinCos(s.angle)
}

func (c *cartPole) observe(obs []float32) {
	obs[0], obs[1], obs[2], obs[3] = float32(c.x), float32(c.velocity), float32(c.angle), float32(c.spin)
}

func (c *cartPole) GoalAt(goal []float32, target float64) {
	clear(goal)
	goal[0] = float32(target)
}

func (c *cartPole) Position() float64 { return c.x }

// Reachable compares the lean that balances the target's peak acceleration with the angle limit.
func (c *cartPole) Reachable(amplitude, period float64) bool {
	frequency := 2 * math.Pi / (period * c.TimeStep)
	sin, cos := exact.SinCos(c.maxAngle)
	return amplitude <= c.TrackLimit && amplitude*frequency*frequency*cos <= c.Gravity*sin
}

func (c *cartPole) Snapshot() ([]byte, error) { return c.random.MarshalBinary() }

func (c *cartPole) Restore(snapshot []byte) error { return c.random.UnmarshalBinary(snapshot) }
