package vision

import (
	"cmp"
	"math"
	"slices"

	"github.com/ctlbench/ctlbench/agents/internal/background"
	"github.com/ctlbench/ctlbench/internal/vector"
)

const (
	// backgroundFrames is the most frames whose median is a background.
	backgroundFrames = 255
	// A background has scenery if sceneryShare of its pixels stand out by sceneryContrast of a frame's highest contrast.
	sceneryShare, sceneryContrast = 0.015, 0.3
	// maxShift is the farthest that a frame is moved to meet the scenery, in pixels on each axis.
	maxShift = 4
	// registrationEdges is the most pixels of the scenery's edges that a frame is compared with.
	registrationEdges = 300
	// A camera is taken to shake if this share of the frames fit the scenery best when they are moved.
	shakenShare = 0.1
	// A pixel's darkest usual shade is the one that extremeShare of the frames stay below. It makes a background
	// if it is extremeGap from the median in extremeArea of the frame.
	extremeShare, extremeGap, extremeArea = 0.1, 0.2, 0.25
	// faintest is the least contrast that is scaled up to 1.
	faintest = 0.01
)

// size is that of one channel of a frame.
type size struct{ rows, columns int }

func (s size) area() int { return s.rows * s.columns }

// The corrections that a view makes. Each includes those before it.
const (
	asTaken = iota
	relit
	registered
)

// view turns one channel of a frame into its contrast: its difference from the background, scaled so that the highest is about 1.
type view struct {
	size
	corrections int
	background  []float32
	// scale multiplies the difference.
	scale float32

	// These follow from the above.
	lamp  *lamp
	edges []edge
}

// edge is a pixel of the background, and how far it lies above its surroundings.
type edge struct {
	pixel  int
	height float32
}

// newViews returns the views that suit the frames, from the plainest on.
func newViews(frames [][]float32, s size) []*view {
	views := []*view{{size: s, corrections: asTaken, background: median(frames)}}
	still, _ := scenery(views[0].background, frames)
	views = append(views, &view{size: s, corrections: relit, background: still})
	// Where something else covers a pixel half of the time, its median is a toss-up. Its darkest or brightest usual shade is not.
	for _, share := range []float64{extremeShare, 1 - extremeShare} {
		if extreme := quantile(frames, share); differWidely(extreme, views[0].background) {
			views = append(views, &view{size: s, corrections: asTaken, background: extreme})
		}
	}
	if aligned, shaken := align(frames, s); shaken {
		if steadied, found := scenery(median(aligned), aligned); found {
			views = append(views, &view{size: s, corrections: registered, background: steadied})
		}
	}
	contrast, peaks := make([]float32, s.area()), make([]float32, len(frames))
	for _, v := range views {
		v.scale = 1
		v.prepare()
		for i, frame := range frames {
			v.contrast(contrast, frame)
			peaks[i] = peak(contrast, 0)
		}
		v.scale = 1 / max(vector.UpperMedian(peaks), faintest)
	}
	return views
}

func (v *view) prepare() {
	if v.corrections >= relit {
		v.lamp = newLamp(v.background, v.size)
	}
	if v.corrections >= registered {
		v.edges = edgesOf(v.background, v.size)
	}
}

func median(frames [][]float32) []float32 {
	image := make([]float32, len(frames[0]))
	background.Median(image, frames, vector.UpperMedian)
	return image
}

func quantile(frames [][]float32, share float64) []float32 {
	image := make([]float32, len(frames[0]))
	background.Median(image, frames, func(values []float32) float32 {
		slices.Sort(values)
		return values[int(share*float64(len(values)))]
	})
	return image
}

func differWidely(a, b []float32) bool {
	count := 0.0
	for p, v := range a {
		if abs(v-b[p]) > extremeGap {
			count++
		}
	}
	return count >= extremeArea*float64(len(a))
}

// peak returns the greatest distance of a value from a level.
func peak(values []float32, level float32) (highest float32) {
	for _, v := range values {
		if d := abs(v - level); d > highest {
			highest = d
		}
	}
	return highest
}

// scenery returns a background less its median shade, or zeros if too little stands out to measure the light or the camera by.
func scenery(still []float32, frames [][]float32) (image []float32, found bool) {
	peaks := make([]float32, len(frames))
	for i, frame := range frames {
		peaks[i] = peak(frame, vector.UpperMedian(slices.Clone(vector.Spaced(frame, 101))))
	}
	floor, least, count := vector.UpperMedian(slices.Clone(still)), sceneryContrast*vector.UpperMedian(peaks), 0.0
	image = make([]float32, len(still))
	for p, v := range still {
		if image[p] = v - floor; abs(image[p]) > least {
			count++
		}
	}
	if found = count >= sceneryShare*float64(len(still)); !found {
		clear(image)
	}
	return image, found
}

