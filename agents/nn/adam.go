package nn

import "math"

// AdamConfig holds the settings of [Adam]. It has no defaults: PyTorch's are
// Beta1 0.9, Beta2 0.999 and Epsilon 1e-8.
type AdamConfig struct {
	LearningRate float64
	Beta1, Beta2 float64
	Epsilon      float64
	// L2 and L1 add L2 * sum(w²) + L1 * sum(|w|) to the loss, over weights but not biases.
	L2, L1 float64
	// MaxNorm, if positive, scales the gradient of all nets down to that
	// Euclidean norm at most, before the penalty's gradient is added.
	MaxNorm float64
}

// Adam is the optimiser of Kingma and Ba, over one or more nets.
type Adam struct {
	// AdamConfig may be changed between steps.
	AdamConfig
	nets   []*MLP
	m, v   [][]float32 // moments, laid out as each net's params
	decays [2]float64  // Beta1 and Beta2 to the power of the steps made
}

// NewAdam returns an optimiser of the given nets.
func NewAdam(config AdamConfig, nets ...*MLP) *Adam {
	a := &Adam{AdamConfig: config, nets: nets, decays: [2]float64{1, 1}}
	for _, n := range nets {
		a.m = append(a.m, aligned(len(n.params)))
		a.v = append(a.v, aligned(len(n.params)))
	}
	return a
}

// Magnitudes below these become zero. They are far below what Adam's epsilon
// lets through, and large enough that squares and products stay normal.
const (
	tinyWeight   = 0x1p-40
	tinyGradient = 0x1p-50 // also for the first moment
	tinySquare   = 0x1p-112
)

// adamStep holds the coefficients of one update, in the order that the kernels rely on.
type adamStep struct {
	clip, l2, l1 float32
	beta1, rest1 float32
	beta2, rest2 float32
	rate, eps    float32

	tinyWeight, tinyGradient, tinySquare float32
}

func (s *adamStep) apply(params, grads, m, v []float32) {
	if vectorised {
		adamVectors(&params[0], &grads[0], &m[0], &v[0], len(params)/lanes, s)
	} else {
		adamPortable(params, grads, m, v, s)
	}
}

// Step updates the weights from their gradients, and zeroes the gradients.
func (a *Adam) Step() {
	a.decays[0] = float64(a.decays[0] * a.Beta1)
	a.decays[1] = float64(a.decays[1] * a.Beta2)
	for i, d := range a.decays {
		if d < tinySquare {
			a.decays[i] = 0
		}
	}
	// Both bias corrections fold into the rate and epsilon.
	root := math.Sqrt(1 - a.decays[1])
	biases := adamStep{
		clip:  a.clip(),
		beta1: float32(a.Beta1), rest1: float32(1 - a.Beta1),
		beta2: float32(a.Beta2), rest2: float32(1 - a.Beta2),
		rate: float32(a.LearningRate * root / (1 - a.decays[0])),
		eps:  float32(a.Epsilon * root),

		tinyWeight: tinyWeight, tinyGradient: tinyGradient, tinySquare: tinySquare,
	}
	weights := biases
	weights.l2, weights.l1 = float32(2*a.L2), float32(a.L1)
	for i, n := range a.nets {
		m, v, w := a.m[i], a.v[i], n.weightCount
		weights.apply(n.params[:w], n.grads[:w], m[:w], v[:w])
		biases.apply(n.params[w:], n.grads[w:], m[w:], v[w:])
		n.changed()
	}
}

// clip returns the factor that brings the gradient within MaxNorm.
func (a *Adam) clip() float32 {
	if a.MaxNorm <= 0 {
		return 1
	}
	sum := 0.0
	for _, n := range a.nets {
		sum += SumSquares(n.grads)
	}
	return float32(min(1, a.MaxNorm/(math.Sqrt(sum)+1e-6)))
}

// Penalty returns what L2 and L1 add to the loss at the present weights.
// Step does not need it.
func (a *Adam) Penalty() float64 {
	squares, magnitudes := 0.0, 0.0
	for _, n := range a.nets {
		weights := n.params[:n.weightCount]
		squares += SumSquares(weights)
		for _, w := range weights {
			magnitudes += math.Abs(float64(w))
		}
	}
	return float64(a.L2*squares) + float64(a.L1*magnitudes)
}
