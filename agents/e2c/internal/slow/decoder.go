package slow

import (
	"math"
	"slices"

	"github.com/ctlbench/ctlbench/agents/nn"
	"github.com/ctlbench/ctlbench/exact"
	"github.com/ctlbench/ctlbench/internal/vector"
)

// decoder draws a position by kernel regression: as a blend of the pictures at the landmarks near it.
type decoder struct {
	landmarks table
	// pictures holds the mean difference from the background of the frames nearest to each landmark.
	pictures []nn.Sparse
}

// newDecoder places each landmark at the frame that is farthest from those before it.
func newDecoder(frames []nn.Sparse, positions exact.Matrix, pixels, landmarks int) decoder {
	d, placed := decoder{landmarks: table{columns: len(positions[0])}}, 0
	owners, gaps := make([]int, len(frames)), slices.Repeat([]float64{math.Inf(1)}, len(frames))
	for farthest := 0; placed < landmarks && gaps[farthest] > tiny; placed++ {
		landmark, widest := positions[farthest], -1.0
		for i, position := range positions {
			if gap := vector.SquaredDistance(position, landmark); gap < gaps[i] {
				gaps[i], owners[i] = gap, placed
			}
			if gaps[i] > widest {
				farthest, widest = i, gaps[i]
			}
		}
		d.landmarks.values = append(d.landmarks.values, vector.Converted[float32](landmark)...)
	}
	groups := make([][]nn.Sparse, placed)
	for i, owner := range owners {
		groups[owner] = append(groups[owner], frames[i])
	}
	mean := make([]float32, pixels)
	for _, group := range groups {
		clear(mean)
		for _, frame := range group {
			paint(mean, 1/float32(len(group)), frame)
		}
		d.pictures = append(d.pictures, sparse(mean))
	}
	return d
}

// draw adds to a frame the difference from the background that it expects, if the position is uncertain by blur.
func (d *decoder) draw(frame []float32, position []float32, blur float64) {
	// A landmark whose weight is below e^-reach of the nearest one's is left out.
	const reach = 8
	weights, total := make([]float64, len(d.pictures)), 0.0
	for i := range weights {
		weights[i] = vector.SquaredDistance(position, d.landmarks.row(int32(i))) / (float64(2*blur*blur) + tiny)
	}
	nearest := slices.Min(weights)
	for i, far := range weights {
		weights[i] = 0
		if far-nearest < reach {
			weights[i] = exact.Exp(nearest - far)
			total += weights[i]
		}
	}
	for i, weight := range weights {
		if weight > 0 {
			paint(frame, float32(weight/total), d.pictures[i])
		}
	}
}

func paint(frame []float32, weight float32, picture nn.Sparse) {
	for i, p := range picture.Index {
		frame[p] += float32(weight * picture.Value[i])
	}
}

func sparse(dense []float32) (s nn.Sparse) {
	for p, v := range dense {
		if v != 0 {
			s.Index, s.Value = append(s.Index, int32(p)), append(s.Value, v)
		}
	}
	return s
}
