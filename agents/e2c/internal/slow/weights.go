package slow

import (
	"errors"
	"maps"
	"slices"

	"github.com/ctlbench/ctlbench/agents"
	"github.com/ctlbench/ctlbench/agents/internal/vision"
	"github.com/ctlbench/ctlbench/agents/nn"
	"github.com/ctlbench/ctlbench/internal/vector"
)

// The arrays whose shapes give those of the rest, and the prefix of the net's.
const (
	agesArray      = "camera.ages"
	embeddingArray = "encoder.places"
	sizesArray     = "decoder.sizes"
	pixelsArray    = "decoder.pixels"
	netPrefix      = "transition.net."
)

var errForeign = errors.New("the arrays are not those of such a model of this task")

// packedPictures is a decoder's pictures end to end: the number of pixels in each, and their indices and values.
type packedPictures struct{ sizes, pixels, values []float32 }

// arrays returns views of the parameters, but copies of the net's and of a vision.Encoder's.
func (p *parameters) arrays(pictures packedPictures) map[string]agents.Array {
	arrays := p.net.Weights(netPrefix)
	vectors := map[string][]float32{
		"transition.mean": p.mean, "transition.gain": p.gain, "transition.base": p.base,
		"transition.unit": p.unit, "transition.miss": p.medianError[:],
		sizesArray: pictures.sizes, pixelsArray: pictures.pixels, "decoder.values": pictures.values,
	}
	tables := map[string]table{"transition.linear": {len(p.base), p.linear}, "decoder.landmarks": p.landmarks}
	if p.vision != nil {
		maps.Copy(arrays, p.vision.Weights())
	} else {
		vectors[agesArray], vectors["camera.background"], vectors["camera.noise"] = p.ages, p.background, p.noise[:]
		vectors["encoder.attention"], tables[embeddingArray] = p.attention, p.embedding
	}
	for name, values := range vectors {
		arrays[name] = agents.Array{Shape: []int{len(values)}, Data: values}
	}
	for name, t := range tables {
		arrays[name] = agents.Array{Shape: []int{len(t.values) / t.columns, t.columns}, Data: t.values}
	}
	return arrays
}

// Weights returns the arrays of the camera, the encoder, the transition and the decoder.
func (m *Model) Weights() (map[string]agents.Array, error) {
	if !m.HasLearned() {
		return nil, errUntrained
	}
	var pictures packedPictures
	for _, picture := range m.pictures {
		pictures.sizes, pictures.values = append(pictures.sizes, float32(len(picture.Index))), append(pictures.values, picture.Value...)
		for _, p := range picture.Index {
			pictures.pixels = append(pictures.pixels, float32(p))
		}
	}
	return m.arrays(pictures), nil
}

// IsStill reports whether weights hold the encoder of e2c:fast.
func IsStill(weights map[string]agents.Array) bool { return len(weights[embeddingArray].Data) > 0 }

func zeros(n int) []float32 { return make([]float32, n) }

// encoderFor returns parameters with a loaded vision.Encoder, or with room for the encoder of e2c:fast, and the width of a position.
func (m *Model) encoderFor(weights map[string]agents.Array) (p *parameters, width int, err error) {
	shape := m.spec.Observation.Shape
	if !m.still && !IsStill(weights) {
		encoder, err := vision.Load(shape, weights)
		if err != nil {
			return nil, 0, err
		}
		return around(encoder), encoder.Width(), nil
	}
	frames := len(weights[agesArray].Data)
	if frames == 0 || shape[0]%frames != 0 {
		return nil, 0, errForeign
	}
	pixels := m.spec.Observation.Size() / frames
	width = len(weights[embeddingArray].Data) / pixels
	return &parameters{ages: zeros(frames), background: zeros(pixels), attention: zeros(pixels), embedding: table{width, zeros(pixels * width)}}, width, nil
}

// LoadWeights replaces the parameters. Those of any model of the same task and hidden widths will do.
func (m *Model) LoadWeights(weights map[string]agents.Array) error {
	p, width, err := m.encoderFor(weights)
	if err != nil {
		return err
	}
	frames, pixels, landmarks, drawn := len(p.ages), len(p.background), len(weights[sizesArray].Data), len(weights[pixelsArray].Data)
	if width == 0 || landmarks == 0 {
		return errForeign
	}
	p.landmarks = table{width, zeros(landmarks * width)}
	p.transition = newTransition(p.order(), width, m.spec.Action.Size(), m.settings.Hidden)
	pictures := packedPictures{zeros(landmarks), zeros(drawn), zeros(drawn)}
	if err := agents.CopyWeights(p.arrays(pictures), weights); err != nil {
		return err
	}
	if err := p.net.SetWeights(netPrefix, weights); err != nil {
		return err
	}
	for _, array := range weights {
		if !vector.Finite(array.Data) {
			return errForeign
		}
	}
	for age := range frames {
		if !slices.Contains(p.ages, float32(age)) {
			return errForeign
		}
	}
	if p.pictures = pictures.split(pixels); p.pictures == nil {
		return errForeign
	}
	m.setParameters(p)
	return nil
}

// split returns the pictures, or nil unless they fit the stored values and a frame.
func (a packedPictures) split(frame int) (pictures []nn.Sparse) {
	var index []int32
	for _, p := range a.pixels {
		if p < 0 || p >= float32(frame) {
			return nil
		}
		index = append(index, int32(p))
	}
	values := a.values
	for _, size := range a.sizes {
		if size < 0 || float64(size) > float64(len(index)) {
			return nil
		}
		n := int(size)
		pictures = append(pictures, nn.Sparse{Index: index[:n], Value: values[:n]})
		index, values = index[n:], values[n:]
	}
	return pictures
}

// saved is a model's state, with its arrays in the order of their names so that equal states give equal bytes.
type saved struct {
	names     []string
	arrays    []agents.Array
	optimiser []byte
}

func (m *Model) parts(s *saved) []any {
	return []any{&s.names, &s.arrays, &s.optimiser, &m.updates, m.random}
}

// Snapshot saves the model between two calls of Fit.
func (m *Model) Snapshot() (snapshot []byte, err error) {
	var s saved
	if weights, untrained := m.Weights(); untrained == nil {
		s.names = slices.Sorted(maps.Keys(weights))
		for _, name := range s.names {
			s.arrays = append(s.arrays, weights[name])
		}
		if s.optimiser, err = m.adam.MarshalBinary(); err != nil {
			return nil, err
		}
	}
	return agents.Pack(m.parts(&s)...)
}

// Restore undoes Snapshot.
func (m *Model) Restore(snapshot []byte) error {
	var s saved
	m.recording = nil
	if err := agents.Unpack(snapshot, m.parts(&s)...); err != nil {
		return err
	}
	if len(s.names) != len(s.arrays) || m.updates < 0 {
		return errForeign
	}
	if len(s.names) == 0 {
		m.parameters, m.trainingSet = nil, trainingSet{}
		return nil
	}
	weights := map[string]agents.Array{}
	for i, name := range s.names {
		weights[name] = s.arrays[i]
	}
	if err := m.LoadWeights(weights); err != nil {
		return err
	}
	return m.adam.UnmarshalBinary(s.optimiser)
}
