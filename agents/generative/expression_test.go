package generative

import (
	"testing"

	"github.com/ctlbench/ctlbench/agents"
	"github.com/ctlbench/ctlbench/gym"
)

// CartPole's preset steers to the cost's lowest point, and Pendulum's descends the cost itself.
func TestACostLeadsTheTrainedPolicy(t *testing.T) {
	for _, c := range []struct {
		task, cost      string
		episodes, value int
		low, high       float32
	}{
		{"CartPole-v1", "(x + 1)^2", 8, 0, -1.2, -0.8},
		{"Pendulum-v1", "(theta_dot - 6)^2", 12, 2, 3, 8},
		{"Pendulum-v1", "(theta_dot + 6)^2", 12, 2, -8, 0},
	} {
		env, err := gym.Make(c.task)
		if err != nil {
			t.Fatal(err)
		}
		spec := env.Spec()
		agent, err := agents.Make("generative", spec, 10_000)
		env.Seed(10_000)
		// play returns the mean of the value over the episode's last 50 steps.
		play := func(agent agents.Agent) (mean float32) {
			step := agents.Transition{Obs: make([]float32, spec.Observation.Size()), Next: make([]float32, spec.Observation.Size()), Action: []float32{0}}
			err = env.Reset(step.Next)
			for n := 0; err == nil && step.End == gym.Running; n++ {
				copy(step.Obs, step.Next)
				if err = agent.Act(step.Action, step.Obs); err == nil {
					step.Reward, step.End, _ = env.Step(step.Next, step.Action)
					err = agent.Observe(step)
				}
				if n >= spec.StepLimit-50 {
					mean += step.Next[c.value] / 50
				}
			}
			return mean
		}
		for i := 0; err == nil && i < c.episodes; i++ {
			play(agent)
		}
		if err != nil {
			t.Fatal(err)
		}
		policy, _ := agent.(agents.Freezer).Freeze(0)
		if err := policy.(agents.CostFollower).SetCost(c.cost); err != nil {
			t.Fatal(err)
		}
		if mean := play(policy); err != nil || mean < c.low || mean > c.high {
			t.Errorf("%s on %s leads to %v, %v", c.cost, c.task, mean, err)
		}
	}
}
