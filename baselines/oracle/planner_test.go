package oracle

import (
	"math"
	"slices"
	"testing"

	"github.com/ctlbench/ctlbench/agents"
	"github.com/ctlbench/ctlbench/agents/cost"
	"github.com/ctlbench/ctlbench/exact"
	"github.com/ctlbench/ctlbench/gym"
	_ "github.com/ctlbench/ctlbench/gym/acrobot"
	_ "github.com/ctlbench/ctlbench/gym/cartpole"
	_ "github.com/ctlbench/ctlbench/gym/mountaincar"
	_ "github.com/ctlbench/ctlbench/gym/pendulum"
	_ "github.com/ctlbench/ctlbench/gym/swingup"
)

// episode plays the oracle for the task's reward, or for a cost. It returns the steps, the return, and the cost of the last step.
func episode(env gym.Env, expression string, change func(*config)) (steps int, sum float64, last float32) {
	spec, settings := env.Spec(), config{forwardConfig: forwardDefaults}
	if change != nil {
		change(&settings)
	}
	agent := must(newAgent(spec, settings, 0)).(*planner)
	task, _ := gym.As[gym.Dynamics](env)
	agent.UseDynamics(task, spec.StepLimit)
	obs, action := make([]float32, spec.Observation.Size()), make([]float32, spec.Action.Size())
	if expression != "" {
		must(0, agent.SetCost(expression))
	}
	env.Seed(10_001)
	must(0, env.Reset(obs))
	for end := gym.Running; end == gym.Running; steps++ {
		must(0, agent.Act(action, obs))
		reward, stepEnd, err := env.Step(obs, action)
		sum, end = sum+must(reward, err), stepEnd
		must(0, agent.Observe(agents.Transition{End: end}))
	}
	costs := []float32{0}
	if expression != "" {
		must(cost.Parse(expression, spec)).Evaluate(costs, obs, action, steps-1)
	}
	return steps, sum, costs[0]
}

func TestReturnsOnTheSuitePinned(t *testing.T) {
	for id, want := range map[string]float64{
		"Acrobot-v1":               -63,
		"CartPole-v1":              500,
		"CartPoleSwingUp-v0":       46.634550435642076,
		"MountainCar-v0":           -93,
		"MountainCarContinuous-v0": 97.78042522481638,
		"Pendulum-v1":              -117.56114993671378,
	} {
		if _, got, _ := episode(must(gym.Make(id)), "", nil); got != want {
			t.Errorf("%q: %v, and was %v", id, got, want)
		}
	}
}

func TestThePoleStandsAfterTheLastStep(t *testing.T) {
	env := must(gym.Make("CartPole-v1"))
	episode(env, "", nil)
	task, _ := gym.As[gym.Dynamics](env)
	if state := task.TrueState(nil); math.Abs(state[0]) > 2.4 || math.Abs(state[2]) > 12*math.Pi/180 {
		t.Errorf("the episode ends in %v", state)
	}
}

func TestMeetsACostWithoutEndingTheEpisode(t *testing.T) {
	for _, c := range []struct {
		id, cost string
		most     float32
	}{
		{"CartPole-v1", "abs(x - 1)", 0.2},
		{"CartPole-v1", "abs(x - t/500)", 0.2},
		{"CartPole-v1", "1", 1}, // a fall would cost least
		{"Pendulum-v1", "abs(theta_dot - 6)", 1.5},
		{"MountainCar-v0", "abs(position - 0.4)", 0.05}, // just short of the flag
	} {
		env := must(gym.Make(c.id))
		if steps, _, last := episode(env, c.cost, nil); steps != env.Spec().StepLimit || last > c.most {
			t.Errorf("%s on %s: it lasts %d steps, and the last costs %v", c.cost, c.id, steps, last)
		}
	}
}

func TestPlansAnewBeyondItsHorizon(t *testing.T) {
	if steps, _, _ := episode(must(gym.Make("CartPole-v1")), "", func(s *config) { s.Horizon = 200 }); steps != 500 {
		t.Errorf("it lasts %d steps", steps)
	}
}

// A planner that is surprised searches again at every step, so the built-in tasks must do just what they say.
func TestTheSuitesTasksAdvanceAsTheyStep(t *testing.T) {
	for _, id := range []string{"CartPole-v1", "Pendulum-v1", "MountainCar-v0", "MountainCarContinuous-v0", "Acrobot-v1", "CartPoleSwingUp-v0"} {
		env := must(gym.Make(id))
		spec, random := env.Spec(), exact.NewRand(0)
		task, _ := gym.As[gym.Dynamics](env)
		obs, action := make([]float32, spec.Observation.Size()), make([]float32, 1)
		must(0, env.Reset(obs))
		for end := gym.Running; end == gym.Running; {
			spec.Action.Sample(action, random)
			state := task.TrueState(nil)
			task.Advance(state, obs, action)
			if _, end, _ = env.Step(obs, action); !slices.Equal(state, task.TrueState(nil)) {
				t.Fatalf("%s: Advance leads to %v, and Step to %v", id, state, task.TrueState(nil))
			}
		}
	}
}
