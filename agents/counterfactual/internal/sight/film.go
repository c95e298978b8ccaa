package sight

import (
	"errors"
	"slices"

	"github.com/ctlbench/ctlbench/agents"
	"github.com/ctlbench/ctlbench/gym"
	"github.com/ctlbench/ctlbench/internal/vector"
)

// Film keeps episodes of images exactly: rounding the shades would hide the small movements from which a velocity is read.
// Its fields are exported for snapshots.
type Film struct {
	// First is the first observation. Every other is kept as the pixels in which it differs from that one.
	First []float32
	Takes []Take
}

// Take is one step. Obs is empty unless it starts an episode.
type Take struct {
	Obs, Next Patch
	Action    []float32
	Reward    float64
	End       gym.End
}

// Patch holds some pixels of an image.
type Patch struct {
	Index []int32
	Value []float32
}

// Add copies a step that follows the last.
func (f *Film) Add(t agents.Transition) {
	if len(f.Takes) == 0 {
		f.First = slices.Clone(t.Obs)
	}
	take := Take{Next: f.patch(t.Next), Action: slices.Clone(t.Action), Reward: t.Reward, End: t.End}
	if f.Starts(len(f.Takes)) {
		take.Obs = f.patch(t.Obs)
	}
	f.Takes = append(f.Takes, take)
}

// Starts reports whether step i, which may be the one to come, is the first of its episode.
func (f *Film) Starts(i int) bool { return i == 0 || f.Takes[i-1].End != gym.Running }

// Step returns step i.
func (f *Film) Step(i int) agents.Transition {
	t := f.Takes[i]
	if !f.Starts(i) {
		t.Obs = f.Takes[i-1].Next
	}
	return agents.Transition{Obs: f.image(t.Obs), Action: t.Action, Next: f.image(t.Next), Reward: t.Reward, End: t.End}
}

// Pixels returns the number of pixels that the steps hold.
func (f *Film) Pixels() (n int) {
	for i := range f.Takes {
		n += len(f.Takes[i].Obs.Index) + len(f.Takes[i].Next.Index)
	}
	return n
}

func (f *Film) patch(image []float32) (p Patch) {
	for i, v := range image {
		if v != f.First[i] {
			p.Index, p.Value = append(p.Index, int32(i)), append(p.Value, v)
		}
	}
	return p
}

func (f *Film) image(p Patch) []float32 {
	image := slices.Clone(f.First)
	for k, i := range p.Index {
		image[i] = p.Value[k]
	}
	return image
}

// Check refuses a restored film that is not of the task.
func (f *Film) Check(spec gym.Spec) error {
	fits := func(p Patch) bool {
		return len(p.Index) == len(p.Value) && vector.Finite(p.Value) && !slices.ContainsFunc(p.Index, func(i int32) bool { return i < 0 || int(i) >= len(f.First) })
	}
	for _, t := range f.Takes {
		if len(f.First) != spec.Observation.Size() || !fits(t.Obs) || !fits(t.Next) || !spec.Action.Contains(t.Action) {
			return errors.New("the kept steps are not those of this task")
		}
	}
	return nil
}
