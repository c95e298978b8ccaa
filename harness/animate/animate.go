// Package animate turns an episode of any task into a GIF.
//
// It shows the task's own picture if it is a gym.Renderer, else its image observations,
// else each observed value over time. A long episode is thinned evenly, so that memory
// and the file's size stay bounded. The first and the last step are always shown.
package animate

import (
	"errors"
	"fmt"
	"image"
	"io"

	"github.com/ctlbench/ctlbench/gym"
)

// The most frames that an animation keeps, and the most pixels in all of them.
const (
	maxFrames = 640
	maxPixels = 64 << 20
)

// Animation collects the frames of one episode.
type Animation struct {
	// Caption stands beside the number of each step that is added from now on.
	Caption string

	spec gym.Spec
	// unrendered is set once the task has declined to draw itself.
	unrendered bool
	// kept holds the steps 0, stride, 2*stride and so on.
	kept   []moment
	latest moment
	stride int
	added  int
	// area is where a frame shows the picture.
	area image.Rectangle
}

// moment is one step: a picture, or the values to chart when all steps are known.
type moment struct {
	step      int
	caption   string
	picture   image.Image
	obs, goal []float32
}

// New returns an empty animation for a task.
func New(spec gym.Spec) *Animation { return &Animation{spec: spec, stride: 1} }

// Add appends the task's present state: call it after Reset and after every Step.
// A nil goal means the spec's. Both slices are borrowed.
func (a *Animation) Add(env gym.Env, obs, goal []float32) error {
	if size := a.spec.Observation.Size(); len(obs) != size {
		return fmt.Errorf("%s has observations of %d values, not %d", a.spec.ID, size, len(obs))
	}
	if goal == nil {
		goal = a.spec.Goal
	}
	now, err := a.capture(env, obs, goal)
	if err != nil {
		return fmt.Errorf("drawing step %d of %s: %w", a.added, a.spec.ID, err)
	}
	if a.added%a.stride == 0 {
		if now.picture != nil {
			now.picture = a.frame(now)
		}
		a.keep(now)
	}
	a.latest = now
	a.added++
	return nil
}

func (a *Animation) capture(env gym.Env, obs, goal []float32) (moment, error) {
	now := moment{step: a.added, caption: a.Caption}
	if renderer, can := gym.As[gym.Renderer](env); can && !a.unrendered {
		picture, err := renderer.Render(goal)
		if a.unrendered = a.added == 0 && errors.Is(err, errors.ErrUnsupported); !a.unrendered {
			if err == nil && (picture == nil || picture.Bounds().Empty()) {
				err = errors.New("the task's picture is empty")
			}
			now.picture = picture
			return now, err
		}
	}
	if a.spec.Observation.Kind == gym.ImageKind {
		now.picture = observed(a.spec.Observation.Shape, obs)
	} else {
		now.obs, now.goal = charted(obs), charted(goal)
	}
	return now, nil
}

// keep stores a moment, and drops every other one when there are too many.
func (a *Animation) keep(now moment) {
	a.kept = append(a.kept, now)
	pixels := chartWidth * chartHeight(len(now.obs))
	if now.picture != nil {
		pixels = now.picture.Bounds().Dx() * now.picture.Bounds().Dy()
	}
	if len(a.kept) < min(maxFrames, maxPixels/pixels) {
		return
	}
	half := (len(a.kept) + 1) / 2
	for i := range half {
		a.kept[i] = a.kept[2*i]
	}
	clear(a.kept[half:])
	a.kept, a.stride = a.kept[:half], 2*a.stride
}

// Write encodes the steps so far as a looping GIF.
func (a *Animation) Write(w io.Writer) error {
	if a.added == 0 {
		return errors.New("an animation needs at least one step")
	}
	moments := a.kept
	if moments[len(moments)-1].step != a.latest.step {
		moments = append(moments, a.latest)
	}
	// A thinned episode plays faster than a short one, or 5,000 steps would take minutes.
	// A very short one is slowed toward 3 seconds, or a trial of 20 steps would be a flicker.
	reel := reel{delay: max(min(3*a.stride, 6), min(300/len(moments), 15))}
	var curves *chart
	if a.latest.picture == nil {
		curves = newChart(a.spec.Observation.Names, moments)
	}
	for i, m := range moments {
		if curves != nil {
			m.picture = curves.drawUpTo(i)
		}
		reel.add(a.frame(m))
	}
	return reel.write(w)
}
