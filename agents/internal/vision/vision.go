// Package vision finds in pictures the thing that actions move, and measures its position in a few numbers.
// It learns from images and actions alone, in closed form. docs/methods/e2c.md gives the method and what it assumes.
package vision

import (
	"errors"
	"slices"

	"github.com/ctlbench/ctlbench/agents/nn"
	"github.com/ctlbench/ctlbench/exact"
	"github.com/ctlbench/ctlbench/internal/vector"
)

const (
	// maxSteps is the most steps that an encoder learns from.
	maxSteps = 20_000
	// MaxFeatures is the most numbers that a position can have.
	MaxFeatures = 64
)

// Step is one transition between images.
type Step struct{ Obs, Action, Next []float32 }

// Source gives a step when it is needed, so that the steps need not all be in memory as images.
type Source func() Step

// Figure says which pixels of a frame a position is measured on.
type Figure int

const (
	// Search leaves that to the evidence: it may be one object among others, or either of the following.
	Search Figure = iota
	// Whole is all that differs from the median frame, weighted by the size of the difference.
	Whole
	// Signed is the difference from the median frame, which makes a position linear in the picture.
	Signed
)

// Settings shape the position.
type Settings struct {
	Figure Figure
	// Features is the most numbers in a position.
	Features int
	// Knots is the side of the grid on which they are learned, at least 2, and Smoothness the cost of their curvature.
	Knots      int
	Smoothness float64
}

// Defaults returns the settings that e2c uses on every task.
func Defaults() Settings { return Settings{Features: 6, Knots: 17, Smoothness: 1} }

// Encoder turns a frame into a position. It never changes, so goroutines may share it; each needs a Reader of its own.
type Encoder struct {
	size
	// ages holds for each frame of an observation how many steps ago it was taken.
	ages []float32
	still
	// finder is nil if the figure is all that differs from the background.
	finder    *finder
	embedding *embedding
}

// Track is a step whose every frame shows the thing.
type Track struct {
	Action []float32
	// Positions has a row for each of Order()+1 frames in a row, oldest first.
	Positions exact.Matrix
	// Picture returns what the thing adds to the Background in the last of those frames.
	Picture func() nn.Sparse
}

// Fit learns an encoder for observations of a shape, which is channels, rows and columns. It also returns the tracks of the steps that it learned from.
func Fit(shape []int, steps []Step, s Settings) (*Encoder, []Track, error) {
	sources := make([]Source, len(steps))
	for i := range steps {
		sources[i] = func() Step { return steps[i] }
	}
	return FitSources(shape, sources, s)
}

// FitSources is Fit for the steps of a Recording.
func FitSources(shape []int, steps []Source, s Settings) (*Encoder, []Track, error) {
	if len(steps) == 0 {
		return nil, nil, errors.New("the data hold no step")
	}
	steps = vector.Spaced(steps, maxSteps)
	e := &Encoder{size: size{shape[1], shape[2]}, ages: findAges(vector.Spaced(steps, backgroundFrames), shape[0])}
	if err := e.search(steps, s); err != nil {
		return nil, nil, err
	}
	t, err := e.tryBases(e.clipsOf(steps, (&Reader{Encoder: e}).likeliest), s)
	if err != nil {
		return nil, nil, err
	}
	e.embedding = t.embedding
	return e, e.tracks(t.clips, t.positions), nil
}

// Tracks measures further steps, or the same ones again after Load. It leaves out those with a frame that hides the thing.
func (e *Encoder) Tracks(steps []Source) []Track {
	r := e.NewReader()
	clips := e.clipsOf(vector.Spaced(steps, maxSteps), r.likeliest)
	positions := make([]exact.Matrix, len(clips))
	for i, c := range clips {
		for _, figure := range c.figures {
			positions[i] = append(positions[i], r.embedding.measure(r.shares, figure, &r.workspace))
		}
	}
	return e.tracks(clips, positions)
}

