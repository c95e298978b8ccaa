package vision

import (
	"math"
	"slices"
	"testing"

	"github.com/ctlbench/ctlbench/exact"
)

// canvas is one frame of a clip. Its draws are the same in every frame of the clip, and fresh ones are not.
type canvas struct {
	size
	pixels       []float32
	time         float64
	draws, fresh *exact.Rand
}

func (c *canvas) shade(f func(y, x, v float64) float64) {
	for p, v := range c.pixels {
		c.pixels[p] = float32(min(max(f(float64(p/c.columns), float64(p%c.columns), float64(v)), 0), 1))
	}
}

// drifter returns the place of something that moves at a steady speed.
func (c *canvas) drifter() (y, x float64) {
	return c.draws.Uniform(0, float64(c.rows)) + c.time*c.draws.Uniform(-2, 2), c.draws.Uniform(0, float64(c.columns)) + c.time*c.draws.Uniform(-2, 2)
}

func (c *canvas) box(height, width, shade float64) {
	top, left := c.drifter()
	c.shade(func(y, x, v float64) float64 {
		if y >= top && y < top+height && x >= left && x < left+width {
			return shade
		}
		return v
	})
}

// pan moves the picture by any part of a pixel, and repeats its border.
func (c *canvas) pan(down, right float64) {
	from := slices.Clone(c.pixels)
	at := func(y, x float64) float64 {
		return float64(from[min(max(int(y), 0), c.rows-1)*c.columns+min(max(int(x), 0), c.columns-1)])
	}
	c.shade(func(y, x, _ float64) float64 {
		top, left := math.Floor(y-down), math.Floor(x-right)
		a, b := y-down-top, x-right-left
		return (1-a)*((1-b)*at(top, left)+b*at(top, left+1)) + a*((1-b)*at(top+1, left)+b*at(top+1, left+1))
	})
}

// forms are disturbances that the tasks do not offer.
var forms = map[string]func(c *canvas){
	"three boxes": func(c *canvas) {
		for range 3 {
			c.box(c.draws.Uniform(3, 8), c.draws.Uniform(3, 8), c.draws.Uniform(0.5, 1))
		}
	},
	"white square": func(c *canvas) { c.box(3, 3, 1) },
	"dark bar":     func(c *canvas) { c.box(20, 3, 0) },
	"sensor noise": func(c *canvas) {
		c.shade(func(_, _, v float64) float64 { return v + 0.15*c.fresh.Normal() })
	},
	"snow": func(c *canvas) {
		for range len(c.pixels) / 50 {
			c.pixels[c.fresh.IntN(len(c.pixels))] = float32(c.fresh.IntN(2))
		}
	},
	"flicker": func(c *canvas) {
		gain, glow := c.fresh.Uniform(0.3, 0.7), c.fresh.Uniform(0, 0.3)
		c.shade(func(_, _, v float64) float64 { return glow + gain*v })
	},
	"dark on light": func(c *canvas) {
		gain := c.draws.Uniform(0.5, 1)
		c.shade(func(_, _, v float64) float64 { return gain * (1 - 0.8*v) })
	},
	"spotlight": func(c *canvas) {
		row, column := c.drifter()
		c.shade(func(y, x, v float64) float64 {
			return (0.3 + 0.7*v) * (0.4 + 0.6*math.Exp(-((y-row)*(y-row)+(x-column)*(x-column))/200))
		})
	},
	"stripes": func(c *canvas) {
		row, column := c.drifter()
		c.shade(func(y, x, v float64) float64 { return max(v, math.Copysign(0.5, math.Sin((y-row+x-column)/2))) })
	},
	"wallpaper": func(c *canvas) {
		c.shade(func(_, _, v float64) float64 { return max(v, c.draws.Uniform(0, 0.6)) })
	},
	"blurred shake": func(c *canvas) { c.pan(c.fresh.Uniform(-3, 3), c.fresh.Uniform(-3, 3)) },
	"slow pan": func(c *canvas) {
		c.pan(math.Round(2*math.Sin(c.draws.Uniform(0, 7)+c.time/3)), math.Round(2*math.Sin(c.draws.Uniform(0, 7)+c.time/3)))
	},
}

// disturbed returns a copy of single transitions under a form.
func (d dataset) disturbed(form func(c *canvas)) dataset {
	d.steps = slices.Clone(d.steps)
	frame, fresh := size{d.shape[1], d.shape[2]}, exact.NewRand(testSeed)
	for i, s := range d.steps {
		frames := slices.Concat(s.Obs, s.Next[len(s.Next)-frame.area():])
		for t := range len(frames) / frame.area() {
			form(&canvas{frame, frames[t*frame.area():][:frame.area()], float64(t), exact.NewRand(uint64(i)), fresh})
		}
		d.steps[i].Obs, d.steps[i].Next = frames[:len(s.Obs)], frames[frame.area():]
	}
	return d
}

func checkForms(t *testing.T, clean dataset, names ...string) {
	for _, name := range names {
		_, miss := clean.disturbed(forms[name]).fit(t)
		if t.Logf("%s on frames of %v: %.2f pixels", name, clean.shape, miss); miss > 1.5 {
			t.Fail()
		}
	}
}

func TestSomeOtherForms(t *testing.T) {
	t.Parallel()
	checkForms(t, sample(t, "Planar-v0", "none", 1000), "three boxes", "dark on light", "stripes")
}
