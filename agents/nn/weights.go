package nn

import (
	"encoding/binary"
	"fmt"
	"slices"
)

// Tensor is a named, row-major array, as a safetensors file holds it.
type Tensor struct {
	Name  string
	Shape []int
	Data  []float32
}

// Weights returns copies of the weights and biases. With the prefix "decoder."
// they are decoder.0.w (inputs x outputs), decoder.0.b, decoder.1.w and so on.
func (n *MLP) Weights(prefix string) []Tensor { return n.tensors(prefix, n.params) }

// Gradients returns copies of the gradients added up so far, named as by
// [MLP.Weights]. They do not include the optimiser's penalty.
func (n *MLP) Gradients(prefix string) []Tensor { return n.tensors(prefix, n.grads) }

// SetWeights loads the tensors that [MLP.Weights] would name, and ignores the
// others. If one is missing or misshapen, the net is left as it was.
func (n *MLP) SetWeights(prefix string, tensors []Tensor) error {
	var values []float32
	for _, want := range n.Weights(prefix) {
		i := slices.IndexFunc(tensors, func(t Tensor) bool { return t.Name == want.Name })
		if i < 0 {
			return fmt.Errorf("the weights have no tensor %q", want.Name)
		}
		got := tensors[i]
		if !slices.Equal(got.Shape, want.Shape) || len(got.Data) != len(want.Data) {
			return fmt.Errorf("tensor %q has shape %v and %d values, want shape %v", got.Name, got.Shape, len(got.Data), want.Shape)
		}
		values = append(values, got.Data...)
	}
	n.scatter(n.params, values)
	n.changed()
	return nil
}

// views returns each layer's weights and then its biases within buf, which is
// laid out as params.
func (n *MLP) views(buf []float32) []matrix {
	var views []matrix
	weights, biases := buf[:n.weightCount], buf[n.weightCount:]
	for _, l := range n.layers {
		w, b := len(l.w.data), len(l.b)
		views = append(views, matrix{weights[:w], l.in, l.out, b}, matrix{biases[:b], 1, l.out, b})
		weights, biases = weights[w:], biases[b:]
	}
	return views
}

func (n *MLP) tensors(prefix string, buf []float32) []Tensor {
	var tensors []Tensor
	for i, m := range n.views(buf) {
		t := Tensor{fmt.Sprintf("%s%d.w", prefix, i/2), []int{m.rows, m.cols}, make([]float32, m.rows*m.cols)}
		if i%2 == 1 {
			t.Name, t.Shape = fmt.Sprintf("%s%d.b", prefix, i/2), t.Shape[1:]
		}
		m.store(t.Data)
		tensors = append(tensors, t)
	}
	return tensors
}

// gather appends the values in buf without their padding, so that snapshots do
// not depend on the layout.
func (n *MLP) gather(values, buf []float32) []float32 {
	for _, t := range n.tensors("", buf) {
		values = append(values, t.Data...)
	}
	return values
}

// scatter undoes gather, and returns the values left over.
func (n *MLP) scatter(buf, values []float32) []float32 {
	for _, m := range n.views(buf) {
		m.load(values[:m.rows*m.cols])
		values = values[m.rows*m.cols:]
	}
	return values
}

// MarshalBinary returns a snapshot of the weights.
func (n *MLP) MarshalBinary() ([]byte, error) {
	return encode(n.gather(nil, n.params))
}

// UnmarshalBinary restores the snapshot of a net of the same sizes.
func (n *MLP) UnmarshalBinary(data []byte) error {
	values := n.gather(nil, n.params)
	if err := decode(data, values); err != nil {
		return fmt.Errorf("restoring a net of sizes %v: %w", n.sizes, err)
	}
	n.scatter(n.params, values)
	n.changed()
	return nil
}

// MarshalBinary returns a snapshot of the moments and bias corrections, but
// not of the settings or the nets.
func (a *Adam) MarshalBinary() ([]byte, error) { return encode(a.decays, a.moments()) }

// UnmarshalBinary restores the snapshot of an optimiser of nets of the same sizes.
func (a *Adam) UnmarshalBinary(data []byte) error {
	values := a.moments()
	if err := decode(data, &a.decays, values); err != nil {
		return fmt.Errorf("restoring an optimiser: %w", err)
	}
	for i, n := range a.nets {
		values = n.scatter(a.v[i], n.scatter(a.m[i], values))
	}
	return nil
}

func (a *Adam) moments() (values []float32) {
	for i, n := range a.nets {
		values = n.gather(n.gather(values, a.m[i]), a.v[i])
	}
	return values
}

func encode(parts ...any) (data []byte, err error) {
	for _, part := range parts {
		if data, err = binary.Append(data, binary.LittleEndian, part); err != nil {
			return nil, err
		}
	}
	return data, nil
}

// decode fills the parts, or none of them if data has another length.
func decode(data []byte, parts ...any) error {
	want := 0
	for _, part := range parts {
		want += binary.Size(part)
	}
	if len(data) != want {
		return fmt.Errorf("the snapshot has %d bytes, want %d", len(data), want)
	}
	for _, part := range parts {
		n, err := binary.Decode(data, binary.LittleEndian, part)
		if err != nil {
			return err
		}
		data = data[n:]
	}
	return nil
}
