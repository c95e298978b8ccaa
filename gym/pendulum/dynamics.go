package pendulum

import "github.com/ctlbench/ctlbench/gym/internal/imagined"

func (p *pendulum) TrueState(to []float64) []float64 { return append(to, p.angle, p.spin) }

func (p *pendulum) Advance(s []float64, obs, action []float32) (float64, bool) {
	twin := pendulum{Settings: p.Settings, angle: s[0], spin: s[1], clock: imagined.Clock()}
	reward, terminated := imagined.Outcome(twin.Step(obs, action))
	twin.TrueState(s[:0])
	return reward, terminated
}
