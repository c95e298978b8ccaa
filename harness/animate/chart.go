package animate

import (
	"fmt"
	"image"
	"math"
	"slices"

	"github.com/ctlbench/ctlbench/internal/sketch"
)

// A chart has a lane for each of the first maxLanes observed values.
const (
	maxLanes               = 10
	chartWidth, laneHeight = maxSide, 48
	laneMargin, laneTitle  = 6, 16
)

func chartHeight(lanes int) int { return max(lanes, 1) * laneHeight }

func charted(values []float32) []float32 { return slices.Clone(values[:min(len(values), maxLanes)]) }

// chart draws the observed values, and the goal's, as curves that grow with time.
type chart struct {
	sheet     *sketch.Sheet
	moments   []moment
	low, high []float64
}

func newChart(names []string, moments []moment) *chart {
	lanes := len(moments[0].obs)
	c := &chart{sheet: sketch.New(chartWidth, chartHeight(lanes)), moments: moments}
	for lane := range lanes {
		low, high := math.Inf(1), math.Inf(-1)
		for _, m := range moments {
			for _, values := range [][]float32{m.obs, m.goal} {
				if lane < len(values) && math.Abs(float64(values[lane])) <= math.MaxFloat32 {
					low, high = min(low, float64(values[lane])), max(high, float64(values[lane]))
				}
			}
		}
		c.low, c.high = append(c.low, low), append(c.high, high)
		name := fmt.Sprint("obs_", lane)
		if lane < len(names) {
			name = names[lane]
		}
		top := float64(lane * laneHeight)
		c.sheet.Text(sketch.Ink, sketch.Point{X: laneMargin, Y: top + 13}, fmt.Sprintf("%s: %.3g to %.3g", name, low, high))
		c.sheet.Line(sketch.Faint, sketch.Point{Y: top + laneHeight - 0.5}, sketch.Point{X: chartWidth, Y: top + laneHeight - 0.5}, 1)
	}
	return c
}

// drawUpTo extends the curves from the moment before to the i-th.
func (c *chart) drawUpTo(i int) image.Image {
	before, now := c.moments[max(i-1, 0)], c.moments[i]
	for lane := range now.obs {
		if lane < min(len(before.goal), len(now.goal)) {
			c.sheet.Line(sketch.Goal, c.place(lane, before.step, before.goal), c.place(lane, now.step, now.goal), 1)
		}
		c.sheet.Line(sketch.Body, c.place(lane, before.step, before.obs), c.place(lane, now.step, now.obs), 2)
	}
	return c.sheet.RGBA
}

func (c *chart) place(lane, step int, values []float32) sketch.Point {
	share := 0.5
	if span := c.high[lane] - c.low[lane]; span > 0 {
		share = (float64(values[lane]) - c.low[lane]) / span
	}
	last := max(c.moments[len(c.moments)-1].step, 1)
	return sketch.Point{
		X: laneMargin + float64(step)/float64(last)*(chartWidth-2*laneMargin),
		Y: float64((lane+1)*laneHeight) - 3 - share*(laneHeight-laneTitle-3),
	}
}
