package vision

import (
	"math/bits"
	"slices"

	"github.com/ctlbench/ctlbench/agents"
)

// shades is the highest value of a recorded pixel.
const shades = 255

// Recording keeps steps in little memory, with 8 bits for each pixel that differs from the one before it.
type Recording []Source

// Add copies a trajectory, whose pixels lie from 0 to 1.
func (r *Recording) Add(t agents.Trajectory) {
	next := pack(t.Obs[0])
	for i := range t.Actions {
		obs, action := next, slices.Clone(t.Actions[i])
		after := pack(t.Obs[i+1])
		*r, next = append(*r, func() Step { return Step{obs.image(), action, after.image()} }), after
	}
}

// packed is an image as a bit for each pixel, which is set where the shade changes, and the shades at those pixels.
type packed struct {
	pixels  int
	changes []uint64
	shades  []uint8
}

func pack(image []float32) packed {
	p, last := packed{pixels: len(image), changes: make([]uint64, (len(image)+63)/64)}, float32(0)
	for i, v := range image {
		if v != last {
			p.changes[i/64] |= 1 << (i % 64)
			p.shades, last = append(p.shades, uint8(float32(v*shades)+0.5)), v
		}
	}
	p.shades = slices.Clone(p.shades) // without the spare capacity
	return p
}

func (p packed) image() []float32 {
	image, from, shade, rest := make([]float32, p.pixels), 0, float32(0), p.shades
	fill := func(to int) {
		for i := from; shade != 0 && i < to; i++ {
			image[i] = shade
		}
	}
	for word, changes := range p.changes {
		for ; changes != 0; changes &= changes - 1 {
			at := 64*word + bits.TrailingZeros64(changes)
			fill(at)
			from, shade, rest = at, float32(rest[0])/shades, rest[1:]
		}
	}
	fill(p.pixels)
	return image
}
