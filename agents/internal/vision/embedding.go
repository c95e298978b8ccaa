package vision

import (
	"slices"

	"github.com/ctlbench/ctlbench/agents/nn"
	"github.com/ctlbench/ctlbench/exact"
)

// basis reduces a figure to some inputs, of which a position is a linear function.
type basis interface {
	inputs() int
	// pool adds a figure's inputs to shares.
	pool(shares []float64, figure nn.Sparse, w *workspace)
	// choose returns the weights of each feature.
	choose(v variances, s Settings) (exact.Matrix, error)
}

// grid is a square of knots over a frame. A function on the knots gives one on the pixels, by bilinear interpolation.
type grid struct {
	size
	knots int
}

func (g grid) inputs() int { return g.knots * g.knots }

// pool adds to shares the weight that a figure gives each knot.
func (g grid) pool(shares []float64, figure nn.Sparse, _ *workspace) {
	perRow, perColumn := float64(g.knots-1)/float64(max(g.rows-1, 1)), float64(g.knots-1)/float64(max(g.columns-1, 1))
	for i, p := range figure.Index {
		row, column := g.place(p)
		y, x := float64(row*perRow), float64(column*perColumn)
		top, left := min(int(y), g.knots-2), min(int(x), g.knots-2)
		weight := float64(figure.Value[i])
		lower := float64(weight * (y - float64(top)))
		upperRight, lowerRight := float64((weight-lower)*(x-float64(left))), float64(lower*(x-float64(left)))
		corner := shares[top*g.knots+left:]
		corner[0] += weight - lower - upperRight
		corner[1] += upperRight
		corner[g.knots] += lower - lowerRight
		corner[g.knots+1] += lowerRight
	}
}

// place returns the row and column of a pixel in any channel.
func (s size) place(pixel int32) (row, column float64) {
	p := uint32(pixel)
	return float64(p / uint32(s.columns) % uint32(s.rows)), float64(p % uint32(s.columns))
}

// moments returns a figure's centroid, and then its three central moments of second order.
func (s size) moments(figure nn.Sparse) []float64 {
	var y, x, yy, xy, xx float64
	for i, p := range figure.Index {
		row, column := s.place(p)
		down, right := float64(float64(figure.Value[i])*row), float64(float64(figure.Value[i])*column)
		y, x, yy, xy, xx = y+down, x+right, yy+float64(down*row), xy+float64(down*column), xx+float64(right*column)
	}
	return []float64{y, x, yy - float64(y*y), xy - float64(x*y), xx - float64(x*x)}
}

// embedding turns a figure into a position.
type embedding struct {
	size
	basis
	// features has each feature's weights, and offsets its mean over the data.
	features exact.Matrix
	offsets  []float64
	// denoiser is nil unless it makes positions much steadier.
	denoiser *denoiser
}

func (e *embedding) width() int { return len(e.features) }

func (e *embedding) position(pooled nn.Sparse) []float64 {
	position := make([]float64, len(e.features))
	for k, feature := range e.features {
		position[k] = dot(feature, pooled) - e.offsets[k]
	}
	return position
}

// measure borrows shares, which holds a zero for each input.
func (e *embedding) measure(shares []float64, figure nn.Sparse, w *workspace) []float64 {
	var pooled nn.Sparse
	e.pool(shares, figure, w)
	drain(&pooled, shares)
	position := e.position(pooled)
	if e.denoiser != nil {
		return e.denoiser.apply(slices.Concat(position, e.moments(figure)[2:]))
	}
	return position
}

// learnEmbedding returns an embedding, and the clips as it measures them.
func learnEmbedding(clips []clip, frame size, b basis, s Settings) (*embedding, *motion, error) {
	e, centroids, spreads := &embedding{size: frame, basis: b}, make([]exact.Matrix, len(clips)), make([]exact.Matrix, len(clips))
	for i, c := range clips {
		for _, figure := range c.figures {
			moments := frame.moments(figure)
			centroids[i], spreads[i] = append(centroids[i], moments[:2]), append(spreads[i], moments[2:])
		}
	}
	m, err := newMotion(clips, centroids)
	if err != nil {
		return nil, nil, err
	}
	positions, err := e.learnFeatures(e.poolClips(clips), m, s)
	if err != nil {
		return nil, nil, err
	}
	if m, err = newMotion(clips, positions); err != nil {
		return nil, nil, err
	}
	e.denoiser, m, err = denoise(m, spreads)
	return e, m, err
}

// poolClips returns the inputs of each figure.
func (e *embedding) poolClips(clips []clip) [][]nn.Sparse {
	pooled, shares := make([][]nn.Sparse, len(clips)), make([]float64, e.inputs())
	var buffer nn.Sparse
	var w workspace
	for i, c := range clips {
		for _, figure := range c.figures {
			e.pool(shares, figure, &w)
			drain(&buffer, shares)
			pooled[i] = append(pooled[i], nn.Sparse{Index: slices.Clone(buffer.Index), Value: slices.Clone(buffer.Value)})
		}
	}
	return pooled
}
