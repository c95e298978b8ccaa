package wrap

import (
	"cmp"
	"errors"
	"fmt"
	"image"
	"io"
	"math"
	"slices"
	"sync"

	"github.com/ctlbench/ctlbench/gym"
	"github.com/ctlbench/ctlbench/internal/sketch"
	"github.com/ctlbench/ctlbench/settings"
)

const pixelsPrefix = "pixels:"

type pixelSettings struct {
	FrameSize int `doc:"side of a square with as many pixels as a frame, which has the shape of the task's picture" min:"8" max:"512"`
}

func init() { gym.RegisterView(pixelsPrefix, pixels) }

// pixels returns a task that shows the last two pictures that another task has drawn of itself.
func pixels(task gym.Factory) gym.Factory {
	// A task's own obs_noise would go unseen. Without the key, the view gets the wrapper that puts noise on its pixels.
	isNoise := func(field settings.Field) bool { return field.Key == "obs_noise" }
	own := settings.Of(pixelSettings{FrameSize: 64})
	var sizes sync.Map // of the task's picture, by settings
	view := task
	view.Name, view.Doc = pixelsPrefix+task.Name, task.Doc+", shown as two grey frames"
	view.Defaults = slices.Concat(slices.DeleteFunc(slices.Clone(task.Defaults), func(f settings.Field) bool { return isNoise(f) || f.Key == own[0].Key }), own)
	view.New = func(list settings.List) (gym.Env, error) {
		inner, given := slices.Clone(task.Defaults), list.Values()
		for i, field := range inner {
			if value, has := given[field.Key]; has && field.Key != own[0].Key {
				inner[i].Value = value
			}
		}
		size, _ := sizes.LoadOrStore(fmt.Sprint(inner.Values()), sync.OnceValues(func() (image.Point, error) { return pictureSize(task, inner) }))
		full, err := size.(func() (image.Point, error))()
		if err != nil {
			return nil, err
		}
		env, err := task.New(inner)
		if err != nil {
			return nil, err
		}
		return filmed(env, cmp.Or(env.Spec().ID, task.Name), full, settings.Into[pixelSettings](list).FrameSize), nil
	}
	return view
}

// pictureSize asks an instance of its own, since a task may be unable to draw before its first Reset.
func pictureSize(task gym.Factory, list settings.List) (size image.Point, err error) {
	env, err := task.New(list)
	if err != nil {
		return size, err
	}
	if closer, is := gym.As[io.Closer](env); is {
		defer closer.Close()
	}
	renderer, draws := gym.As[gym.Renderer](env)
	if !draws {
		return size, fmt.Errorf("%s cannot draw itself (it is not a gym.Renderer)", task.Name)
	}
	spec := env.Spec()
	if err := spec.Observation.Validate(); err != nil {
		return size, err
	}
	env.Seed(0)
	if err := env.Reset(make([]float32, spec.Observation.Size())); err != nil {
		return size, err
	}
	picture, err := render(renderer, nil)
	if err != nil {
		return size, err
	}
	return picture.Bounds().Size(), nil
}

func render(task gym.Renderer, goal []float32) (image.Image, error) {
	picture, err := task.Render(goal)
	if err == nil && (picture == nil || picture.Bounds().Empty()) {
		err = errors.New("the picture is empty")
	}
	if err != nil {
		return nil, fmt.Errorf("drawing the task: %w", err)
	}
	return picture, nil
}

// sketcher is a built-in task that can draw its shapes straight onto a small frame, which is far faster than shrinking its picture.
type sketcher interface{ Sketch(*sketch.Sheet) }

// goalSketcher is one that can also draw itself as it would stand in a goal.
type goalSketcher interface {
	SketchGoal(sheet *sketch.Sheet, goal []float32)
}

type camera struct {
	task        gym.Renderer
	frame, goal *sketch.Grey
	// err is the latest failure to draw. That of a goal is kept for the next observation.
	err error
}

func filmed(env gym.Env, id string, full image.Point, side int) gym.Env {
	stretch := math.Sqrt(float64(full.X) / float64(full.Y))
	rows, columns := max(int(math.Round(float64(side)/stretch)), 1), max(int(math.Round(float64(side)*stretch)), 1)
	c := &camera{frame: sketch.NewGrey(rows, columns, full), goal: sketch.NewGrey(rows, columns, full)}
	c.task, _ = gym.As[gym.Renderer](env)
	spec := env.Spec()
	spec.ID, spec.Goal = pixelsPrefix+id, nil
	return observe(env, spec, Observation{Space: gym.Image(2, rows, columns), Observe: c.observe, Goal: c.drawGoal, failure: &c.err})
}

// observe writes the older frame and then the newer. An episode starts with one frame twice.
func (c *camera) observe(obs, _ []float32, first bool) {
	size := copy(obs, c.frame.Pixels)
	if task, is := c.task.(sketcher); is {
		task.Sketch(c.frame.Blank())
	} else {
		c.shrink(c.frame, nil)
	}
	if copy(obs[size:], c.frame.Pixels); first {
		copy(obs, c.frame.Pixels)
	}
}

// drawGoal shows the task at rest in its goal. A task that cannot draw that gives its usual picture, with the goal marked in it.
func (c *camera) drawGoal(goal, inner []float32) {
	if task, is := c.task.(goalSketcher); is {
		task.SketchGoal(c.goal.Blank(), inner)
	} else {
		c.shrink(c.goal, inner)
	}
	copy(goal[copy(goal, c.goal.Pixels):], c.goal.Pixels)
}

func (c *camera) shrink(frame *sketch.Grey, goal []float32) {
	if picture, err := render(c.task, goal); err != nil {
		c.err = err
	} else {
		frame.Shrink(picture)
	}
}
