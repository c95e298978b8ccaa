package generative

import (
	"github.com/ctlbench/ctlbench/agents/nn"
	"github.com/ctlbench/ctlbench/exact"
	"github.com/ctlbench/ctlbench/internal/vector"
)

// witnessed is a trainer that also teaches a second net, the witness, to copy the decoder
// on the training inputs. Where the two disagree, the decoder has seen little.
type witnessed struct {
	trainer
	witness  *nn.Tape
	adam     *nn.Adam
	gradient []float32
}

func addWitness(t trainer, m *model, random *exact.Rand) *witnessed {
	m.witness = m.addNet("witness.", m.decoder.Inputs(), m.decoder.Outputs(), random)
	return &witnessed{trainer: t, witness: m.witness.NewTape(), adam: m.addOptimiser(m.witness)}
}

func (w *witnessed) step(b *batch, random *exact.Rand) (inputs, outputs []float32) {
	inputs, outputs = w.trainer.step(b, random)
	w.gradient = vector.Zeros(w.gradient, len(outputs))
	nn.AddDifference(w.gradient, 2/float32(len(outputs)), w.witness.Forward(inputs), outputs)
	b.mask(w.gradient)
	w.witness.Backward(nil, w.gradient)
	w.adam.Step()
	return inputs, outputs
}

// doubt is a landscape plus the weighted mean squared disagreement of decoder and
// witness. A positive weight avoids unfamiliar futures, and a negative one seeks them.
type doubt struct {
	*landscape
	witness *nn.Tape
	weight  float32 // of one squared difference

	difference, slope []float32
}

func newDoubt(l *landscape, m *model) *doubt {
	l.needed = 0 // the nets are compared on whole windows
	return &doubt{landscape: l, witness: m.witness.NewTape(), weight: float32(m.settings.Uncertainty / float64(m.windowSize())),
		difference: make([]float32, m.windowSize()), slope: make([]float32, len(l.input))}
}

// compare finds the difference at the latent that the landscape decoded last.
func (d *doubt) compare() {
	clear(d.difference)
	nn.AddDifference(d.difference, 1, d.window, d.witness.Forward(d.input))
}

func (d *doubt) cost(latent []float32) float64 {
	cost := d.landscape.cost(latent)
	d.compare()
	return cost + float64(float64(d.weight)*nn.SumSquares(d.difference))
}

func (d *doubt) gradient(latent []float32) []float32 {
	gradient := d.landscape.gradient(latent)
	d.compare()
	d.addSlope(gradient, d.walker, 2*d.weight)
	d.addSlope(gradient, d.witness, -2*d.weight)
	return gradient
}

func (d *doubt) addSlope(gradient []float32, net walker, factor float32) {
	net.InputGradient(d.slope, d.difference)
	for i, slope := range d.slope[d.contextSize():] {
		gradient[i] += float32(factor * slope)
	}
}
