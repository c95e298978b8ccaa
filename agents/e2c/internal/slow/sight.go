package slow

import (
	"math"

	"github.com/ctlbench/ctlbench/agents"
	"github.com/ctlbench/ctlbench/agents/internal/vision"
	"github.com/ctlbench/ctlbench/agents/nn"
	"github.com/ctlbench/ctlbench/exact"
	"github.com/ctlbench/ctlbench/internal/vector"
)

const (
	// A step of more than longestStep typical ones on each axis has mistaken something else for the thing.
	longestStep = 3
	// decoderFrames is the most frames that the decoder learns from.
	decoderFrames = 6000
	// Lying off the predicted position adds at most jumpCost to the cost of a sighting.
	jumpCost = 12
	// leastDoubt is the least deviation of a predicted position, in typical steps.
	leastDoubt = 0.5
	// These shares of a prediction's error correct a state with a velocity, which two frames alone give too roughly.
	positionGain, velocityGain = 0.6, 0.2
)

// Collect keeps a trajectory for Fit, with 8 bits a pixel.
func (m *Model) Collect(t agents.Trajectory) { m.recording.Add(t) }

// fitVision returns the parameters around a new vision.Encoder, without a transition, and the tracks of the recording.
func (m *Model) fitVision() (*parameters, []track, error) {
	s := &m.settings
	encoder, seen, err := vision.FitSources(m.spec.Observation.Shape, m.recording, vision.Settings{Features: s.Features, Knots: s.Knots, Smoothness: s.Smoothness})
	if err != nil {
		return nil, nil, err
	}
	var pictures []nn.Sparse
	var positions exact.Matrix
	for _, t := range vector.Spaced(seen, decoderFrames) {
		pictures, positions = append(pictures, t.Picture()), append(positions, t.Positions[len(t.Positions)-1])
	}
	p := around(encoder)
	p.decoder = newDecoder(pictures, positions, len(p.background), s.Landmarks)
	return p, steady(seen), nil
}

func around(e *vision.Encoder) *parameters {
	return &parameters{ages: e.Ages(), background: e.Background(), vision: e}
}

// steady returns the tracks that do not leap.
func steady(seen []vision.Track) (tracks []track) {
	for _, t := range seen {
		longest := 0.0
		for i, position := range t.Positions[1:] {
			longest = max(longest, vector.SquaredDistance(position, t.Positions[i]))
		}
		if longest <= longestStep*longestStep*float64(len(t.Positions[0])) {
			tracks = append(tracks, track{action: t.Action, positions: t.Positions})
		}
	}
	return tracks
}

// tracker follows the thing through an episode. Where a frame shows several that resemble it, the predicted position decides.
type tracker struct {
	*vision.Reader
	// doubt is the deviation of a prediction from one step before, and blind the number of frames since the thing was seen.
	doubt, blind float64
}

func (p *parameters) newTracker() *tracker {
	return &tracker{Reader: p.vision.NewReader(), doubt: max(float64(p.medianError[0]), leastDoubt)}
}

// nearest returns the position of the likeliest sighting, and its cost. Without one it returns nil.
func (t *tracker) nearest(sightings []vision.Sighting, expected []float64, doubt float64) (position []float64, cost float64) {
	cost = math.Inf(1)
	for _, s := range sightings {
		if c := s.Cost + min(vector.SquaredDistance(s.Position, expected)/float64(doubt*doubt), jumpCost); c < cost {
			position, cost = s.Position, c
		}
	}
	return position, cost
}

// encode takes the pair of sightings that fit each other best.
func (t *tracker) encode(state, obs []float32) (seen bool) {
	newest := t.Locate(t.Frame(obs, 0))
	if clear(state); len(newest) == 0 {
		return false
	}
	now, before, least := newest[0].Position, newest[0].Position, math.Inf(1)
	if t.Order() > 1 {
		for _, s := range t.Locate(t.Frame(obs, 1)) {
			if position, cost := t.nearest(newest, s.Position, 1); s.Cost+cost < least {
				now, before, least = position, s.Position, s.Cost+cost
			}
		}
	}
	joined := make([]float64, len(state))
	joinState(joined, exact.Matrix{before, now}[2-t.Order():])
	copy(state, vector.Converted[float32](joined))
	return true
}

// follow is an alpha-beta filter. A state without a velocity is taken as it is seen.
// No sighting is too costly to take: the thing has a high cost whenever something touches it, and predictions drift within a few steps.
func (t *tracker) follow(state, obs, expected []float32) (seen bool) {
	width := t.Width()
	predicted := vector.Converted[float64](expected[:width])
	position, _ := t.nearest(t.Locate(t.Frame(obs, 0)), predicted, t.doubt*(1+t.blind))
	if position == nil {
		t.blind++
		return false
	}
	for i, x := range position {
		if state[i] = float32(x); len(state) > width {
			surprise := x - predicted[i]
			state[i] = expected[i] + float32(positionGain*surprise)
			state[width+i] = expected[width+i] + float32(velocityGain*surprise/(1+t.blind))
		}
	}
	t.blind = 0
	return true
}
