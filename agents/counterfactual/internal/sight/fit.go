package sight

import (
	"errors"
	"slices"

	"github.com/ctlbench/ctlbench/agents/internal/vision"
	"github.com/ctlbench/ctlbench/exact"
	"github.com/ctlbench/ctlbench/gym"
	"github.com/ctlbench/ctlbench/internal/ridge"
	"github.com/ctlbench/ctlbench/internal/vector"
)

const (
	// tiny stands in for a size of zero.
	tiny = 1e-12
	// leastClips is the fewest steps, apart from the first of each episode, that a lens is fitted to.
	leastClips = 20
	// A lens will do if a linear model explains all but this share of each acceleration's variance.
	tolerable = 0.1
)

// With two knots a side, a position mixes the centroid of the ink and its slant. Only these hold in places where the thing has never been.
var (
	centroid = vision.Settings{Figure: vision.Signed, Features: 2, Knots: 2, Smoothness: 1e4}
	moments  = vision.Settings{Figure: vision.Signed, Features: 3, Knots: 2, Smoothness: 1e-4}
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
	best, err := f.try(centroid, nil)
	if err == nil && best.circular {
		return best.Lens, nil
	}
	// The encoder prefers what changes smoothly given the actions. Given the last attempt's places too, it prefers what obeys a linear law.
	var last *attempt
	for range 3 {
		if last, err = f.try(moments, last); err != nil {
			break
		}
		best = last
	}
	if best == nil || best.unexplained > tolerable {
		if fine, err := f.try(vision.Defaults(), nil); err == nil && (best == nil || fine.unexplained < best.unexplained) {
			best = fine
		}
	}
	if best == nil {
		return nil, ErrNoMotion
	}
	return best.Lens, nil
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
	// positions holds the encoder's for each clip: a step before it, at its start and at its end.
	positions [3]exact.Matrix
	// pushes holds each clip's previous action, and then its own.
	pushes      exact.Matrix
	unexplained float64
}

func (f *fitting) try(s vision.Settings, last *attempt) (a *attempt, err error) {
	a = &attempt{Lens: &Lens{actions: f.spec.Action}}
	var sources []vision.Source
	for n, i := range f.clips {
		// A force may show in the position only a step later.
		causes := slices.Concat(push(&a.actions, f.film.Takes[i-1].Action), push(&a.actions, f.film.Takes[i].Action))
		if a.pushes = append(a.pushes, causes); last != nil {
			causes = slices.Concat(causes, last.positions[0][n])
		}
		sources = append(sources, func() vision.Step {
			t := f.film.Step(i)
			return vision.Step{Obs: t.Obs, Action: vector.Converted[float32](causes), Next: t.Next}
		})
	}
	if a.encoder, _, err = vision.FitSources(f.spec.Observation.Shape, sources, s); err != nil {
		return nil, err
	}
	width := a.encoder.Width()
	a.axes = exact.Identity(width+1, 1)[:width]
	t := a.NewTracker()
	for i := range f.film.Takes {
		step := f.film.Step(i)
		now := t.locate(step.Obs)
		if !f.film.Starts(i) {
			for k, position := range [][]float64{t.before, now, t.locate(step.Next)} {
				a.positions[k] = append(a.positions[k], position)
			}
		}
		t.before = now
	}
	return a, a.align()
}

// align chooses the axes, and measures the lag.
func (a *attempt) align() error {
	if axes, found := circle(a.positions[1]); found {
		a.axes, a.circular = axes, true
	}
	law, err := a.regress()
	if err != nil {
		return err
	}
	if a.circular {
		a.axes = upright(law.stiffness[0]).Times(a.axes)
	} else {
		a.axes = normalModes(law.stiffness, law.bias)
	}
	if law, err = a.regress(); err != nil {
		return err
	}
	a.lag, a.unexplained = law.lag, law.unexplained
	// Saved weights hold these exactly.
	for _, row := range slices.Concat(a.axes, a.lag) {
		rounded := vector.Converted[float32](row)
		if copy(row, vector.Converted[float64](rounded)); !vector.Finite(rounded) {
			return ErrNoMotion
		}
	}
	return nil
}

// law is a linear model of each acceleration: bias + stiffness * place + lag * previous action, and terms for the velocity and the action.
type law struct {
	stiffness, lag exact.Matrix
	bias           []float64
	// unexplained is the largest share of an acceleration's variance that is left.
	unexplained float64
}

func (a *attempt) regress() (l law, err error) {
	var x, y exact.Matrix
	for n, pushes := range a.pushes {
		before, now, next := a.place(a.positions[0][n]), a.place(a.positions[1][n]), a.place(a.positions[2][n])
		velocity, acceleration := a.move(before, now), a.move(now, next)
		vector.AddScaled(acceleration, -1, velocity)
		x, y = append(x, slices.Concat([]float64{1}, now, pushes, velocity)), append(y, acceleration)
	}
	weights, err := ridge.Averaged(x, y).Penalised(1e-8, tiny).Solve()
	if err != nil {
		return l, err
	}
	residuals, width := y.Plus(-1, x.Times(weights)).T(), len(a.axes)
	for k, accelerations := range y.T() {
		row := weights.T()[k]
		l.bias, l.stiffness, l.lag = append(l.bias, row[0]), append(l.stiffness, row[1:][:width]), append(l.lag, row[1+width:][:len(a.pushes[0])/2])
		l.unexplained = max(l.unexplained, (vector.Dot(residuals[k], residuals[k])+tiny)/(vector.Dot(accelerations, accelerations)+tiny))
	}
	return l, nil
}
