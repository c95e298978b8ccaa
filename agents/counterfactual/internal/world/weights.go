package world

import (
	"errors"
	"fmt"
	"slices"

	"github.com/ctlbench/ctlbench/agents"
	"github.com/ctlbench/ctlbench/agents/counterfactual/internal/spline"
	"github.com/ctlbench/ctlbench/internal/vector"
)

// Arrays returns the whole state of the model. All but "terms" share its memory.
func (m *Model) Arrays() map[string]agents.Array {
	const size = spline.MaxTerms * spline.TermSize
	terms := make([]float32, len(m.functions)*size)
	for k, f := range m.functions {
		f.Encode(terms[k*size:][:size])
	}
	arrays := map[string]agents.Array{
		"terms":  {Shape: []int{len(m.functions), spline.MaxTerms, spline.TermSize}, Data: terms},
		"memory": {Shape: []int{m.Memory, m.rowSize()}, Data: m.memory},
	}
	for name, data := range map[string][]float32{
		"centre": m.frame.centre, "scale": m.frame.scale, "low": m.frame.low, "high": m.frame.high, "partner": m.frame.partner,
		"driver": m.frame.driver, "pace": m.frame.pace, "wall": m.frame.wall, "deviations": m.deviations, "lately": m.lately[:], "counters": m.counters[:],
	} {
		arrays[name] = agents.Array{Shape: []int{len(data)}, Data: data}
	}
	return arrays
}

// Adopt takes up the Arrays of a new model once they have been overwritten. After an error the model is of no use.
func (m *Model) Adopt(arrays map[string]agents.Array) (err error) {
	for name, array := range arrays {
		if !vector.Finite(array.Data) {
			return fmt.Errorf("the model's %s holds a value that is not finite", name)
		}
	}
	if *m.steps < 0 || *m.steps > 1<<24 || *m.turn < 0 || *m.turn >= float32(len(m.functions)) || *m.rewardScale <= 0 || slices.Min(m.frame.scale) <= 0 {
		return errors.New("the model's counters or scales are out of range")
	}
	for i, partner := range m.frame.partner {
		if partner != 0 && (partner < 1 || partner > float32(m.size) || partner == float32(i+1) || m.frame.partner[int(partner)-1] != float32(i+1)) {
			return errors.New("the model's angles are not in pairs")
		}
	}
	if slices.Min(m.frame.driver) < 0 || slices.Max(m.frame.driver) >= float32(m.size) {
		return errors.New("an angle of the model follows a value that does not exist")
	}
	for row := range m.Samples() {
		if outcome := *m.sample(row).outcome; outcome != wentOn && outcome != endedUnpaid && outcome != endedPaid {
			return errors.New("a step in the model's memory has no outcome")
		}
	}
	for k, rows := range slices.Collect(slices.Chunk(arrays["terms"].Data, spline.MaxTerms*spline.TermSize)) {
		inputs := m.nextInput(m.size)
		if k < m.size {
			inputs = m.nextInput(0)
		}
		if m.functions[k], err = spline.Decode(rows, inputs); err != nil {
			return fmt.Errorf("the model's terms: %w", err)
		}
	}
	m.retabulate()
	m.findControlled()
	return nil
}
