package vision

import (
	"math"

	"github.com/ctlbench/ctlbench/agents/internal/sfa"
	"github.com/ctlbench/ctlbench/agents/nn"
	"github.com/ctlbench/ctlbench/exact"
	"github.com/ctlbench/ctlbench/internal/vector"
)

const (
	// A figure's root is its pixels that figures cover at least rootShare as often as its most covered one.
	rootShare = 0.6
	// A step to a side or to a corner adds this much depth, which is nearly the true distance in fifths of a pixel.
	sideStep, cornerStep = 5, 7
	// keypoints is their number on a chain.
	keypoints = 5
	// keypointNoise is the variance that whole pixels give a keypoint, in square pixels. A feature moves them by leastVariance at least.
	keypointNoise, leastVariance = 0.25, 0.45
)

// chain places keypoints along a thing that hangs from a root, such as an arm or the pole on a cart. They are evenly spaced in depth,
// which is the distance from the root within the figure. Each stays on the same part wherever that is, which no function of the pixel can do.
type chain struct {
	size
	// coverage has for each pixel the share of the figures that cover it.
	coverage []float32
}

func newChain(clips []clip, frame size) *chain {
	c := &chain{frame, make([]float32, frame.area())}
	for _, clip := range clips {
		for _, p := range clip.figures[0].Index {
			c.coverage[int(p)%frame.area()] += 1 / float32(len(clips))
		}
	}
	return c
}

func (c *chain) inputs() int { return 2 * keypoints }

// pool adds the row and the column of each keypoint to shares. What is not connected with the root is left out.
func (c *chain) pool(shares []float64, figure nn.Sparse, w *workspace) {
	stride := int32(c.columns + 2) // a margin spares the checks at the edges
	w.depths = vector.Zeros(w.depths, (c.rows+2)*int(stride))
	cell := func(pixel int32) int32 {
		row, column := c.place(pixel)
		return int32(row+1)*stride + int32(column+1)
	}
	var most float32
	for _, p := range figure.Index {
		most = max(most, c.coverage[int(p)%c.area()])
	}
	// A depth is stored plus 1, so that 0 marks the cells outside the figure.
	queue := w.queue[:0]
	for _, p := range figure.Index {
		at := cell(p)
		if w.depths[at] = math.MaxInt32; c.coverage[int(p)%c.area()] >= rootShare*most {
			w.depths[at], queue = 1, append(queue, at)
		}
	}
	steps := [...][2]int32{{-1, sideStep}, {1, sideStep}, {-stride, sideStep}, {stride, sideStep},
		{-stride - 1, cornerStep}, {-stride + 1, cornerStep}, {stride - 1, cornerStep}, {stride + 1, cornerStep}}
	for i := 0; i < len(queue); i++ {
		for _, step := range steps {
			if to, depth := queue[i]+step[0], w.depths[queue[i]]+step[1]; depth < w.depths[to] {
				w.depths[to], queue = depth, append(queue, to)
			}
		}
	}
	deepest := int32(2)
	for _, at := range queue {
		deepest = max(deepest, w.depths[at])
	}
	w.queue = queue
	var sums [keypoints][3]float64 // of the rows, the columns and the weights
	for i, p := range figure.Index {
		if depth := w.depths[cell(p)]; depth <= deepest {
			row, column := c.place(p)
			along, weight := float64(int(depth-1)*(keypoints-1))/float64(deepest-1), float64(figure.Value[i])
			k := min(int(along), keypoints-2)
			farther := float64(weight * (along - float64(k)))
			vector.AddScaled(sums[k][:], weight-farther, []float64{row, column, 1})
			vector.AddScaled(sums[k+1][:], farther, []float64{row, column, 1})
		}
	}
	for k := range keypoints {
		if sums[k][2] == 0 && k > 0 {
			sums[k] = sums[k-1]
		}
		vector.AddScaled(shares[2*k:], 1/max(sums[k][2], tiny), sums[k][:2])
	}
}

// choose is plain slow feature analysis. It keeps every combination of the keypoints that moves more than their noise.
func (c *chain) choose(v variances, s Settings) (found exact.Matrix, err error) {
	residual := v.residual.Plus(keypointNoise*v.noiseGain, exact.Identity(c.inputs(), 1))
	ratio, err := exact.Solve(residual, v.total)
	for err == nil && len(found) < min(s.Features, c.inputs()) {
		feature := sfa.Slowest(ratio, v.total, found)
		if len(found) > 0 && sfa.Form(v.total, feature) < leastVariance*vector.Dot(feature, feature) {
			break
		}
		found = append(found, feature)
	}
	return found, err
}
