package pendulum

import (
	"testing"

	"github.com/ctlbench/ctlbench/gym"
	"github.com/ctlbench/ctlbench/gym/gymtest"
	"github.com/ctlbench/ctlbench/gym/internal/golden"
)

func TestEqualsGymnasium(t *testing.T) {
	golden.Check(t, id, func(env gym.Env) []*float64 {
		p := env.(*pendulum)
		return []*float64{&p.angle, &p.spin}
	})
}

func TestPassesTheTaskChecks(t *testing.T) {
	factory, _ := gym.Open(id)
	if err := gymtest.Check(factory); err != nil {
		t.Error(err)
	}
}
