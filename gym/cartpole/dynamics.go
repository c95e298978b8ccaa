package cartpole

import "github.com/ctlbench/ctlbench/gym/internal/imagined"

func (c *cartPole) TrueState(to []float64) []float64 {
	return append(to, c.x, c.velocity, c.angle, c.spin)
}

func (c *cartPole) Advance(s []float64, obs, action []float32) (float64, bool) {
	twin := *c
	twin.clock = imagined.Clock()
	twin.moveTo(state{s[0], s[1], s[2], s[3]})
	reward, terminated := imagined.Outcome(twin.Step(obs, action))
	twin.TrueState(s[:0])
	return reward, terminated
}
