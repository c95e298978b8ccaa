package python_test

import (
	"errors"
	"math"
	"os"
	"strings"
	"testing"

	"github.com/ctlbench/ctlbench/agents"
	"github.com/ctlbench/ctlbench/agents/cost"
	"github.com/ctlbench/ctlbench/gym"
	"github.com/ctlbench/ctlbench/harness/record"
	"github.com/ctlbench/ctlbench/internal/studytest"
)

// The agent's action is the cost of the observation, alone or as the last of a batch.
const costAgent = `
import ctlbench

class Agent:
    def __init__(self, spec, seed):
        pass

    def freeze(self, seed):
        return self

    def set_cost(self, cost):
        self.cost = cost

    def act(self, obs):
        return EVALUATE

ctlbench.serve_agent(Agent)`

func TestCostsAgreeWithGo(t *testing.T) {
	far := []float32{gym.Unbounded, gym.Unbounded}
	spec := gym.Spec{ID: "Cost-v0", StepLimit: 1, Observation: gym.Box([]float32{-9, -9}, far, "x", "y"), Action: gym.Box([]float32{-far[0]}, far[:1], "u")}
	for needs, evaluate := range map[string]string{
		"json":  "self.cost(obs, 0.5, 7)",
		"numpy": "self.cost(__import__('numpy').array([[1, 2], obs]), [3, 0.5], 7)[1]",
	} {
		t.Run(needs, func(t *testing.T) {
			t.Chdir(folder(t, map[string]string{"agent.py": strings.Replace(costAgent, "EVALUATE", evaluate, 1)}))
			agent := closed(t, must(agents.Make(python(t, needs, "agent.py"), spec, 0)))
			policy := must(agent.(agents.Freezer).Freeze(0))
			wantError(t, policy.(agents.CostFollower).SetCost("z"), `"z"`)
			for _, expression := range []string{
				"3", "t", "y", "let a = x * y; let b = a + 1; a", "(x - sin(t))^2 + cos(y) * tanh(u)", "abs(x)^y + x^-3 + x^0 + x^y", "x / y", "1 / (x / y)", "1 / 0",
				"sqrt(x) + log(y)", "exp(1000 * x)", "-1e20 * x", "min(sqrt(x), y) + max(y, log(x))", "x > 0 ? sqrt(x) : y", "(x < y) + (x <= 0 and not y) - (x == y)",
			} {
				must(0, policy.(agents.CostFollower).SetCost(expression))
				for _, obs := range [][]float32{{1.5, 2}, {-2, 3}, {0, 0}, {-1, 0.5}, {2, 0}} {
					got, want := []float32{0}, []float32{0}
					must(0, policy.Act(got, obs))
					if must(cost.Parse(expression, spec)).Evaluate(want, obs, []float32{0.5}, 7); math.Abs(float64(got[0]-want[0])) > 1e-6*math.Abs(float64(want[0])) {
						t.Errorf("%s at %v is %v in Python, and %v in Go", expression, obs, got, want)
					}
				}
			}
		})
	}
}

func TestAgentMayLackSetCost(t *testing.T) {
	agent := closed(t, must(agents.Make(enter(t, map[string]string{"agent.py": strings.Replace(costAgent, "set_cost", "other", 1)}), valueSpec, 0)))
	if err := must(agent.(agents.Freezer).Freeze(0)).(agents.CostFollower).SetCost("1"); !errors.Is(err, errors.ErrUnsupported) {
		t.Error(err)
	}
}

// Both the agent and the task are outside the binary, so there is no oracle.
func TestTheExampleMeetsGoalsOnAServedTask(t *testing.T) {
	files := map[string]string{"greedy.py": string(must(os.ReadFile("../examples/python/greedy.py"))), "task.py": `
import ctlbench

class Line:
    spec = ctlbench.Spec("Line-v0", ctlbench.Space.box([-20], [20], ["x"]), ctlbench.Space.discrete(2), 20)

    def seed(self, seed):
        pass

    def reset(self):
        self.x = 0
        return [self.x]

    def step(self, action):
        self.x += 2 * action[0] - 1
        return [self.x], 0, False, False

ctlbench.serve_task(Line)`, "study.toml": "episodes = 1\nseeds = '0'\n[[goal]]\nname = 'four'\nenvs = 'Line-v0'\ncost = 'abs(x - 4)'\nsteps = 4\ntrials = 1"}
	t.Chdir(folder(t, files))
	results := studytest.Run(t, "study.toml", "--agent", python(t, "json", "greedy.py"), "--env", python(t, "json", "task.py"))
	run := results.Series[0].Runs[0]
	if rows := run.Rows["goals"]; run.Status != record.Complete || len(rows) != 1 || len(rows[0]) != 6 || rows[0][3] != (3+2+1+0)/4.0 {
		t.Errorf("the run is %s, with the rows %v", run.Status, rows)
	}
}