func (e *Encoder) tracks(clips []clip, positions []exact.Matrix) []Track {
	tracks := make([]Track, len(clips))
	for i, c := range clips {
		tracks[i] = Track{c.action, positions[i], func() nn.Sparse { return e.picture(c) }}
	}
	return tracks
}

func (e *Encoder) picture(c clip) (picture nn.Sparse) {
	f := e.finder
	if f == nil {
		picture, _ = e.difference(e.Frame(c.source().Next, 0))
		return picture
	}
	for _, p := range c.figures[len(c.figures)-1].Index {
		p += int32(f.channel * e.area())
		shade := min(max(e.background[p]+f.unit()/f.scale, 0), 1)
		picture.Index, picture.Value = append(picture.Index, p), append(picture.Value, shade-e.background[p])
	}
	return picture
}

// Background returns the median frame. The slice is borrowed.
func (e *Encoder) Background() []float32 { return e.background }

// Width returns the length of a position. Over the data each of its numbers has the mean 0, and a typical step changes it by 1.
func (e *Encoder) Width() int { return e.embedding.width() }

// Ages returns for each frame of an observation how many steps ago it was taken. The slice is borrowed.
func (e *Encoder) Ages() []float32 { return e.ages }

// Order returns the number of frames that make a state: one for a position, and a second for a velocity.
func (e *Encoder) Order() int { return min(len(e.ages), 2) }

// Frame returns the part of an observation that was taken some steps ago.
func (e *Encoder) Frame(obs []float32, age int) []float32 {
	size := len(obs) / len(e.ages)
	return obs[slices.Index(e.ages, float32(age))*size:][:size]
}

// Reader runs an encoder, with buffers of its own.
type Reader struct {
	*Encoder
	workspace workspace
	shares    []float64
}

// NewReader returns a reader for one goroutine.
func (e *Encoder) NewReader() *Reader {
	return &Reader{Encoder: e, shares: make([]float64, e.embedding.inputs())}
}

// Sighting is a position at which a frame may show the thing.
type Sighting struct {
	Position []float64
	// Cost is twice the negative logarithm of a likelihood: about 3 for the thing itself, and more for what only resembles it.
	Cost float64
}

type candidate struct {
	nn.Sparse
	cost float32
}

func (r *Reader) figures(frame []float32) (figures []candidate) {
	if r.finder == nil {
		if figure, seen := r.figure(frame); seen {
			figures = append(figures, candidate{Sparse: figure})
		}
		return figures
	}
	for _, m := range r.finder.find(&r.workspace, frame) {
		figures = append(figures, candidate{m.layers[0].figure(r.size), m.cost})
	}
	return figures
}

func (r *Reader) likeliest(frame []float32) (figure nn.Sparse, seen bool) {
	if figures := r.figures(frame); len(figures) > 0 {
		return figures[0].Sparse, true
	}
	return figure, false
}

// Locate returns the sightings in a frame, the likeliest first. There are none if the thing is hidden.
func (r *Reader) Locate(frame []float32) (sightings []Sighting) {
	for _, figure := range r.figures(frame) {
		sightings = append(sightings, Sighting{r.embedding.measure(r.shares, figure.Sparse, &r.workspace), float64(figure.cost)})
	}
	return sightings
}

// State writes an observation's latest position and then, if Order is 2, its change since the frame before. A frame that hides the
// thing counts as showing the position 0, and seen is then false.
func (r *Reader) State(state, obs []float32) (seen bool) {
	clear(state)
	seen = true
	for age := range r.Order() {
		switch sightings := r.Locate(r.Frame(obs, age)); {
		case len(sightings) == 0:
			seen = false
		case age == 0:
			for part := range r.Order() {
				vector.AddScaled(state[part*r.Width():], 1, sightings[0].Position)
			}
		default:
			vector.AddScaled(state[r.Width():], -1, sightings[0].Position)
		}
	}
	return seen
}
