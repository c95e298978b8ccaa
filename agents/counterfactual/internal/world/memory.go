package world

import (
	"math"

	"github.com/ctlbench/ctlbench/agents"
	"github.com/ctlbench/ctlbench/exact"
	"github.com/ctlbench/ctlbench/gym"
)

// The values of a sample's outcome. A termination is of one of two kinds, by the sign of its reward.
const (
	wentOn = iota
	endedUnpaid
	endedPaid
)

// A sample is a view of one row of the memory.
type sample struct {
	obs, action, next []float32
	// isolation is the squared distance to the nearest other sample when this one came.
	reward, outcome, isolation *float32
}

func (m *Model) rowSize() int { return 2*m.size + m.spec.Action.Size() + 3 }

func (m *Model) sample(i int) sample {
	row, n := m.memory[i*m.rowSize():][:m.rowSize()], m.size
	rest := row[len(row)-3:]
	return sample{row[:n], row[2*n : len(row)-3], row[n : 2*n], &rest[0], &rest[1], &rest[2]}
}

// Samples returns the number of steps that the model remembers.
func (m *Model) Samples() int { return min(m.Steps(), m.Memory) }

// Recall returns the action of a remembered step, and the observation after it. They are borrowed.
func (m *Model) Recall(i int) (action, next []float32) {
	s := m.sample(i)
	return s.action, s.next
}

// remember stores a step, and returns its row. A full memory forgets a step that is much like another.
func (m *Model) remember(t agents.Transition, random *exact.Rand) int {
	row := m.Samples()
	if row == m.Memory {
		row = random.IntN(m.Memory)
		for range 8 {
			if other := random.IntN(m.Memory); m.worth(other) < m.worth(row) {
				row = other
			}
		}
	}
	distances := m.distances[:m.table.padded(m.Samples())]
	m.distancesFrom(distances, func(i int) float64 { return m.frame.scaled(i, t.Next[i]) })
	nearest := 4.0
	for _, d := range distances[:m.Samples()] {
		nearest = min(nearest, d)
	}
	s := m.sample(row)
	copy(s.obs, t.Obs)
	copy(s.action, t.Action)
	copy(s.next, t.Next)
	*s.reward, *s.outcome, *s.isolation = float32(t.Reward), wentOn, float32(nearest)
	if t.End == gym.Terminated {
		if *s.outcome = endedUnpaid; t.Reward > 0 {
			*s.outcome = endedPaid
		}
	}
	return row
}

// worth ranks samples for keeping. Terminations are rare, but must not crowd out everything else.
func (m *Model) worth(i int) float32 {
	s := m.sample(i)
	if *s.outcome != wentOn {
		return 16 * *s.isolation
	}
	return *s.isolation
}

// distancesFrom writes the squared distance from a point to each remembered next state, over the values that matter.
func (m *Model) distancesFrom(distances []float64, point func(i int) float64) {
	clear(distances)
	for _, i := range m.Controlled {
		at := point(i)
		for row, z := range m.table.inputs[m.nextInput(i)][:len(distances)] {
			distances[row] += float64((z - at) * (z - at))
		}
	}
}

// Landmarks returns states that cover the remembered ones evenly, each the farthest from those before it.
// They hold the scaled values that Controlled lists.
func (m *Model) Landmarks(count int) (landmarks [][]float32) {
	nearest, distances := make([]float64, m.Samples()), make([]float64, m.Samples())
	for i := range nearest {
		nearest[i] = math.Inf(1)
	}
	for farthest := 0; len(landmarks) < count && nearest[farthest] > 0; {
		point := func(i int) float64 { return m.table.inputs[m.nextInput(i)][farthest] }
		landmark := make([]float32, len(m.Controlled))
		for k, i := range m.Controlled {
			landmark[k] = float32(point(i))
		}
		landmarks = append(landmarks, landmark)
		m.distancesFrom(distances, point)
		most := -1.0
		for row, d := range distances {
			if nearest[row] = min(nearest[row], d); nearest[row] > most {
				farthest, most = row, nearest[row]
			}
		}
	}
	return landmarks
}
