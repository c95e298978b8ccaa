// Package cost evaluates a cost that a user wrote, such as "(theta_dot - 6)^2", over many steps at once.
//
// A cost is an expression over one step. It may use:
//
//	obs[i], action[i]    the observation after the step, and the action as the task takes it
//	x, theta_dot, ...    the names that the task's spaces give to those values
//	t                    the number of steps that the episode had before this one: 0, 1, 2, ...
//	+ - * / ^            arithmetic on numbers and pi, in float64
//	< <= > >= == !=      comparisons, which give 1 or 0
//	and or not  c ? a : b    logic, for which anything but 0 is true
//	abs min max sqrt exp log sin cos tanh
//	let d = x - 1; d * d
//
// A cost has the same bits on every CPU.
package cost

import (
	"fmt"
	"math"
	"slices"
)

// Max is the highest cost of a step, and -Max the lowest. A cost that is NaN or infinite, as after
// a division by zero, counts as Max. So sums and squares of costs are finite in float32.
const Max = 1e15

// block is the number of rows that are evaluated together. Their columns stay in the fastest cache.
const block = 128

type column [block]float64

// Function is a compiled cost. It is not safe for concurrent use: parse one for each goroutine.
type Function struct {
	obsSize, actionSize int
	inputs              []input
	// perStep holds the instructions that depend on t alone, and perRow those that depend on an input.
	perStep, perRow []instruction
	t, result       *column
}

// input is a value of the observation or the action that the cost reads.
type input struct {
	ofAction bool
	index    int
	out      *column
}

// Evaluate writes the cost of each of several alternatives for the same step. For each cost, obs
// holds one row, the observation after the step, and actions one row, the action as the task takes it.
// step is the value of t: the first step of an episode is 0. It allocates nothing.
func (f *Function) Evaluate(costs, obs, actions []float32, step int) {
	if len(obs) < len(costs)*f.obsSize || len(actions) < len(costs)*f.actionSize {
		panic(fmt.Sprintf("cost: %d costs need rows of %d and %d values, and got %d and %d values in all",
			len(costs), f.obsSize, f.actionSize, len(obs), len(actions)))
	}
	if f.t != nil && f.t[0] != float64(step) {
		f.setStep(step)
	}
	for first := 0; first < len(costs); first += block {
		rows := min(block, len(costs)-first)
		for _, in := range f.inputs {
			if in.ofAction {
				gather(in.out[:rows], actions[first*f.actionSize+in.index:], f.actionSize)
			} else {
				gather(in.out[:rows], obs[first*f.obsSize+in.index:], f.obsSize)
			}
		}
		for i := range f.perRow {
			f.perRow[i].run(rows)
		}
		limit(costs[first:], f.result[:rows])
	}
}

// UsesStep reports whether the cost depends on t.
func (f *Function) UsesStep() bool { return f.t != nil }

// UsesAction reports whether the cost depends on the action.
func (f *Function) UsesAction() bool {
	return slices.ContainsFunc(f.inputs, func(in input) bool { return in.ofAction })
}

func (f *Function) setStep(step int) {
	f.t.fill(float64(step))
	for i := range f.perStep {
		f.perStep[i].runOnce()
	}
}

func (c *column) fill(value float64) {
	for i := range c {
		c[i] = value
	}
}

func gather(out []float64, rows []float32, stride int) {
	for i := range out {
		out[i] = float64(rows[i*stride])
	}
}

func limit(costs []float32, values []float64) {
	costs = costs[:len(values)]
	for i, v := range values {
		if !(v <= Max && v >= -Max) {
			if v < 0 && !math.IsInf(v, 0) {
				v = -Max
			} else {
				v = Max
			}
		}
		costs[i] = float32(v)
	}
}
