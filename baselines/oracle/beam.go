package oracle

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/ctlbench/ctlbench/gym"
)

const (
	// mostGridded is the most numbers of state for which too fine a grid is the user's mistake. Beyond it, the beam takes over.
	mostGridded = 3
	// beamCells is the number of cells along each bounded number of the state. One state in each keeps the beam varied.
	beamCells = 24
	// narrowing divides the beam's width while its best plan holds the goal, which is easier than reaching it.
	narrowing = 16
	// maxTwigs keeps the search within about a gigabyte.
	maxTwigs = 1 << 23
)

// course is a plan for the rest of an episode.
type course struct {
	actions [][]float32
	// states[i] is the state in which actions[i] is taken, and distances[i] its distance from the goal.
	states    [][]float64
	distances []float64
}

// fits reports whether the course starts in the task's present state, lasts so many steps, and was planned for the same goal.
func (c *course) fits(task gym.Simulator, steps int) bool {
	return len(c.actions) == steps && slices.Equal(c.states[0], task.State()) &&
		slices.EqualFunc(c.states, c.distances, func(state []float64, distance float64) bool { return task.GoalDistance(state) == distance })
}

// twig is the end of a plan in a beam.
type twig struct {
	// parent is an index in the beam of the step before, and state an offset in the states of this step.
	parent, action, state, misses, held int
	distance                            float64
}

// beamSearch extends the best plans by a step at a time to the episode's end. Plans rank by their steps outside
// the goal plus the distance that is left. The search is not exhaustive, so a better plan may exist.
func (o *oracle) beamSearch(task gym.Simulator, steps int) *course {
	start, space := slices.Clone(task.State()), task.StateSpace()
	size, actions := len(start), lattice(o.actions, o.BeamLevels)
	beams, kept := [][]twig{{{}}}, slices.Clone(start)
	var grown []twig
	var states []float64
	taken := map[uint64]bool{}
	for range steps {
		beam := beams[len(beams)-1]
		grown, states = grown[:0], slices.Grow(states[:0], len(beam)*len(actions)*size)
		for parent, from := range beam {
			for i, action := range actions {
				t := twig{parent: parent, action: i, state: len(states), misses: from.misses + 1}
				states = states[:t.state+size]
				task.Simulate(states[t.state:], kept[parent*size:][:size], action)
				if t.distance = task.GoalDistance(states[t.state:]); t.distance <= 1 {
					t.misses, t.held = from.misses, from.held+1
				}
				grown = append(grown, t)
			}
		}
		slices.SortFunc(grown, func(a, b twig) int {
			return cmp.Or(cmp.Compare(float64(a.misses)+a.distance, float64(b.misses)+b.distance), a.state-b.state)
		})
		width := o.Beam
		if grown[0].held >= o.Hold {
			width = 1 + width/narrowing
		}
		beam, kept = nil, kept[:0]
		clear(taken)
		for _, t := range grown {
			state := states[t.state:][:size]
			if cell := beamCell(&space, state); !taken[cell] {
				taken[cell], beam, kept = true, append(beam, t), append(kept, state...)
			}
			if len(beam) == width {
				break
			}
		}
		beams = append(beams, beam)
	}
	c := &course{actions: make([][]float32, steps)}
	for step, at := steps, 0; step > 0; step-- {
		c.actions[step-1], at = actions[beams[step][at].action], beams[step][at].parent
	}
	for _, action := range c.actions {
		c.states, c.distances = append(c.states, start), append(c.distances, task.GoalDistance(start))
		next := make([]float64, size)
		task.Simulate(next, start, action)
		start = next
	}
	return c
}

// beamCell numbers a state's cell. A number without bounds is cut into cells of size 1.
func beamCell(space *gym.Space, state []float64) (cell uint64) {
	const mixer = 0x9e3779b97f4a7c15
	for i, x := range state {
		if low, high := float64(space.Low[i]), float64(space.High[i]); high-low < gym.Unbounded/2 {
			x = beamCells * (x - low) / max(high-low, 1e-30)
		}
		cell = (cell + uint64(int64(min(max(x, -1e15), 1e15)))) * mixer
	}
	return cell
}

// follow takes the next action of the course, and plans anew only if noise has led the task off it.
func (p *policy) follow(action []float32) error {
	left := p.stepLimit - p.steps
	if width := power(p.BeamLevels, len(action), maxActions); p.Beam*max(left, width) > maxTwigs {
		return fmt.Errorf("oracle can keep %d plans in all, and has %d steps and %d actions: lower beam", maxTwigs, left, width)
	}
	if p.course == nil {
		// Trials that all start alike need only one search.
		if p.course = p.latest.Load(); p.course == nil || !p.course.fits(p.task, left) {
			p.course = p.beamSearch(p.task, left)
			p.latest.Store(p.course)
		}
	} else if !slices.Equal(p.course.states[len(p.course.states)-left], p.task.State()) {
		p.course = p.beamSearch(p.task, left)
	}
	copy(action, p.course.actions[len(p.course.actions)-left])
	return nil
}
