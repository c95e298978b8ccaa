package acrobot

import (
	"github.com/ctlbench/ctlbench/gym/internal/imagined"
	"github.com/ctlbench/ctlbench/gym/internal/ode"
)

func (a *acrobot) TrueState(to []float64) []float64 { return append(to, a.state[:]...) }

func (a *acrobot) Advance(s []float64, obs, action []float32) (float64, bool) {
	twin := acrobot{config: a.config, state: ode.State(s), clock: imagined.Clock()}
	reward, terminated := imagined.Outcome(twin.Step(obs, action))
	twin.TrueState(s[:0])
	return reward, terminated
}
