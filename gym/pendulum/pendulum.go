// Package pendulum registers Pendulum-v1, equal to Gymnasium's.
//
// An observation is the cosine and sine of the angle from upright, then the angular
// velocity. The action is a torque too weak to lift the pendulum without swinging.
package pendulum

import (
	"fmt"
	"math"

	"github.com/ctlbench/ctlbench/exact"
	"github.com/ctlbench/ctlbench/gym"
)

// Settings are the physical constants and the step limit.
type Settings struct {
	Gravity   float64 `doc:"acceleration of gravity, m/s²" min:"0" max:"1000"`
	Mass      float64 `doc:"mass of the rod, kg" min:"0.001" max:"1000"`
	Length    float64 `doc:"length of the rod, m" min:"0.001" max:"1000"`
	MaxTorque float64 `doc:"largest torque, N m" above:"0" max:"1000"`
	MaxSpeed  float64 `doc:"largest angular velocity, rad/s" min:"1" max:"1000"`
	TimeStep  float64 `doc:"duration of a step, s" above:"0" max:"1"`
	StepLimit int     `doc:"step at which an episode is truncated" min:"1" max:"10000000"`
}

const id = "Pendulum-v1"

func init() {
	gym.Register(gym.Definition[Settings]{
		ID: id, Version: 1,
		Doc:      "swing a pendulum up and hold it, with a continuous torque",
		Defaults: Settings{Gravity: 10, Mass: 1, Length: 1, MaxTorque: 2, MaxSpeed: 8, TimeStep: 0.05, StepLimit: 200},
		New:      func(s Settings) (gym.Env, error) { return &pendulum{Settings: s, random: exact.NewRand(0)}, nil },
	})
}

type pendulum struct {
	Settings
	angle, spin float64
	clock       gym.Clock
	random      *exact.Rand
}

func (p *pendulum) Spec() gym.Spec {
	speed, torque := float32(p.MaxSpeed), float32(p.MaxTorque)
	return gym.Spec{
		ID:          id,
		Observation: gym.Box([]float32{-1, -1, -speed}, []float32{1, 1, speed}, "cos_theta", "sin_theta", "theta_dot"),
		Action:      gym.Box([]float32{-torque}, []float32{torque}),
		StepLimit:   p.StepLimit,
		Success:     gym.ReturnAtLeast(-250),
		Goal:        []float32{1, 0, 0},
	}
}

func (p *pendulum) Seed(seed uint64) { p.random = exact.NewRand(seed) }

func (p *pendulum) Reset(obs []float32) error {
	p.angle, p.spin = p.random.Uniform(-math.Pi, math.Pi), p.random.Uniform(-1, 1)
	p.clock.Start(p.StepLimit)
	p.observe(obs)
	return nil
}

func (p *pendulum) Step(obs, action []float32) (float64, gym.End, error) {
	if !p.clock.Running() {
		return 0, gym.Running, gym.ErrNotRunning
	}
	if len(action) != 1 || math.IsNaN(float64(action[0])) {
		return 0, gym.Running, fmt.Errorf("%s takes one torque, not %v", id, action)
	}
	// NumPy keeps the terms of a float32 action in float32.
	torque := min(max(action[0], float32(-p.MaxTorque)), float32(p.MaxTorque))
	effort := float64(float32(0.001 * (torque * torque)))
	drive := float64(float32(float32(3/(p.Mass*(p.Length*p.Length))) * torque))

	lean := wrap(p.angle)
	cost := float64(lean*lean) + float64(0.1*(p.spin*p.spin)) + effort
	pull := float64(3 * p.Gravity / (2 * p.Length) * exact.Sin(p.angle))
	p.spin = min(max(p.spin+float64((pull+drive)*p.TimeStep), -p.MaxSpeed), p.MaxSpeed)
	p.angle += float64(p.spin * p.TimeStep)
	p.observe(obs)
	return -cost, p.clock.Tick(false), nil
}

// wrap returns the equal angle in [-π, π).
func wrap(angle float64) float64 {
	turned := math.Mod(angle+math.Pi, 2*math.Pi)
	if turned < 0 {
		turned += 2 * math.Pi
	}
	return turned - math.Pi
}

func (p *pendulum) observe(obs []float32) {
	sin, cos := exact.SinCos(p.angle)
	obs[0], obs[1], obs[2] = float32(cos), float32(sin), float32(p.spin)
}

func (p *pendulum) Snapshot() ([]byte, error) { return p.random.MarshalBinary() }

func (p *pendulum) Restore(snapshot []byte) error { return p.random.UnmarshalBinary(snapshot) }
