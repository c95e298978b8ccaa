package nn_test

import (
	"fmt"

	"github.com/ctlbench/ctlbench/agents/nn"
	"github.com/ctlbench/ctlbench/exact"
)

func Example() {
	net := nn.NewMLP(2, 16, 1)
	net.InitGlorot(exact.NewRand(0))
	tape := net.NewTape()
	adam := nn.NewAdam(nn.AdamConfig{LearningRate: 0.01, Beta1: 0.9, Beta2: 0.999, Epsilon: 1e-8}, net)

	x, want := []float32{0, 0, 0, 1, 1, 0, 1, 1}, []float32{1, 2, 2, 1}
	dy := make([]float32, len(want))
	for range 500 {
		clear(dy)
		nn.AddDifference(dy, 2/float32(len(want)), tape.Forward(x), want) // of the mean squared error
		tape.Backward(nil, dy)
		adam.Step()
	}
	fmt.Printf("%.2f\n", tape.Forward(x))
	// Output: [1.00 2.00 2.00 1.00]
}
