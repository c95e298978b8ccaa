package slow

import (
	"slices"

	"github.com/ctlbench/ctlbench/agents"
	"github.com/ctlbench/ctlbench/agents/internal/background"
	"github.com/ctlbench/ctlbench/agents/internal/vision"
	"github.com/ctlbench/ctlbench/agents/nn"
	"github.com/ctlbench/ctlbench/internal/vector"
)

const (
	// backgroundFrames is the most frames whose median is the background.
	backgroundFrames = 127
	// A difference of up to noiseMargin times the median absolute deviation counts as sensor noise.
	noiseMargin = 6
)

// step is one transition. Its slices belong to the dataset.
type step struct{ obs, action, next []float32 }

func stepsOf(data []agents.Trajectory) (steps []step) {
	for _, t := range data {
		for i, action := range t.Actions {
			steps = append(steps, step{t.Obs[i], action, t.Obs[i+1]})
		}
	}
	return steps
}

// camera splits an observation into frames, and subtracts the background from them.
type camera struct {
	// ages holds for each frame of an observation how many steps ago it was taken.
	ages       []float32
	background []float32
	// noise is the largest difference from the background that counts as none.
	noise [1]float32
}

func newCamera(steps []step, channels int) camera {
	some := vector.Spaced(steps, backgroundFrames)
	c := camera{ages: findAges(some, channels)}
	c.background = make([]float32, len(some[0].obs)/len(c.ages))
	frames := make([][]float32, len(some))
	for i, s := range some {
		frames[i] = c.frame(s.obs, 0)
	}
	background.Median(c.background, frames, vector.UpperMedian)
	for i, frame := range frames {
		frames[i] = make([]float32, len(frame))
		for p, v := range frame {
			frames[i][p] = abs(v - c.background[p])
		}
	}
	deviations := make([]float32, len(c.background))
	background.Median(deviations, frames, vector.UpperMedian)
	c.noise[0] = noiseMargin * vector.UpperMedian(deviations)
	return c
}

// findAges tells a stack of frames from colour channels: a step moves each frame of a stack on by one place.
func findAges(steps []step, channels int) []float32 {
	for frames := channels; frames > 1; frames-- {
		if channels%frames != 0 {
			continue
		}
		size := len(steps[0].obs) / frames
		rest, oldestFirst, newestFirst := size*(frames-1), true, true
		for _, s := range steps {
			oldestFirst = oldestFirst && slices.Equal(s.obs[size:], s.next[:rest])
			newestFirst = newestFirst && slices.Equal(s.obs[:rest], s.next[size:])
		}
		if oldestFirst || newestFirst {
			ages := make([]float32, frames)
			for i := range ages {
				ages[i] = float32(i)
			}
			if oldestFirst {
				slices.Reverse(ages)
			}
			return ages
		}
	}
	return []float32{0}
}

// order is the number of frames that make a state: one for a position, and a second for a velocity.
func (c *camera) order() int { return min(len(c.ages), 2) }

// frame returns the part of an observation that was taken some steps ago.
func (c *camera) frame(obs []float32, age int) []float32 {
	return obs[slices.Index(c.ages, float32(age))*len(c.background):][:len(c.background)]
}

// changes returns a frame's difference from the background, in the memory of reuse.
func (c *camera) changes(reuse nn.Sparse, frame []float32) nn.Sparse {
	index, value := reuse.Index[:0], reuse.Value[:0]
	for p, still := range c.background {
		if d := frame[p] - still; d != 0 && abs(d) > c.noise[0] {
			index, value = append(index, int32(p)), append(value, d)
		}
	}
	return nn.Sparse{Index: index, Value: value}
}

// clip is a step as order+1 frames in a row, oldest first, and the action that led to the last.
type clip struct {
	frames []nn.Sparse
	action []float32
}

func (c *camera) clips(steps []step) []clip {
	clips := make([]clip, len(steps))
	for i, s := range steps {
		clips[i].action = s.action
		for age := c.order() - 1; age >= 0; age-- {
			clips[i].frames = append(clips[i].frames, c.changes(nn.Sparse{}, c.frame(s.obs, age)))
		}
		clips[i].frames = append(clips[i].frames, c.changes(nn.Sparse{}, c.frame(s.next, 0)))
	}
	return clips
}

func (c *camera) recordedClips(recording vision.Recording) (clips []clip) {
	for _, source := range recording {
		s := source()
		clips = append(clips, c.clips([]step{{s.Obs, s.Action, s.Next}})...)
	}
	return clips
}

func abs(x float32) float32 { return max(x, -x) }
