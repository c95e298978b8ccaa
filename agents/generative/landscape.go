package generative

import "github.com/ctlbench/ctlbench/agents/nn"

// landscape is the cost of a plan as a function of its latent, in one context.
type landscape struct {
	*layout
	decoder *nn.Tape
	terms   []term

	input, inputGradient   []float32 // the context, then the latent
	future, futureGradient []float32
}

func newLandscape(m *model, goal []float32) *landscape {
	return &landscape{layout: m.layout, decoder: m.decoder.NewTape(), terms: []term{newDistance(m, goal)},
		input: make([]float32, m.decoder.Inputs()), inputGradient: make([]float32, m.decoder.Inputs()),
		future: make([]float32, m.windowSize()), futureGradient: make([]float32, m.windowSize())}
}

func (l *landscape) context() []float32 { return l.input[:l.states] }

// decode returns the future that a latent stands for. The next call overwrites it.
func (l *landscape) decode(latent []float32) []float32 {
	copy(l.input[len(l.input)-len(latent):], latent)
	l.toFuture(l.future, l.decoder.Forward(l.input), l.context())
	return l.future
}

func (l *landscape) cost(latent []float32) (cost float64) {
	l.decode(latent)
	clear(l.futureGradient)
	for _, term := range l.terms {
		cost += term.add(l.futureGradient, l.future)
	}
	return cost
}

func (l *landscape) gradient(latent []float32) []float32 {
	l.cost(latent)
	l.toWindowGradient(l.futureGradient)
	l.decoder.InputGradient(l.inputGradient, l.futureGradient)
	return l.inputGradient[len(l.input)-len(latent):]
}
