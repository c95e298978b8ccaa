package wrap

import (
	"fmt"
	"math"

	"github.com/ctlbench/ctlbench/exact"
	"github.com/ctlbench/ctlbench/gym"
)

type disturbanceSettings struct {
	Disturbance string `doc:"what changes in an image task's pictures, whatever the agent does" choices:"none,object,light,shake,texture,all"`
}

const (
	disturbanceStream = 1
	colourChannels    = 3
	// leastArea keeps the object larger than a 2x2 agent, which one picture could otherwise not tell it from.
	leastArea = 7
)

// This file's name sorts before noise.go, so sensor noise is added to the disturbed picture.
func init() {
	gym.RegisterWrapper(gym.Wrapper[disturbanceSettings]{Defaults: disturbanceSettings{"none"},
		Wrap: func(env gym.Env, s disturbanceSettings) (gym.Env, error) { return disturb(env, s.Disturbance) }})
}

// disturb shows a task through a disturbance that has a random stream of its own, and is drawn anew for each episode and for its goal.
func disturb(env gym.Env, kind string) (gym.Env, error) {
	if kind == "none" {
		return env, nil
	}
	spec := env.Spec()
	if spec.Observation.Kind != gym.ImageKind {
		return nil, fmt.Errorf("a disturbance needs images, and %s shows none: try pixels:%[1]s", spec.ID)
	}
	random := exact.NewRand(0)
	episode, goals := newFilm(env, kind), newFilm(env, kind)
	var goalSeed uint64
	return Observations(env, Observation{
		Space: spec.Observation, Random: random, Stream: disturbanceStream,
		Observe: func(obs, inner []float32, first bool) {
			if first {
				goalSeed = random.Uint64()
				episode.start(inner, random)
			} else {
				episode.advance(random)
			}
			episode.draw(obs, inner)
		},
		// Asking for the goal must not change the episode, so its draws come from a seed that the episode's start set aside.
		Goal: func(goal, inner []float32) {
			goals.start(inner, exact.NewRand(goalSeed))
			goals.draw(goal, inner)
		},
	}), nil
}

// film is the course of a disturbance over one episode.
type film struct {
	object, light, shake, texture bool
	rows, columns                 int
	// ground is the task's map, if that has the size of its pictures.
	ground []float32
	// moments has one entry for each frame of an observation, the oldest first. The channels of a colour picture share one.
	moments []moment
	look    look
	pattern pattern
}

// look is what the disturbance takes from the task's first picture, so that it resembles what the task draws.
type look struct {
	background, foreground float32
	// area is the number of pixels that are neither background nor part of the map.
	area float64
}

// moment is the disturbance in one frame.
type moment struct {
	object      object
	light       light
	down, right int        // the camera's shake
	scroll      [2]float64 // of the texture
}

func newFilm(env gym.Env, kind string) *film {
	shape, has := env.Spec().Observation.Shape, func(part string) bool { return kind == part || kind == "all" }
	f := &film{object: has("object"), light: has("light"), shake: has("shake"), texture: has("texture"),
		rows: shape[1], columns: shape[2], moments: make([]moment, shape[0])}
	if shape[0] == colourChannels {
		f.moments = f.moments[:1]
	}
	if task, is := gym.As[gym.Mapped](env); is {
		if m := task.Map(); m.Rows == f.rows && m.Columns == f.columns {
			f.ground = m.Ground
		}
	}
	return f
}

func (f *film) start(inner []float32, random *exact.Rand) {
	f.look = f.measure(inner[:f.rows*f.columns])
	f.moments[len(f.moments)-1] = moment{object: newObject(f.look, f.rows, f.columns, random), light: newLight(random)}
	if f.texture {
		f.pattern.start(random)
	}
	for range f.moments {
		f.advance(random)
	}
}

// measure takes the commonest shade for the background, and the shade farthest from it for the foreground.
func (f *film) measure(frame []float32) (l look) {
	const shades = 255
	if f.ground == nil {
		var counts [shades + 1]int
		commonest := uint8(0)
		for _, v := range frame {
			shade := uint8(min(max(v, 0), 1) * shades)
			if counts[shade]++; counts[shade] > counts[commonest] {
				commonest, l.background = shade, v
			}
		}
	}
	var contrast, sum float64
	l.foreground = 1 - float32(math.Round(float64(l.background)))
	for i, v := range frame {
		distance := math.Abs(float64(v - l.background))
		if distance > contrast {
			contrast, l.foreground = distance, v
		}
		if f.ground == nil || f.ground[i] == 0 {
			sum += distance
		}
	}
	if contrast > 0 {
		l.area = sum / contrast
	}
	return l
}

// advance adds a frame and drops the oldest, so a frame looks the same in every observation that holds it.
func (f *film) advance(random *exact.Rand) {
	now := f.moments[len(f.moments)-1]
	now.object.move(f.rows, f.columns, random)
	now.light.advance()
	now.scroll = f.pattern.scrolled(now.scroll)
	if f.shake {
		now.down, now.right = random.IntN(2*maxShake+1)-maxShake, random.IntN(2*maxShake+1)-maxShake
	}
	f.moments[copy(f.moments, f.moments[1:])] = now
}

func (f *film) draw(obs, inner []float32) {
	size := f.rows * f.columns
	for channel := range len(obs) / size {
		now := &f.moments[channel%len(f.moments)]
		picture := frame{obs[channel*size:][:size], f.rows, f.columns, now.down, now.right}
		picture.shift(inner[channel*size:][:size], f.look.background)
		if f.texture {
			f.pattern.draw(picture, now.scroll, f.look.foreground)
		}
		if f.object {
			now.object.draw(picture)
		}
		if f.light {
			now.light.draw(picture)
		}
	}
}
