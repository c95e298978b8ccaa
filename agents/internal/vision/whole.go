package vision

import (
	"github.com/ctlbench/ctlbench/agents/nn"
	"github.com/ctlbench/ctlbench/internal/vector"
)

// A difference of up to noiseMargin times the median absolute deviation counts as sensor noise. So does the rounding of a Recording.
const noiseMargin, leastNoise = 6, 0.501 / shades

// still is the median frame. On clean pictures, all that differs from it is the figure.
type still struct {
	background []float32
	// noise is the largest difference from the background that counts as none.
	noise float32
	// mass is 0 if a figure weighs each pixel by its share of the absolute difference. That fails if the thing lingers in one place, and so is part
	// of the median. The weights are then the signed differences over this constant, which makes a position linear in the picture.
	mass float32
}

func newStill(frames [][]float32) still {
	s, deviations := still{background: median(frames)}, make([][]float32, len(frames))
	for i, frame := range frames {
		for p, v := range frame {
			deviations[i] = append(deviations[i], abs(v-s.background[p]))
		}
	}
	s.noise = max(noiseMargin*vector.UpperMedian(median(deviations)), leastNoise)
	return s
}

// difference returns the pixels that differ from the background, and the sum of their absolute differences.
func (s *still) difference(frame []float32) (d nn.Sparse, mass float32) {
	for p, b := range s.background {
		if v := frame[p] - b; abs(v) > s.noise {
			d.Index, d.Value, mass = append(d.Index, int32(p)), append(d.Value, v), mass+abs(v)
		}
	}
	return d, mass
}

// figure also reports whether the frame shows anything.
func (s *still) figure(frame []float32) (figure nn.Sparse, seen bool) {
	figure, mass := s.difference(frame)
	for i, v := range figure.Value {
		if s.mass > 0 {
			figure.Value[i] = v / s.mass
		} else {
			figure.Value[i] = abs(v) / mass
		}
	}
	return figure, mass > 0 || s.mass > 0
}