// align moves each frame onto the mean of all, which grows sharper in each round, and reports whether many had to move.
func align(frames [][]float32, s size) (aligned [][]float32, shaken bool) {
	const rounds = 4
	for _, frame := range frames {
		aligned = append(aligned, slices.Clone(frame))
	}
	mean, shifts := make([]float32, s.area()), make([][2]int, len(frames))
	for range rounds {
		clear(mean)
		for _, frame := range aligned {
			vector.AddScaled(mean, 1/float32(len(frames)), frame)
		}
		edges, down, right, moved := edgesOf(mean, s), 0.0, 0.0, 0.0
		for i, frame := range frames {
			shifts[i] = bestShift(frame, edges, s)
			down, right = down+float64(shifts[i][0]), right+float64(shifts[i][1])
		}
		// The scenery stays where it is on average, so that as little as possible leaves the frame.
		drift := [2]int{int(math.Round(down / float64(len(frames)))), int(math.Round(right / float64(len(frames))))}
		for i, frame := range frames {
			if s.shift(aligned[i], frame, [2]int{shifts[i][0] - drift[0], shifts[i][1] - drift[1]}); shifts[i] != drift {
				moved++
			}
		}
		shaken = moved > shakenShare*float64(len(frames))
	}
	return aligned, shaken
}

// edgesOf returns the pixels that differ most from the mean of the 5 by 5 around them, among those that no shift takes out of the frame.
func edgesOf(image []float32, s size) (edges []edge) {
	for row := maxShift; row < s.rows-maxShift; row++ {
		for column := maxShift; column < s.columns-maxShift; column++ {
			p, around := row*s.columns+column, float32(0)
			for i := range 25 {
				around += image[p+(i/5-2)*s.columns+i%5-2] - image[p]
			}
			edges = append(edges, edge{p, -around / 25})
		}
	}
	slices.SortStableFunc(edges, func(a, b edge) int { return cmp.Compare(abs(b.height), abs(a.height)) })
	edges = edges[:min(len(edges), registrationEdges)]
	// With a sum of zero, a brighter part of the frame attracts nothing.
	var sum float32
	for _, e := range edges {
		sum += e.height
	}
	for i := range edges {
		edges[i].height -= sum / float32(len(edges))
	}
	return edges
}

// bestShift returns how far down and to the right a frame shows the edges.
func bestShift(frame []float32, edges []edge, s size) [2]int {
	const side = 2*maxShift + 1
	var scores [side * side]float32
	for _, e := range edges {
		for row := range side {
			vector.AddScaled(scores[row*side:], e.height, frame[e.pixel+(row-maxShift)*s.columns-maxShift:][:side])
		}
	}
	best := len(scores) / 2
	for i, score := range scores {
		if score > scores[best] {
			best = i
		}
	}
	return [2]int{best/side - maxShift, best%side - maxShift}
}

// shift moves a frame back, and repeats its border where that leaves a gap.
func (s size) shift(dst, frame []float32, by [2]int) {
	for row := range s.rows {
		from := frame[min(max(row+by[0], 0), s.rows-1)*s.columns:]
		for column := range s.columns {
			dst[row*s.columns+column] = from[min(max(column+by[1], 0), s.columns-1)]
		}
	}
}

// contrast writes the contrast of a frame. It is 0 where the camera did not look.
func (v *view) contrast(dst, frame []float32) {
	var by [2]int
	if v.corrections >= registered {
		by = bestShift(frame, v.edges, v.size)
		v.shift(dst, frame, by)
	} else {
		copy(dst, frame)
	}
	if v.corrections >= relit {
		v.lamp.remove(dst)
	} else {
		vector.AddScaled(dst, -1, v.background)
	}
	for row := range v.rows {
		line := dst[row*v.columns:][:v.columns]
		for column := range line {
			line[column] *= v.scale
		}
		if row+by[0] < 0 || row+by[0] >= v.rows {
			clear(line)
		}
		clear(line[:max(-by[1], 0)])
		clear(line[v.columns-max(by[1], 0):])
	}
}

func abs(x float32) float32 { return math.Float32frombits(math.Float32bits(x) &^ (1 << 31)) }
