package vision

import (
	"math"
	"slices"

	"github.com/ctlbench/ctlbench/agents/internal/sfa"
	"github.com/ctlbench/ctlbench/exact"
	"github.com/ctlbench/ctlbench/internal/ridge"
	"github.com/ctlbench/ctlbench/internal/vector"
)

const (
	// spreadTerms is the number of a figure's central moments that a denoiser reads.
	spreadTerms = 3
	// A denoiser needs clipsPerTerm clips for each term of its polynomial, and takes at most denoiserClips.
	clipsPerTerm, denoiserClips = 10, 5000
	// It is kept if it leaves at most denoiserGain of the roughness.
	denoiserGain = 0.6
	// Its inputs are clipped at this many standard deviations, since a polynomial extrapolates wildly.
	denoiserReach = 3
)

// denoiser corrects a position by a cubic polynomial of that position and of the figure's central moments. If no scenery
// shows how the camera has moved, the figure must: its central moments are the same wherever it lies in the frame.
type denoiser struct {
	// The polynomial's variables are (input - mean) * gain.
	mean, gain []float64
	// weights has a row for each number of a position.
	weights exact.Matrix
}

func cubicTerms(variables int) int { return (variables + 1) * (variables + 2) * (variables + 3) / 6 }

func (d *denoiser) terms(inputs []float64) []float64 {
	x, terms := append(make([]float64, 0, len(inputs)+1), 1), make([]float64, 0, cubicTerms(len(inputs)))
	for i, v := range inputs {
		x = append(x, min(max((v-d.mean[i])*d.gain[i], -denoiserReach), denoiserReach))
	}
	for i, a := range x {
		for j, b := range x[:i+1] {
			for _, c := range x[:j+1] {
				terms = append(terms, a*b*c)
			}
		}
	}
	return terms
}

// apply takes a position followed by the central moments.
func (d *denoiser) apply(inputs []float64) []float64 {
	position := sfa.Apply(d.weights, d.terms(inputs))
	vector.AddScaled(position, 1, inputs[:len(position)])
	return position
}

// denoise regresses the mean of a frame's two neighbours on the frame. Their noise is independent of its own, so the fit learns to remove
// that (Lehtinen et al., 2018). It returns nil and the same motion if little is gained, or if the clips have no frame in the middle.
func denoise(m *motion, spreads []exact.Matrix) (*denoiser, *motion, error) {
	width, chosen := len(m.changes[0]), vector.Spaced(m.inliers, denoiserClips)
	n := width + spreadTerms
	if len(m.positions[0]) < 3 || len(chosen) < clipsPerTerm*cubicTerms(n) {
		return nil, m, nil
	}
	inputs := func(clip, frame int) []float64 { return slices.Concat(m.positions[clip][frame], spreads[clip][frame]) }
	d := &denoiser{mean: make([]float64, n), gain: make([]float64, n)}
	for _, i := range chosen {
		vector.AddScaled(d.mean, 1/float64(len(chosen)), inputs(i, 1))
	}
	for _, i := range chosen {
		for k, v := range inputs(i, 1) {
			d.gain[k] += float64((v - d.mean[k]) * (v - d.mean[k]))
		}
	}
	for k, squares := range d.gain {
		d.gain[k] = 1 / math.Sqrt(squares/float64(len(chosen))+1e-6)
	}
	roundOff(d.mean, d.gain)
	equations, correction := ridge.New(cubicTerms(n), width), make([]float64, width)
	for _, i := range chosen {
		for k, acceleration := range m.residuals[i] {
			correction[k] = acceleration / 2
		}
		equations.Add(d.terms(inputs(i, 1)), correction)
	}
	weights, err := equations.Penalised(1e-4, 1e-4).Solve()
	if err != nil {
		return nil, nil, err
	}
	d.weights = weights.T()
	roundOff(d.weights...)
	positions := make([]exact.Matrix, len(m.clips))
	for i, track := range m.positions {
		for frame := range track {
			positions[i] = append(positions[i], d.apply(inputs(i, frame)))
		}
	}
	steadier, err := newMotion(m.clips, positions)
	if err != nil || steadier.roughness() > denoiserGain*m.roughness() {
		return nil, m, err
	}
	return d, steadier, nil
}
