// Package threelink registers ThreeLink-v0, the arm of three links of PCC and PC3.
// An observation is two 80x80 frames, the older first. See docs/tasks.md.
package threelink

import (
	"math"

	"github.com/ctlbench/ctlbench/exact"
	"github.com/ctlbench/ctlbench/gym"
	"github.com/ctlbench/ctlbench/gym/internal/ode"
	"github.com/ctlbench/ctlbench/gym/internal/poles"
	"github.com/ctlbench/ctlbench/gym/internal/scene"
)

// Settings are the physical constants and the step limit. Their bounds keep the integration stable.
type Settings struct {
	Gravity   float64 `doc:"acceleration of gravity, m/s²" min:"0" max:"30"`
	Mass      float64 `doc:"mass of a link, kg" min:"0.08" max:"1000"`
	Length    float64 `doc:"length of a link, m; the picture keeps its size" min:"0.4" max:"1000"`
	MaxTorque float64 `doc:"largest torque at each joint, N m" above:"0" max:"1.5"`
	StepLimit int     `doc:"step at which an episode is truncated" min:"1" max:"10000000"`
}

const (
	id        = "ThreeLink-v0"
	links     = 3
	goalAngle = math.Pi / 6
	maxSpin   = math.Pi / 2
	// The published task takes longer steps outside its goal.
	stepInGoal, stepOutside = 0.02, 0.05
	// substep is the duration of one Runge-Kutta step. Within a step the rates reach many times maxSpin.
	substep = 0.01
)

// jointLimits are the angles at which the joints wrap round. They do not stop there.
var jointLimits = [links]float64{math.Pi, 2 * math.Pi / 3, math.Pi / 3}

func init() {
	gym.Register(gym.Definition[Settings]{
		ID: id, Version: 1,
		Doc:      "raise an arm of three links and hold it upright, from two frames of 80x80 pixels",
		Defaults: Settings{Gravity: 9.81, Mass: 0.1, Length: 0.5, MaxTorque: 1, StepLimit: 200},
		New: func(s Settings) (gym.Env, error) {
			most := float32(s.MaxTorque)
			torques := gym.Box([]float32{-most, -most, -most}, []float32{most, most, most}, "torque_1", "torque_2", "torque_3")
			return poles.New(&arm{s}, id, "three-link", torques, s.StepLimit), nil
		},
	})
}

// arm has, for each joint, the angle clockwise from the link before it or from upright, and its rate. Torques turn anticlockwise.
type arm struct{ Settings }

func (*arm) StateSpace() gym.Space {
	var low, high []float32
	for _, limit := range jointLimits {
		low, high = append(low, -float32(limit), -maxSpin), append(high, float32(limit), maxSpin)
	}
	return gym.Box(low, high, "theta_1", "theta_1_dot", "theta_2", "theta_2_dot", "theta_3", "theta_3_dot")
}

// motion holds the links' angles from upright, and then their rates.
type motion [2 * links]float64

// Simulate integrates the links' angles from upright, in which the equations are simplest.
func (a *arm) Simulate(next, state []float64, action []float32) {
	var s motion
	var drive [links]float64
	var angle, spin float64
	for i := range links {
		angle, spin = angle+state[2*i], spin+state[2*i+1]
		s[i], s[links+i] = angle, spin
		// A joint's motor turns its link one way, and the link before it the other way.
		torque := scene.Clip(action[i], a.MaxTorque) / (a.Mass * a.Length * a.Length)
		if drive[i] = -torque; i > 0 {
			drive[i-1] += torque
		}
	}
	for range int(math.Round(a.Duration(state) / substep)) {
		s = ode.RungeKutta(s, substep, func(s motion) motion { return a.rate(s, drive) })
	}
	angle, spin = 0, 0
	for i, limit := range jointLimits {
		next[2*i], next[2*i+1] = poles.Wrap(s[i]-angle, limit), min(max(s[links+i]-spin, -maxSpin), maxSpin)
		angle, spin = s[i], s[links+i]
	}
}

// rate solves Lagrange's equations for uniform rods, in units of a link's mass times its length squared:
// with the links' angles φ, rates ω and accelerations α, the sum over j of
// inertia[i][j] (cos(φi-φj) αj + sin(φi-φj) ωj²) equals weight[i] g/l sin φi + drive[i].
func (a *arm) rate(s motion, drive [links]float64) (rate motion) {
	weight := [links]float64{2.5, 1.5, 0.5} // also inertia[j][i], for j < i
	mass := [links][links]float64{{7.0 / 3}, {1: 4.0 / 3}, {2: 1.0 / 3}}
	var sin, cos, force [links]float64
	spin := s[links:]
	for i := range links {
		sin[i], cos[i] = exact.SinCos(s[i])
		force[i] = drive[i] + float64(weight[i]*a.Gravity/a.Length*sin[i])
		for j := range i {
			mass[j][i] = float64(weight[i] * (float64(cos[i]*cos[j]) + float64(sin[i]*sin[j])))
			whirl := weight[i] * (float64(sin[i]*cos[j]) - float64(cos[i]*sin[j]))
			force[i] -= float64(whirl * spin[j] * spin[j])
			force[j] += float64(whirl * spin[i] * spin[i])
		}
	}
	// Gaussian elimination on the upper half of the symmetric matrix.
	for i := range links {
		for j := i + 1; j < links; j++ {
			factor := mass[i][j] / mass[i][i]
			for k := j; k < links; k++ {
				mass[j][k] -= float64(factor * mass[i][k])
			}
			force[j] -= float64(factor * force[i])
		}
	}
	for i := links - 1; i >= 0; i-- {
		for j := i + 1; j < links; j++ {
			force[i] -= float64(mass[i][j] * rate[links+j])
		}
		rate[i], rate[links+i] = spin[i], force[i]/mass[i][i]
	}
	return rate
}

// GoalDistance takes the link that leans most. As in the published task, the sums of the angles are not wrapped.
func (*arm) GoalDistance(state []float64) float64 {
	return max(math.Abs(state[0]), math.Abs(state[0]+state[2]), math.Abs(state[0]+state[2]+state[4])) / goalAngle
}

func (a *arm) Duration(state []float64) float64 {
	if a.GoalDistance(state) <= 1 {
		return stepInGoal
	}
	return stepOutside
}

func (*arm) TrialState(state []float64, _ *exact.Rand) {
	copy(state, []float64{0.95 * math.Pi, 0, 0.65 * math.Pi, 0, 0.33 * math.Pi, 0})
}

func (*arm) SampleState(state []float64, random *exact.Rand) {
	for i, limit := range jointLimits {
		state[2*i], state[2*i+1] = random.Uniform(-limit, limit), random.Uniform(-maxSpin, maxSpin)
	}
}

func (*arm) Draw(frame poles.Frame, state []float64) {
	const length, width = poles.Side/6.0 - 2, 5
	joint, angle := poles.Point{X: poles.Side / 2, Y: poles.Side / 2}, 0.0
	for i := range links {
		angle += state[2*i]
		joint = frame.Pole(joint, angle, length, width)
	}
}
