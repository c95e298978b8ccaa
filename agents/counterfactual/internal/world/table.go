package world

import (
	"github.com/ctlbench/ctlbench/agents/counterfactual/internal/lanes"
	"github.com/ctlbench/ctlbench/exact"
	"github.com/ctlbench/ctlbench/gym"
)

// table is the memory as the fits read it: scaled, and in columns.
type table struct {
	// inputs holds the state, the action, the angles at half the step, and the next state.
	inputs [][]float64
	// targets holds the change of each value, then the reward and its logarithm.
	targets [][]float64
	// These are 1 for the samples that count for the changes, the reward and its logarithm.
	unstopped, ongoing, positive []float64
	importance                   []float64 // of each logarithm
}

func newTable(inputs, targets, rows int) (t table) {
	rows = t.padded(rows)
	return table{
		inputs: exact.Zeros(inputs, rows), targets: exact.Zeros(targets, rows),
		unstopped: make([]float64, rows), ongoing: make([]float64, rows), positive: make([]float64, rows), importance: make([]float64, rows),
	}
}

func (*table) padded(rows int) int { return (rows + lanes.Block - 1) / lanes.Block * lanes.Block }

// ActionInputs returns how many inputs describe an action. Those of a discrete one are an indicator
// for each choice, and its number: choices often lie in a row, such as left, rest and right.
func ActionInputs(space gym.Space) int {
	if space.Kind == gym.DiscreteKind {
		return space.N + 1
	}
	return space.Size()
}

// Position returns a discrete action's number, scaled from -1 to 1.
func Position(choice, choices int) float32 {
	return float32(2*choice+1-choices) / float32(max(choices-1, 1))
}

// midInput returns the input that holds a cosine or sine half a step ahead. A fast angle acts as it is on average over the step.
func (m *Model) midInput(i int) int { return m.size + m.actions + i }

func (m *Model) nextInput(i int) int { return m.midInput(m.size + i) }

func (m *Model) isAction(input int) bool { return m.size <= input && input < m.midInput(0) }

// valueOf returns the observed value that an input holds, before, during or after the step.
func (m *Model) valueOf(input int) (i int, isState bool) {
	if input < m.size {
		return input, true
	}
	return (input - m.midInput(0)) % m.size, !m.isAction(input)
}

// tabulate copies one sample to the table.
func (m *Model) tabulate(row int) {
	s, t, f, space := m.sample(row), &m.table, &m.frame, &m.spec.Action
	t.unstopped[row] = 1
	for i := range m.size {
		z, next := f.scaled(i, s.obs[i]), f.scaled(i, s.next[i])
		t.inputs[i][row], t.inputs[m.nextInput(i)][row], t.targets[i][row] = z, next, next-z
		if sine, found := f.sineOf(i); found {
			t.targets[i][row] = f.turn(i, sine, s)
			driver, z2 := int(f.driver[i]), f.scaled(sine, s.obs[sine])
			sin, cos := exact.SinCos(float64(f.pace[i]) * f.scaled(driver, s.obs[driver]) / 2)
			t.inputs[m.midInput(i)][row], t.inputs[m.midInput(sine)][row] = float64(z*cos)-float64(z2*sin), float64(z2*cos)+float64(z*sin)
		} else if f.partner[i] != 0 {
			t.targets[i][row] = 0
		}
		if f.wall[i] != 0 && m.atBound(i, s.next[i]) {
			t.unstopped[row] = 0
		}
	}
	for k, column := range t.inputs[m.size:m.midInput(0)] {
		switch {
		case space.Kind != gym.DiscreteKind:
			low, high := float64(space.Low[k]), float64(space.High[k])
			column[row] = (float64(2*float64(s.action[k])) - low - high) / max(high-low, 1e-300)
		case k == space.N:
			column[row] = float64(Position(int(s.action[0]), space.N))
		default:
			column[row] = indicator(k == int(s.action[0]))
		}
	}
	reward := float64(*s.reward) / float64(*m.rewardScale)
	t.ongoing[row] = indicator(*s.outcome == wentOn)
	t.positive[row] = indicator(*s.outcome == wentOn && *s.reward > 1e-37)
	t.targets[m.size][row], t.targets[m.size+1][row] = reward, exact.Log(max(reward, 1e-100))
	// The logarithm of a tiny reward is noisy, and matters little.
	t.importance[row] = t.positive[row] / (1 + float64(max(-t.targets[m.size+1][row], 0)/8))
	t.importance[row] *= t.importance[row]
}

func indicator(holds bool) float64 {
	if holds {
		return 1
	}
	return 0
}
