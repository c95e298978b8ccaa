package mountaincar

import "github.com/ctlbench/ctlbench/gym/internal/imagined"

func (c *car) TrueState(to []float64) []float64 { return append(to, c.position, c.velocity) }

func (c *car) at(s []float64) car {
	return car{config: c.config, position: s[0], velocity: s[1], clock: imagined.Clock()}
}

func (c *discrete) Advance(s []float64, obs, action []float32) (float64, bool) {
	twin := discrete{c.at(s)}
	reward, terminated := imagined.Outcome(twin.Step(obs, action))
	twin.TrueState(s[:0])
	return reward, terminated
}

func (c *continuous) Advance(s []float64, obs, action []float32) (float64, bool) {
	twin := continuous{c.at(s), single}
	if s[0] != single(s[0]) { // only a start state has more digits
		twin.round = double
	}
	reward, terminated := imagined.Outcome(twin.Step(obs, action))
	twin.TrueState(s[:0])
	return reward, terminated
}
