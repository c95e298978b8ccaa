package generative

import (
	"github.com/ctlbench/ctlbench/agents/nn"
	"github.com/ctlbench/ctlbench/exact"
)

// autoencoder is the paper's trainer. The first pass encodes a window, adds noise to
// the latent and decodes it; each later pass does so to the output of the one before.
// The loss is the sum of every pass's mean squared error against the window.
type autoencoder struct {
	*model
	adam   *nn.Adam
	passes []pass

	noise, latents, joined         []float32
	windowGradient, latentGradient []float32
}

// pass holds what the way back needs. Its slices belong to the tapes.
type pass struct {
	encoder, decoder *nn.Tape
	latents, output  []float32 // latents are before the noise
}

func newAutoencoder(m *model, random *exact.Rand) *autoencoder {
	inputs := m.windowSize()
	if m.relative {
		inputs += m.states
	}
	encoder := m.addNet("encoder.", inputs, m.settings.Latent, random)
	a := &autoencoder{model: m, adam: m.addOptimiser(encoder, m.decoder)}
	for range m.settings.Passes {
		a.passes = append(a.passes, pass{encoder: encoder.NewTape(), decoder: m.decoder.NewTape()})
	}
	return a
}

func (a *autoencoder) step(b *batch, random *exact.Rand) {
	a.noise = resize(a.noise, len(a.passes)*b.size()*a.settings.Latent)
	for i := range a.noise {
		a.noise[i] = float32(a.settings.Noise * random.Normal())
	}
	a.forward(b, a.noise)
	a.backward(b)
	a.adam.Step()
}

func (a *autoencoder) forward(b *batch, noise []float32) {
	input := b.windows
	for i := range a.passes {
		p := &a.passes[i]
		if a.relative {
			a.joined = join(a.joined, b.contexts, input, b.size())
			input = a.joined
		}
		p.latents = p.encoder.Forward(input)
		a.latents = resize(a.latents, len(p.latents))
		for j, value := range p.latents {
			p.latents[j] = float32(exact.Tanh(float64(value)))
			a.latents[j] = p.latents[j] + noise[i*len(p.latents)+j]
		}
		a.joined = join(a.joined, b.contexts, a.latents, b.size())
		p.output = p.decoder.Forward(a.joined)
		b.mask(p.output)
		input = p.output
	}
}

// backward adds the gradient of the loss, through all passes, to the nets.
func (a *autoencoder) backward(b *batch) {
	a.windowGradient, a.latentGradient = resize(a.windowGradient, len(b.windows)), resize(a.latentGradient, len(a.latents))
	clear(a.windowGradient)
	for i := len(a.passes) - 1; i >= 0; i-- {
		p := &a.passes[i]
		nn.AddDifference(a.windowGradient, 2/float32(len(b.windows)), p.output, b.windows)
		b.mask(a.windowGradient)
		a.backThrough(p.decoder, a.latentGradient, a.windowGradient, b)
		for j, latent := range p.latents {
			a.latentGradient[j] *= 1 - float32(latent*latent)
		}
		switch {
		case i == 0:
			p.encoder.Backward(nil, a.latentGradient)
		case a.relative:
			a.backThrough(p.encoder, a.windowGradient, a.latentGradient, b)
		default:
			p.encoder.Backward(a.windowGradient, a.latentGradient)
		}
	}
}

// backThrough runs back a tape whose input was the contexts joined to something, and keeps the gradient of that.
func (a *autoencoder) backThrough(tape *nn.Tape, inputGradient, outputGradient []float32, b *batch) {
	a.joined = resize(a.joined, len(b.contexts)+len(inputGradient))
	tape.Backward(a.joined, outputGradient)
	takeRight(inputGradient, a.joined, b.size())
}
