// Package slow is the model behind e2c and e2c:fast. Its encoder is learned first, by slow feature analysis; a transition and a
// decoder are then fitted to that latent space. The encoder of e2c is package vision, and that of e2c:fast, which is here, takes
// all that differs from a still background. docs/methods/e2c.md gives the method and its limits.
package slow

import (
	"errors"
	"fmt"
	"math"
	"slices"

	"github.com/ctlbench/ctlbench/agents"
	"github.com/ctlbench/ctlbench/agents/internal/vision"
	"github.com/ctlbench/ctlbench/agents/nn"
	"github.com/ctlbench/ctlbench/exact"
	"github.com/ctlbench/ctlbench/gym"
	"github.com/ctlbench/ctlbench/internal/vector"
)

const (
	// maxFitSteps is the most steps that the encoder and the decoder learn from.
	maxFitSteps = 20_000
	// maxKnots bounds the eigenproblem, whose cost is cubic.
	maxKnots = 1200
	// productsPerFit is about a second of training, in products of one weight and one row.
	productsPerFit = 8e9
	// A prediction is blurred by these multiples of the transition's median error: at once, and for each step ahead.
	blurAtOnce, blurAhead = 0.3, 0.5
)

var errUntrained = errors.New("the model has seen no data: it learns in a control study")

// Model is an agents.Fitter, Predictor, Encoder, Freezer, Model and Snapshotter for a task with
// images and bounded actions. It belongs to one goroutine at a time.
type Model struct {
	spec     gym.Spec
	settings Settings
	random   *exact.Rand
	// still selects the encoder of e2c:fast, and attends lets that learn which pixels to ignore.
	still, attends bool
	recording      vision.Recording

	*parameters // nil until the first Fit, since the data decide their sizes
	adam        *nn.Adam
	updates     int
	trainingSet trainingSet // made again from the data after a restore
}

// parameters are all that a model has learned.
type parameters struct {
	camera
	// vision is the encoder. If it is nil, attention and embedding make that of e2c:fast.
	vision    *vision.Encoder
	attention []float32
	embedding table
	transition
	decoder
}

func (p *parameters) encoder() encoder { return encoder{p.attention, &p.embedding} }

// New returns an untrained model, which learns from what Collect is given.
func New(spec gym.Spec, s Settings, seed uint64) *Model {
	return &Model{spec: spec, settings: s, random: exact.NewRand(seed)}
}

// NewStill returns an untrained model with the encoder of e2c:fast, which learns from what Fit is given.
func NewStill(spec gym.Spec, s Settings, attention bool, seed uint64) *Model {
	m := New(spec, s, seed)
	m.still, m.attends = true, attention
	return m
}

// HasLearned reports whether the model has been fitted or loaded.
func (m *Model) HasLearned() bool { return m.parameters != nil }

// Fit learns all but the transition's net in its first call, and trains that for about a second in each.
func (m *Model) Fit(data []agents.Trajectory) (done bool, err error) {
	if m.trainingSet.inputs == nil {
		if err := m.prepare(data); err != nil {
			return false, err
		}
	}
	s, tape, weights := &m.settings, m.net.NewTape(), 0
	for _, array := range m.net.Weights("") {
		weights += len(array.Data)
	}
	batch := trainingSet{make([]float32, s.Batch*len(m.mean)), make([]float32, s.Batch*len(m.unit))}
	// Adam's step costs about as much as 32 rows, and a tiny net as much as one of 1,000 weights.
	updatesPerFit := 1 + int(productsPerFit/float64(max(weights, 1000)*(s.Batch+32)))
	for range min(updatesPerFit, s.Updates-m.updates) {
		m.learn(tape, batch, m.trainingSet, s.Jitter, m.vision != nil, m.random)
		m.adam.LearningRate = s.LearningRate * float64(s.Updates-m.updates) / float64(s.Updates)
		m.adam.Step()
		m.updates++
	}
	if m.measureError(tape, m.trainingSet); !vector.Finite(m.medianError[:]) {
		return false, errors.New("the transition diverged: lower learning_rate")
	}
	return m.updates >= s.Updates, nil
}

// prepare fits the parameters, unless they were loaded, and makes the training set.
func (m *Model) prepare(data []agents.Trajectory) (err error) {
	p, steps, fresh := m.parameters, stepsOf(data), !m.HasLearned()
	var tracks []track
	switch {
	case len(steps)+len(m.recording) == 0:
		return errors.New("the data hold no step")
	case fresh && m.still:
		p, tracks, err = m.fitStill(vector.Spaced(steps, maxFitSteps))
	case fresh:
		p, tracks, err = m.fitVision()
	case p.vision != nil:
		tracks = steady(p.vision.Tracks(m.recording))
	}
	if err == nil && fresh {
		err = m.fitTransition(p, tracks)
	}
	if err == nil && p.vision == nil {
		tracks, err = p.encoder().encodeClips(slices.Concat(p.clips(steps), p.recordedClips(m.recording)))
	}
	if err != nil {
		return err
	}
	if len(tracks) == 0 {
		return errNothingMoves
	}
	m.trainingSet, m.recording = m.newTrainingSet(tracks), nil
	return nil
}

