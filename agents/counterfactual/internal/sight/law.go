package sight

import (
	"math"
	"slices"

	"github.com/ctlbench/ctlbench/agents/internal/sfa"
	"github.com/ctlbench/ctlbench/exact"
	"github.com/ctlbench/ctlbench/internal/ridge"
	"github.com/ctlbench/ctlbench/internal/vector"
)

// memories are those that a filter is tried with.
var memories = []float64{0, 0.25, 0.5, 0.625, 0.75, 0.875}

// law is a linear model of the accelerations, and the alpha-beta filter that predicts best with it.
type law struct {
	// weights has a row for each acceleration, on a constant, the place, the previous action and the action.
	// A simulator's force may show in the position only a step later.
	weights exact.Matrix
	// memory is the filter's double pole. At 0 it believes each frame.
	memory float64
}

func (l *law) bias() []float64 { return l.weights.T()[0] }

// columns returns n columns of the weights.
func (l *law) columns(first, n int) exact.Matrix { return l.weights.T()[first:][:n].T() }

// filter follows some coordinates. Holding only moves and offsets, it also follows an angle.
type filter struct {
	// offset leads from the latest measured place to the estimate, and velocity is the estimate of the latest move.
	offset, velocity []float64
	// frames is the number that it has seen.
	frames float64
}

// next returns the filter after a measured move, and the error of its prediction.
func (f filter) next(memory float64, move, acceleration []float64) (filter, []float64) {
	// The first frames of an episode have the gains of a least-squares line through them.
	n := f.frames + 1
	alpha, beta := max(1-float64(memory*memory), (float64(4*n)-2)/(n*(n+1))), max((1-memory)*(1-memory), 6/(n*(n+1)))
	next, surprise := filter{make([]float64, len(move)), make([]float64, len(move)), n}, make([]float64, len(move))
	for k := range move {
		predicted := f.velocity[k] + acceleration[k]
		surprise[k] = move[k] - f.offset[k] - predicted
		next.offset[k], next.velocity[k] = (alpha-1)*surprise[k], predicted+float64(beta*surprise[k])
	}
	return next, surprise
}

// fitLaw returns the law that predicts the clips best, and the sum of the logarithms of its squared errors.
// It sees a place through a projector, and the actions only if pushed.
func (a *attempt) fitLaw(seen exact.Matrix, pushed bool, memories []float64) (best law, misfit float64, err error) {
	var before, moves, causes exact.Matrix
	for n, pushes := range a.pushes {
		now := a.place(a.positions[1][n])
		before, moves = append(before, a.move(a.place(a.positions[0][n]), now)), append(moves, a.move(now, a.place(a.positions[2][n])))
		if causes = append(causes, slices.Concat([]float64{1}, sfa.Apply(seen, now))); pushed {
			causes[n] = append(causes[n], pushes...)
		}
	}
	misfit = math.Inf(1)
	// A filter is linear, so its errors are those without a law, less each weight times those that its cause alone would give.
	still, none := make([]float64, len(moves[0])), make([]float64, len(causes[0]))
	for _, memory := range memories {
		x, y := make(exact.Matrix, len(moves)), make(exact.Matrix, len(moves))
		var lawless, caused filter
		for n := range moves {
			if n == 0 || a.clips[n] != a.clips[n-1]+1 {
				lawless, caused = filter{still, before[n], 2}, filter{none, none, 2}
			}
			lawless, y[n] = lawless.next(memory, moves[n], still)
			caused, x[n] = caused.next(memory, none, causes[n])
		}
		weights, err := ridge.Averaged(x, y).Penalised(1e-8, tiny).Solve()
		if err != nil {
			return best, 0, err
		}
		sum := 0.0
		for _, errors := range y.Plus(-1, x.Times(weights)).T() {
			sum += exact.Log(vector.Dot(errors, errors) + tiny)
		}
		if sum < misfit {
			best, misfit = law{exact.Identity(len(still), -1).Times(weights.T()), memory}, sum
		}
	}
	if best.weights == nil {
		return best, 0, ErrNoMotion
	}
	for _, row := range best.weights {
		copy(row[1:], sfa.Apply(seen, row[1:][:len(seen)]))
	}
	return best, misfit, nil
}
