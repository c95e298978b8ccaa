package sight

import (
	"slices"

	"github.com/ctlbench/ctlbench/exact"
	"github.com/ctlbench/ctlbench/internal/vector"
)

const (
	// The thing has been in the columns whose pixels change at least faint times as much as those of the busiest, and within margin of them.
	faint, margin = 0.05, 2
	// bandClips is the most clips in which those columns are looked for.
	bandClips = 200
)

// sideways returns the direction in which the encoder's position changes if the thing slides along the rows of the picture.
// It shifts the columns where the thing has been, in the frame of the most usual position.
func (a *attempt) sideways() []float64 {
	usual, columns := 0, a.spec.Observation.Shape[2]
	for n, p := range a.positions[1] {
		if vector.Dot(p, p) < vector.Dot(a.positions[1][usual], a.positions[1][usual]) {
			usual = n
		}
	}
	image, changes := a.film.Step(a.clips[usual]).Obs, make([]float64, columns)
	for _, i := range vector.Spaced(a.clips, bandClips) {
		for p, v := range a.film.Step(i).Obs {
			changes[p%columns] += float64((v - image[p]) * (v - image[p]))
		}
	}
	least, first, last := faint*slices.Max(changes), columns, 0
	for column, change := range changes {
		if change >= least {
			first, last = min(first, column-margin), column+margin
		}
	}
	t := a.NewTracker()
	shifted := func(by int) []float64 {
		moved := slices.Clone(image)
		for row := 0; row < len(image); row += columns {
			for column := max(first, 1); column <= min(last, columns-2); column++ {
				moved[row+column] = image[row+column-by]
			}
		}
		return t.locate(moved, nil)
	}
	return a.move(shifted(-1), shifted(1))
}

// across returns the projector that removes a direction.
func across(direction []float64) exact.Matrix {
	row := exact.Matrix{direction}
	return exact.Identity(len(direction), 1).Plus(-1/max(vector.Dot(direction, direction), tiny), row.T().Times(row))
}
