package sight

import (
	"cmp"
	"errors"
	"math"
	"slices"

	"github.com/ctlbench/ctlbench/agents/internal/vision"
	"github.com/ctlbench/ctlbench/exact"
	"github.com/ctlbench/ctlbench/gym"
	"github.com/ctlbench/ctlbench/internal/vector"
)

const (
	// tiny stands in for a size of zero.
	tiny = 1e-12
	// leastClips is the fewest steps, apart from the first of each episode, that a lens is fitted to.
	leastClips = 20
	// Evidence is the logarithm of the factor by which knowing the actions shrinks a law's squared errors. A lens with ample evidence
	// will do, and one with clearly times as much as another is better.
	ample, clearly = 2, 1.5
	// An assumption is refuted if it raises that logarithm by this much.
	refuted = 0.7
)

// With two knots a side, a position mixes the centroid of the ink and its slant. Only these hold in places where the thing has never been.
var (
	centroid = vision.Settings{Figure: vision.Signed, Features: 2, Knots: 2, Smoothness: 1e4}
	moments  = vision.Settings{Figure: vision.Signed, Features: 2, Knots: 2, Smoothness: 1e-4}
)

// ErrNoMotion says that a film shows too little to fit a lens.
var ErrNoMotion = errors.New("the steps show no motion to learn from")

// Fit returns the simplest lens that explains a film.
func Fit(spec gym.Spec, film *Film) (*Lens, error) {
	f := &fitting{spec: spec, film: film}
	for i := range film.Takes {
		if !film.Starts(i) {
			f.clips = append(f.clips, i)
		}
	}
	if len(f.clips) < leastClips {
		return nil, ErrNoMotion
	}
	// The encoder prefers what changes smoothly given the actions. Given the last attempt's positions too, it prefers what obeys a linear law.
	best := f.try(moments, nil)
	if best != nil {
		best = cmp.Or(f.try(moments, best), best)
	}
	if round := f.try(centroid, nil); best == nil || round != nil && round.circular {
		best = better(round, best)
	}
	if best == nil || best.evidence < ample {
		best = better(best, f.try(vision.Defaults(), nil))
	}
	if best == nil || best.evidence <= 0 {
		return nil, ErrNoMotion
	}
	return best.Lens, nil
}

// better returns the preferred attempt, unless the other has clearly more evidence. Either may be nil.
func better(preferred, other *attempt) *attempt {
	if preferred == nil || other != nil && other.evidence > clearly*preferred.evidence {
		return other
	}
	return preferred
}

type fitting struct {
	spec gym.Spec
	film *Film
	// clips lists the steps that follow another, and so show an acceleration.
	clips []int
}

// attempt is a lens with what it makes of the clips.
type attempt struct {
	*Lens
	*fitting
	// positions holds the encoder's for each clip: a step before it, at its start and at its end.
	positions [3]exact.Matrix
	// pushes holds each clip's previous action, and then its own.
	pushes   exact.Matrix
	evidence float64
}

// try returns nil if the film gives no lens with these settings.
func (f *fitting) try(s vision.Settings, last *attempt) *attempt {
	a := &attempt{Lens: &Lens{actions: f.spec.Action}, fitting: f}
	var sources []vision.Source
	for n, i := range f.clips {
		causes := slices.Concat(push(&a.actions, f.film.Takes[i-1].Action), push(&a.actions, f.film.Takes[i].Action))
		if a.pushes = append(a.pushes, causes); last != nil {
			causes = slices.Concat(causes, last.positions[0][n])
		}
		sources = append(sources, func() vision.Step {
			t := f.film.Step(i)
			return vision.Step{Obs: t.Obs, Action: vector.Converted[float32](causes), Next: t.Next}
		})
	}
	var err error
	if a.encoder, _, err = vision.FitSources(f.spec.Observation.Shape, sources, s); err != nil {
		return nil
	}
	width := a.encoder.Width()
	a.axes = exact.Identity(width+1, 1)[:width]
	t := a.NewTracker()
	var before, now []float64
	for i := range f.film.Takes {
		step := f.film.Step(i)
		if f.film.Starts(i) {
			before, now = nil, t.locate(step.Obs, nil)
		}
		next := t.locate(step.Next, now)
		if before != nil {
			for k, position := range [][]float64{before, now, next} {
				a.positions[k] = append(a.positions[k], position)
			}
		}
		before, now = now, next
	}
	var round *attempt
	if axes, found := circle(a.positions[1]); found {
		round = new(*a)
		round.Lens = &Lens{actions: a.actions, encoder: a.encoder, axes: axes, circular: true}
		round = round.aligned()
	}
	return better(round, a.aligned())
}

func (a *attempt) aligned() *attempt {
	if a.align() != nil {
		return nil
	}
	return a
}

// align chooses the axes, their bounds and the law.
func (a *attempt) align() error {
	width := len(a.axes)
	whole := exact.Identity(width, 1)
	l, misfit, err := a.fitLaw(whole, true, memories)
	if err != nil {
		return err
	}
	if a.circular {
		a.axes = upright(l.columns(1, width)[0]).Times(a.axes)
	} else {
		// A cart that has hardly moved cannot show that its place does not matter, so that is assumed unless the film refutes it.
		if sliding, worse, err := a.fitLaw(across(a.sideways()), true, memories); err == nil && worse < misfit+refuted {
			l = sliding
		}
		a.axes = normalModes(l.columns(1, width), l.bias())
	}
	// A filter would carry the linear law to places where it may not hold, so sharp pictures get none.
	for _, tried := range [][]float64{memories[:1], memories} {
		if a.law, misfit, err = a.fitLaw(whole, true, tried); err != nil {
			return err
		}
		_, idle, err := a.fitLaw(whole, false, tried)
		if err != nil {
			return err
		}
		if a.evidence = idle - misfit; a.evidence >= ample*float64(len(a.weights)) {
			break
		}
	}
	a.bounds = a.findBounds()
	// Saved weights hold these exactly.
	for _, row := range slices.Concat(a.axes, a.weights, exact.Matrix{a.bounds}) {
		rounded := vector.Converted[float32](row)
		if copy(row, vector.Converted[float64](rounded)); !vector.Finite(rounded) {
			return ErrNoMotion
		}
	}
	return nil
}

// findBounds tells the planner what to suspect first if episodes terminate: it takes a value that comes near its bounds as the likelier cause.
// So the mode that falls away from its rest is bounded a quarter beyond what was seen, and no other.
func (a *attempt) findBounds() []float64 {
	if a.circular {
		return []float64{1, 1}
	}
	bounds := slices.Repeat([]float64{float64(gym.Unbounded)}, len(a.axes))
	if len(bounds) > 1 && a.columns(1, 1)[0][0] > 0 && slices.ContainsFunc(a.film.Takes, func(t Take) bool { return t.End == gym.Terminated }) {
		bounds[0] = tiny
		for _, position := range a.positions[2] {
			bounds[0] = max(bounds[0], 1.25*math.Abs(a.place(position)[0]))
		}
	}
	return bounds
}
