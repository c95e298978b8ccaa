package mountaincar

import (
	"math"
	"testing"

	"github.com/ctlbench/ctlbench/gym"
	"github.com/ctlbench/ctlbench/gym/internal/golden"
	"github.com/ctlbench/ctlbench/internal/sketch"
)

func variables(env gym.Env) []*float64 {
	if c, is := env.(*discrete); is {
		return []*float64{&c.position, &c.velocity}
	}
	c := env.(*continuous)
	return []*float64{&c.position, &c.velocity}
}

func TestEqualsGymnasium(t *testing.T) {
	golden.Check(t, discreteID, variables)
	golden.CheckWithin(t, continuousID, 0, variables)
}

func TestContract(t *testing.T) {
	nan := float32(math.NaN())
	golden.Contract(t, discreteID, nil, []float32{3}, []float32{0.5}, []float32{nan})
	golden.Contract(t, continuousID, nil, []float32{0, 0}, []float32{nan}, []float32{float32(math.Inf(1))})
}

func TestVersionsArePinned(t *testing.T) {
	changes := map[string]any{"force": 0.0033, "gravity": 0.0021, "max_speed": 0.033, "goal_position": -0.1, "step_limit": 37}
	golden.Pinned(t, discreteID, variables, changes, "version 1 3ae4d0685b84acbe")
	golden.Pinned(t, continuousID, variables, changes, "version 1 45b525e0073a0f83")
}

func TestStandingStillIsNoSuccessUnderAnyLimit(t *testing.T) {
	for limit, want := range map[int]float64{50: -49, 110: -109, 200: -110} {
		env, _ := golden.Started(t, discreteID, "step_limit", limit)
		if rule := env.Spec().Success; rule.Met(-float64(limit), gym.Truncated) || rule != gym.ReturnAtLeast(want) {
			t.Errorf("with a limit of %d the rule is %v", limit, rule)
		}
	}
}

func TestRenderShowsCarAndFlag(t *testing.T) {
	c := car{GoalPosition: 0.5, position: -math.Pi / 6}
	picture, err := c.Render(nil)
	if err != nil {
		t.Fatal(err)
	}
	if picture.At(155, 205) != sketch.Body || picture.At(155, 230) != sketch.Faint || picture.At(365, 10) != sketch.Goal {
		t.Error("want the car on the valley's floor, and the flag on the right hill")
	}
}
