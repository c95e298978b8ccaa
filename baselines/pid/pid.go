// Package pid registers a hand-tuned cascade controller for CartPole. The outer loop
// chooses a lean toward the target, and the inner loop, a PID, holds that lean.
package pid

import (
	"fmt"

	"github.com/ctlbench/ctlbench/agents"
	"github.com/ctlbench/ctlbench/gym"
)

// Settings are the gains. Only the sign of the inner loop's sum is used, so its proportional gain is 1.
type Settings struct {
	PositionGain float64 `doc:"lean for each metre from the target, rad/m" min:"-1000" max:"1000"`
	VelocityGain float64 `doc:"lean against the cart's velocity, rad s/m" min:"-1000" max:"1000"`
	MaxLean      float64 `doc:"largest lean asked for, rad" min:"0" max:"10"`
	IntegralGain float64 `doc:"weight of the lean error's integral" min:"-1000" max:"1000"`
	MaxIntegral  float64 `doc:"bound on that integral, rad s" min:"0" max:"1000"`
	SpinGain     float64 `doc:"weight of the pole's angular velocity" min:"-1000" max:"1000"`
	TimeStep     float64 `doc:"seconds that a step adds to the integral" above:"0" max:"1"`
}

func init() {
	agents.Register(agents.Definition[Settings]{
		Name: "pid", Version: 1, Given: agents.HandSetGains,
		Doc: "a hand-tuned cascade PID that does not learn",
		Defaults: Settings{PositionGain: 0.08, VelocityGain: 0.08, MaxLean: 0.1,
			IntegralGain: 0.5, MaxIntegral: 0.05, SpinGain: 0.2, TimeStep: 0.02},
		New: func(spec gym.Spec, s Settings, _ uint64) (agents.Agent, error) {
			if len(spec.Observation.Low) != 4 || spec.Action.N != 2 {
				return nil, fmt.Errorf("pid is tuned for CartPole's 4 observations and 2 actions, which %s does not have", spec.ID)
			}
			return &controller{Settings: s}, nil
		},
	})
}

type controller struct {
	Settings
	target, integral float64
}

func (c *controller) Act(action, obs []float32) error {
	x, velocity, angle, spin := float64(obs[0]), float64(obs[1]), float64(obs[2]), float64(obs[3])
	lean := clip(float64(c.PositionGain*(c.target-x))-float64(c.VelocityGain*velocity), c.MaxLean)
	leanError := angle - lean
	c.integral = clip(c.integral+float64(c.TimeStep*leanError), c.MaxIntegral)
	if action[0] = 0; leanError+float64(c.IntegralGain*c.integral)+float64(c.SpinGain*spin) > 0 {
		action[0] = 1
	}
	return nil
}

func clip(value, bound float64) float64 { return min(max(value, -bound), bound) }

func (c *controller) Observe(t agents.Transition) error {
	if t.End != gym.Running {
		c.integral = 0
	}
	return nil
}

func (c *controller) SetGoal(goal []float32) error {
	c.target = float64(goal[0])
	return nil
}

func (c *controller) Freeze(uint64) (agents.Agent, error) {
	return &controller{Settings: c.Settings}, nil
}

// Snapshot is empty: nothing lasts from one episode to the next.
func (c *controller) Snapshot() ([]byte, error) { return nil, nil }

func (c *controller) Restore([]byte) error { return nil }
