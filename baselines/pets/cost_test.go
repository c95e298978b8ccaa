package pets

import (
	"testing"

	"github.com/ctlbench/ctlbench/agents"
	"github.com/ctlbench/ctlbench/gym"
	"github.com/ctlbench/ctlbench/internal/learntest"
)

// Under a constant cost, only the charge for a termination keeps the pole up. Random actions last about 22 steps.
func TestACostIsFollowedWithoutFalling(t *testing.T) {
	r := learntest.NewRun("pets", "members=3 warm_up=800 updates=2000", "CartPole-v1")
	r.Play(800)
	for cost, side := range map[string]float32{"1": 0, "abs(theta - 0.05)": 1, "abs(theta + 0.05)": -1} {
		policy, env := learntest.Must(r.Agent.(agents.Freezer).Freeze(0)), learntest.Must(gym.Make("CartPole-v1"))
		obs, action, end := make([]float32, 4), []float32{0}, gym.Running
		learntest.Must(0, policy.(agents.CostFollower).SetCost(cost))
		env.Seed(10_000)
		learntest.Must(0, env.Reset(obs))
		for step := 0; step < 60 && end == gym.Running; step++ {
			learntest.Must(0, policy.Act(action, obs))
			_, end, _ = env.Step(obs, action)
		}
		if end != gym.Running || obs[1]*side < side*side*0.2 {
			t.Errorf("under %s the episode is %v, at %v", cost, end, obs)
		}
	}
}
