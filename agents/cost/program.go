package cost

import (
	"slices"
	"strconv"
)

var operationNames = [...]string{
	add: "add", subtract: "subtract", multiply: "multiply", divide: "divide", power: "power", less: "less", atMost: "at_most", equal: "equal",
	choose: "choose", minimum: "min", maximum: "max", abs: "abs", sqrt: "sqrt", exp: "exp", log: "log", sin: "sin", cos: "cos", tanh: "tanh",
}

// Program returns the cost as lines that a program in another language can follow without a parser; see docs/protocol.md.
// A line is a name and its arguments, and gives one value. The value of the last line is the cost.
func (f *Function) Program() (lines [][]any) {
	lineOf := map[*column]int{}
	define := func(c *column, line ...any) {
		lineOf[c], lines = len(lines), append(lines, line)
	}
	refer := func(c *column) int {
		if _, known := lineOf[c]; !known {
			define(c, "number", strconv.FormatFloat(c[0], 'g', -1, 64)) // as text, since JSON has no infinity
		}
		return lineOf[c]
	}
	if f.t != nil {
		define(f.t, "t")
	}
	for _, in := range f.inputs {
		define(in.out, map[bool]string{false: "obs", true: "action"}[in.ofAction], in.index)
	}
	for _, in := range slices.Concat(f.perStep, f.perRow) {
		line := []any{operationNames[in.operation]}
		for _, operand := range []*column{in.a, in.b, in.c} {
			if operand != in.out {
				line = append(line, refer(operand))
			}
		}
		define(in.out, line...)
	}
	result := refer(f.result)
	return lines[:result+1]
}
