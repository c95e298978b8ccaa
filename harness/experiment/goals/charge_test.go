package goals

import (
	"testing"

	"github.com/ctlbench/ctlbench/agents/cost"
	"github.com/ctlbench/ctlbench/exact"
	"github.com/ctlbench/ctlbench/gym"
)

var line = gym.Spec{Observation: gym.Box([]float32{-9}, []float32{9}, "x"), Action: gym.Discrete(2)}

func pathOf(positions ...float32) (p path) {
	for _, x := range positions {
		p = path{append(p.obs, []float32{x}), append(p.actions, []float32{0})}
	}
	return p
}

func billOf(t *testing.T, expression string, steps int, references ...path) *bill {
	function, err := cost.Parse(expression, line)
	if err != nil {
		t.Fatal(err)
	}
	return newBill(function, steps, references)
}

func TestLackingStepsCostTheMostThatAnyStepHas(t *testing.T) {
	for _, c := range []struct {
		name, cost       string
		reference, trial path
		want             float64
	}{
		{"a whole trial", "x", pathOf(1, 5), pathOf(1, 2, 3, 2), 2},
		{"a longer episode", "x", pathOf(1, 5), pathOf(1, 2, 3, 2, 9), 2},
		{"the references' highest", "x", pathOf(1, 5), pathOf(1), (1 + 3*5) / 4.0},
		{"its own highest", "x", pathOf(1, 5), pathOf(7, 1), (7 + 1 + 2*7) / 4.0},
		{"a negative cost", "-x", pathOf(1, 5), pathOf(3), (-3 - 3) / 4.0},
		{"a cost that never varied", "x > 8", pathOf(1, 5), pathOf(1), 0.75},
		{"a cost that grows after all have ended", "x * t", pathOf(1, 2), pathOf(1), (0 + 2 + 4 + 6) / 4.0},
	} {
		if got := billOf(t, c.cost, 4, c.reference).mean(c.trial); got != c.want {
			t.Errorf("%s: the mean is %v, and not %v", c.name, got, c.want)
		}
	}
}

func TestToEndSoonerIsNeverCheaper(t *testing.T) {
	const steps = 30
	random := exact.NewRand(0)
	for _, expression := range []string{"x^2", "-x", "x > 1", "(x - t/5)^2", "100 - t + x"} {
		positions := make([]float32, steps)
		random.Normals(positions)
		b := billOf(t, expression, steps, pathOf(positions...))
		for end := 1; end < steps; end++ {
			if sooner, later := b.mean(pathOf(positions[:end]...)), b.mean(pathOf(positions[:end+1]...)); sooner < later {
				t.Errorf("%s: to end after %d steps costs %v, and a step later %v", expression, end, sooner, later)
			}
		}
	}
}
