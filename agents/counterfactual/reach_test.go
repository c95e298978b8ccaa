package counterfactual

import (
	"slices"
	"testing"

	"github.com/ctlbench/ctlbench/exact"
	"github.com/ctlbench/ctlbench/gym"
)

// reach is a mass in three dimensions, pushed by three skewed thrusters towards a target that each episode draws.
// It observes its position, its velocity, the target, and a constant.
type reach struct {
	state  [10]float32
	clock  gym.Clock
	random *exact.Rand
}

func (*reach) Spec() gym.Spec {
	return gym.Spec{
		ID: "Reach", StepLimit: 50, Action: gym.Box([]float32{0, -5, -1}, []float32{2, 5, 1}),
		Observation: gym.Box(slices.Repeat([]float32{-gym.Unbounded}, 10), slices.Repeat([]float32{gym.Unbounded}, 10)),
	}
}

func (r *reach) Seed(seed uint64) { r.random = exact.NewRand(seed) }

func (r *reach) Reset(obs []float32) error {
	r.state = [10]float32{9: 7}
	for i := range 3 {
		r.state[6+i] = float32(r.random.Uniform(-1, 1))
	}
	r.clock.Start(50)
	copy(obs, r.state[:])
	return nil
}

func (r *reach) Step(obs, a []float32) (reward float64, _ gym.End, _ error) {
	for i, push := range []float32{a[0] - 1 + a[2]/2, a[1] / 5, a[2] - a[1]/10} {
		r.state[3+i] += push/5 - r.state[3+i]/20
		r.state[i] += r.state[3+i] / 10
		reward -= float64((r.state[i] - r.state[6+i]) * (r.state[i] - r.state[6+i]))
	}
	copy(obs, r.state[:])
	return reward, r.clock.Tick(false), nil
}

func TestItSteersSeveralActionsToATargetThatItObserves(t *testing.T) {
	r := newRun(t, &reach{}, "")
	r.train(6, 50)
	r.play(r.frozen(), 50)
	for i := range 3 {
		if gap := r.obs[i] - r.obs[6+i]; gap*gap > 0.01 {
			t.Errorf("it ends at %v, and the target is %v", r.obs[:3], r.obs[6:9])
		}
	}
}
