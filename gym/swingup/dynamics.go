package swingup

import (
	"github.com/ctlbench/ctlbench/gym/internal/imagined"
	"github.com/ctlbench/ctlbench/gym/internal/ode"
)

func (c *swingUp) TrueState(to []float64) []float64 { return append(to, c.state[:]...) }

func (c *swingUp) Advance(s []float64, obs, action []float32) (float64, bool) {
	random := *c.random // a step draws its noise even when that is zero
	twin := swingUp{config: c.config, state: ode.State(s), clock: imagined.Clock(), random: &random}
	twin.MeasurementNoise = 0
	reward, terminated := imagined.Outcome(twin.Step(obs, action))
	twin.TrueState(s[:0])
	return reward, terminated
}