// fitTransition sets the linear map and starts the net, which completes the parameters.
func (m *Model) fitTransition(p *parameters, tracks []track) error {
	if len(tracks) == 0 {
		return errNothingMoves
	}
	p.transition = newTransition(p.order(), len(tracks[0].positions[0]), m.spec.Action.Size(), m.settings.Hidden)
	p.net.InitTorch(m.random)
	err := p.fitLinear(tracks)
	if err == nil {
		m.setParameters(p)
	}
	return err
}

// fitStill returns the parameters of e2c:fast without a transition, and the tracks of the steps.
func (m *Model) fitStill(steps []step) (*parameters, []track, error) {
	s, shape := &m.settings, m.spec.Observation.Shape
	p := &parameters{camera: newCamera(steps, shape[0])}
	g := grid{channels: shape[0] / len(p.ages), rows: shape[1], columns: shape[2], knots: s.Knots}
	if g.width() > maxKnots {
		return nil, nil, fmt.Errorf("%d channels of %d by %d knots are more than %d knots: lower knots", g.channels, g.knots, g.knots, maxKnots)
	}
	clips := p.clips(steps)
	p.attention = slices.Repeat([]float32{1}, len(p.background))
	var err error
	if m.attends {
		if err = learnAttention(p.attention, clips, g); err != nil {
			return nil, nil, err
		}
	}
	if p.embedding, err = learnEmbedding(clips, p.attention, g, s); err != nil {
		return nil, nil, err
	}
	tracks, err := p.encoder().encodeClips(clips)
	if err != nil {
		return nil, nil, err
	}
	var frames []nn.Sparse
	var positions exact.Matrix
	for _, t := range tracks {
		last := len(t.frames)
		frames, positions = append(frames, t.frames[last-2:]...), append(positions, t.positions[last-2:]...)
	}
	p.decoder = newDecoder(frames, positions, len(p.background), s.Landmarks)
	return p, tracks, nil
}

func (m *Model) setParameters(p *parameters) {
	m.parameters, m.trainingSet = p, trainingSet{}
	m.adam = nn.NewAdam(nn.AdamConfig{Beta1: 0.9, Beta2: 0.99, Epsilon: 1e-8, L2: m.settings.WeightDecay}, p.net)
}

// observer turns observations into latent states, with buffers of its own. Its methods report whether they saw the thing.
type observer interface {
	encode(state, obs []float32) (seen bool)
	// follow is encode for an observation that comes a step after the last, and should show the expected state.
	follow(state, obs, expected []float32) (seen bool)
}

func (p *parameters) newObserver() observer {
	if p.vision != nil {
		return p.newTracker()
	}
	return &stateEncoder{parameters: p, positions: exact.Zeros(p.order(), p.embedding.width()), joined: make([]float64, len(p.base))}
}

// stateEncoder is the observer of e2c:fast.
type stateEncoder struct {
	*parameters
	changed   nn.Sparse
	positions exact.Matrix
	joined    []float64
}

func (e *stateEncoder) follow(state, obs, _ []float32) bool { return e.encode(state, obs) }

// encode writes an observation's state, and reports whether each of its frames showed something.
func (e *stateEncoder) encode(state, obs []float32) (seen bool) {
	seen = true
	for i, position := range e.positions {
		e.changed = e.changes(e.changed, e.frame(obs, len(e.positions)-1-i))
		seen = e.encoder().locate(position, e.changed) > 0 && seen
	}
	joinState(e.joined, e.positions)
	for i, x := range e.joined {
		state[i] = float32(x)
	}
	return seen
}

// Encode returns an observation's position and then any velocity, or nil before the first Fit.
func (m *Model) Encode(obs []float32) []float32 {
	if !m.HasLearned() {
		return nil
	}
	state := make([]float32, len(m.base))
	m.newObserver().encode(state, obs)
	return state
}

// Predict writes the reconstruction of obs to futures[0], and to futures[k] the mean image after the first k actions.
func (m *Model) Predict(futures [][]float32, obs []float32, actions [][]float32) error {
	if !m.HasLearned() {
		return errUntrained
	}
	if len(futures) > len(actions)+1 {
		return fmt.Errorf("%d futures need %d actions, not %d", len(futures), len(futures)-1, len(actions))
	}
	state, d, width := m.Encode(obs), m.newDynamics(m.spec.Action), len(m.unit)
	for k, future := range futures {
		if k > 0 {
			d.Step(state, state, actions[k-1])
		}
		for age := range m.ages {
			position, ahead := slices.Clone(state[:width]), float64(max(k-age, 0))
			for i, velocity := range state[width:] {
				position[i] -= float32(float32(age) * velocity)
			}
			if m.order() == 1 {
				ahead = math.Sqrt(ahead) // errors of position grow as a random walk, while an error of velocity grows linearly
			}
			frame := m.frame(future, age)
			copy(frame, m.background)
			m.draw(frame, position, float64(m.medianError[0])*(blurAtOnce+float64(blurAhead*ahead)))
		}
	}
	return nil
}
