package generative

import (
	"maps"
	"slices"

	"github.com/ctlbench/ctlbench/agents"
	"github.com/ctlbench/ctlbench/agents/nn"
	"github.com/ctlbench/ctlbench/exact"
)

// model is everything that the agent learns. Plans come from the decoder,
// which maps a context and a latent to a window.
type model struct {
	*layout
	settings   Settings
	decoder    *nn.MLP
	nets       map[string]*nn.MLP // the decoder and its helpers, by the prefix of their arrays
	optimisers []*nn.Adam
}

// trainer is a way to teach the decoder.
type trainer interface {
	step(b *batch, random *exact.Rand)
}

func newModel(l *layout, s Settings, random *exact.Rand) *model {
	m := &model{layout: l, settings: s, nets: map[string]*nn.MLP{}}
	m.decoder = m.addNet("decoder.", l.states+s.Latent, l.windowSize(), random)
	return m
}

func (m *model) addNet(prefix string, inputs, outputs int, random *exact.Rand) *nn.MLP {
	hidden := slices.Repeat([]int{m.settings.Hidden}, m.settings.Layers)
	net := nn.NewMLP(slices.Concat([]int{inputs}, hidden, []int{outputs})...)
	net.InitGlorot(random)
	m.nets[prefix] = net
	return net
}

func (m *model) addOptimiser(nets ...*nn.MLP) *nn.Adam {
	s := m.settings
	config := nn.AdamConfig{LearningRate: s.LearningRate, Beta1: s.Beta1, Beta2: 0.999, Epsilon: 1e-8, L2: s.PenaltyWeight}
	if s.Penalty == "l1" {
		config.L1, config.L2 = s.PenaltyWeight, 0
	}
	adam := nn.NewAdam(config, nets...)
	m.optimisers = append(m.optimisers, adam)
	return adam
}

func (m *model) weights() map[string]agents.Array {
	arrays := map[string]agents.Array{}
	for prefix, net := range m.nets {
		maps.Copy(arrays, net.Weights(prefix))
	}
	return arrays
}

func (m *model) load(arrays map[string]agents.Array) error {
	if err := agents.CopyWeights(m.weights(), arrays); err != nil { // checks all names and shapes before any net changes
		return err
	}
	for prefix, net := range m.nets {
		if err := net.SetWeights(prefix, arrays); err != nil {
			return err
		}
	}
	return nil
}

// parts lists what a snapshot holds.
func (m *model) parts() (parts []any) {
	for _, prefix := range slices.Sorted(maps.Keys(m.nets)) {
		parts = append(parts, m.nets[prefix])
	}
	for _, adam := range m.optimisers {
		parts = append(parts, adam)
	}
	return parts
}

// join returns the rows of left and right side by side, in the buffer's storage.
func join(buffer, left, right []float32, rows int) []float32 {
	buffer = buffer[:0]
	leftWidth, rightWidth := len(left)/rows, len(right)/rows
	for i := range rows {
		buffer = append(append(buffer, left[i*leftWidth:][:leftWidth]...), right[i*rightWidth:][:rightWidth]...)
	}
	return buffer
}

// takeRight fills right with the last columns of joined, and so undoes join.
func takeRight(right, joined []float32, rows int) {
	width, rightWidth := len(joined)/rows, len(right)/rows
	for i := range rows {
		copy(right[i*rightWidth:], joined[(i+1)*width-rightWidth:(i+1)*width])
	}
}
