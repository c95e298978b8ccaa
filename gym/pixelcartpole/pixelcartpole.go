// Package pixelcartpole registers PixelCartPole-v0, the cart-pole of PCC and PC3.
// An observation is two 80x80 frames, the older first. See docs/tasks.md.
package pixelcartpole

import (
	"math"

	"github.com/ctlbench/ctlbench/exact"
	"github.com/ctlbench/ctlbench/gym"
	"github.com/ctlbench/ctlbench/gym/internal/ode"
	"github.com/ctlbench/ctlbench/gym/internal/poles"
	"github.com/ctlbench/ctlbench/gym/internal/scene"
)

// Settings are the physical constants and the step limit.
type Settings struct {
	Gravity   float64 `doc:"acceleration of gravity, m/s²" min:"0" max:"100"`
	CartMass  float64 `doc:"mass of the cart, kg" min:"0.1" max:"1000"`
	PoleMass  float64 `doc:"mass of the pole, kg" min:"0.001" max:"10"`
	Length    float64 `doc:"half the pole's length, m; the picture keeps its size" min:"0.05" max:"1000"`
	MaxForce  float64 `doc:"largest force, N" above:"0" max:"100"`
	StepLimit int     `doc:"step at which an episode is truncated" min:"1" max:"10000000"`
}

const (
	id                = "PixelCartPole-v0"
	timeStep          = 0.02
	goalAngle         = math.Pi / 10
	startAngle        = math.Pi / 8
	track             = 2.4 // how far from the centre the cart is wholly in the picture
	maxSpin, maxSpeed = 2 * math.Pi, 6
)

// The numbers of a state. The angle is clockwise from upright.
const (
	angle = iota
	spin
	position
	speed
)

func init() {
	gym.Register(gym.Definition[Settings]{
		ID: id, Version: 1,
		Doc:      "balance a pole on a cart, from two frames of 80x80 pixels",
		Defaults: Settings{Gravity: 9.81, CartMass: 1, PoleMass: 0.1, Length: 0.5, MaxForce: 10, StepLimit: 50},
		New: func(s Settings) (gym.Env, error) {
			force := float32(s.MaxForce)
			return poles.New(&cartPole{s}, id, "cart-pole", gym.Box([]float32{-force}, []float32{force}, "force"), s.StepLimit), nil
		},
	})
}

type cartPole struct{ Settings }

func (*cartPole) StateSpace() gym.Space {
	return gym.Box([]float32{-math.Pi, -maxSpin, -gym.Unbounded, -maxSpeed}, []float32{math.Pi, maxSpin, gym.Unbounded, maxSpeed}, "theta", "theta_dot", "x", "x_dot")
}

func (c *cartPole) Simulate(next, state []float64, action []float32) {
	force, mass, moment := scene.Clip(action[0], c.MaxForce), c.CartMass+c.PoleMass, c.PoleMass*c.Length
	s := ode.RungeKutta(ode.State(state), timeStep, func(s ode.State) ode.State {
		sin, cos := exact.SinCos(s[angle])
		push := (force + float64(moment*s[spin]*s[spin]*sin)) / mass
		spinRate := (float64(c.Gravity*sin) - float64(cos*push)) / (c.Length * (4.0/3 - c.PoleMass*cos*cos/mass))
		return ode.State{s[spin], spinRate, s[speed], push - moment*spinRate*cos/mass}
	})
	next[angle], next[spin] = poles.Wrap(s[angle], math.Pi), min(max(s[spin], -maxSpin), maxSpin)
	next[position], next[speed] = s[position], min(max(s[speed], -maxSpeed), maxSpeed)
}

func (*cartPole) GoalDistance(state []float64) float64 { return math.Abs(state[angle]) / goalAngle }

func (*cartPole) Duration([]float64) float64 { return timeStep }

func (*cartPole) TrialState(state []float64, random *exact.Rand) {
	clear(state)
	state[angle] = random.Uniform(-startAngle, startAngle)
}

func (*cartPole) SampleState(state []float64, random *exact.Rand) {
	for i, limit := range [...]float64{goalAngle, maxSpin, track, maxSpeed} {
		state[i] = random.Uniform(-limit, limit)
	}
}

func (*cartPole) Draw(frame poles.Frame, state []float64) {
	const halfWidth, halfHeight, rail, poleLength, poleWidth = 8, 4, 70, 52, 6
	hinge := poles.Point{X: poles.Side/2 + float64(state[position]/track*(poles.Side/2-halfWidth)), Y: rail}
	frame.Fill(poles.Point{X: hinge.X - halfWidth, Y: rail - halfHeight}, poles.Point{X: hinge.X + halfWidth, Y: rail + halfHeight})
	frame.Pole(hinge, state[angle], poleLength, poleWidth)
}
