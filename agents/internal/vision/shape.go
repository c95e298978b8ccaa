package vision

import (
	"cmp"
	"math"
	"slices"

	"github.com/ctlbench/ctlbench/agents/nn"
)

// run is the pixels of one row from a column up to, but without, another.
type run struct{ row, from, to int32 }

// shape is a set of pixels, as runs in reading order that do not touch within a row.
type shape []run

func (s shape) area() (area int) {
	for _, r := range s {
		area += int(r.to - r.from)
	}
	return area
}

// radius returns the root mean square distance of the shape's area from its centroid.
func (s shape) radius() float32 {
	var area, ys, xs, squares int64 // in half pixels
	for _, r := range s {
		n, y, x := int64(r.to-r.from), int64(2*r.row), int64(r.from+r.to)
		area, ys, xs, squares = area+n, ys+n*y, xs+n*x, squares+n*(3*(y*y+x*x)+n*n+1)
	}
	return float32(math.Sqrt(float64(area*squares-3*(ys*ys+xs*xs))/12) / float64(area))
}

// pixels returns the shape with one value at each of its pixels.
func (s shape) pixels(frame size, value float32) nn.Sparse {
	index := make([]int32, 0, s.area())
	for _, r := range s {
		for column := r.from; column < r.to; column++ {
			index = append(index, r.row*int32(frame.columns)+column)
		}
	}
	return nn.Sparse{Index: index, Value: slices.Repeat([]float32{value}, len(index))}
}

// moved returns what stays in the frame after a move down and to the right.
func (s shape) moved(frame size, down, right int32) (moved shape) {
	for _, r := range s {
		r = run{r.row + down, max(r.from+right, 0), min(r.to+right, int32(frame.columns))}
		if r.row >= 0 && int(r.row) < frame.rows && r.from < r.to {
			moved = append(moved, r)
		}
	}
	return moved
}

// grown returns the shape with the four neighbours of each pixel.
func (s shape) grown(frame size) (grown shape) {
	all := slices.Concat(s.moved(frame, -1, 0), s.moved(frame, 1, 0))
	for _, r := range s {
		all = append(all, run{r.row, max(r.from-1, 0), min(r.to+1, int32(frame.columns))})
	}
	slices.SortFunc(all, func(a, b run) int { return cmp.Or(cmp.Compare(a.row, b.row), cmp.Compare(a.from, b.from)) })
	for _, r := range all {
		if last := len(grown) - 1; last >= 0 && grown[last].row == r.row && grown[last].to >= r.from {
			grown[last].to = max(grown[last].to, r.to)
		} else {
			grown = append(grown, r)
		}
	}
	return grown
}

// overlaps reports whether two shapes share a pixel.
func (s shape) overlaps(other shape) bool {
	for len(s) > 0 && len(other) > 0 {
		switch a, b := s[0], other[0]; {
		case a.row < b.row || a.row == b.row && a.to <= b.from:
			s = s[1:]
		case b.row < a.row || b.to <= a.from:
			other = other[1:]
		default:
			return true
		}
	}
	return false
}

// sums holds the running sum of each row of an image, after a zero.
type sums struct {
	stride int32
	values []float32
}

func (t *sums) load(image []float32, frame size) {
	t.stride, t.values = int32(frame.columns+1), t.values[:0]
	for row := range slices.Chunk(image, frame.columns) {
		var sum float32
		t.values = append(t.values, 0)
		for _, v := range row {
			sum += v
			t.values = append(t.values, sum)
		}
	}
}

// over returns the sum of the image over a shape.
func (t *sums) over(s shape) (sum float32) {
	for _, r := range s {
		sum += t.values[r.row*t.stride+r.to] - t.values[r.row*t.stride+r.from]
	}
	return sum
}

// blob is a connected part of a frame whose contrast passes a level.
type blob struct {
	shape
	kind
}

// blobsOf returns the blobs beyond a level, which is negative for dark ones. Pixels that meet at a corner are connected.
func blobsOf(contrast []float32, frame size, level float32) (blobs []blob) {
	runs, totals, sign := make([]run, 0, 64), make([]float32, 0, 64), level/abs(level)
	for row := range frame.rows {
		line := contrast[row*frame.columns:][:frame.columns]
		for column := 0; column < len(line); column++ {
			if sign*line[column] <= sign*level {
				continue
			}
			from, total := column, float32(0)
			for ; column < len(line) && sign*line[column] > sign*level; column++ {
				total += line[column]
			}
			runs, totals = append(runs, run{int32(row), int32(from), int32(column)}), append(totals, total)
		}
	}
	owners := connect(runs)
	for i, r := range runs {
		if owners[i] == len(blobs) {
			blobs = append(blobs, blob{})
		}
		b := &blobs[owners[i]]
		b.shape, b.contrast = append(b.shape, r), b.contrast+totals[i]
	}
	for i, b := range blobs {
		area := float32(b.shape.area())
		blobs[i].kind = kind{level, area, b.shape.radius(), b.contrast / (level * area)}
	}
	return blobs
}

// connect numbers the connected components in the order of their first runs, and returns each run's.
func connect(runs []run) []int {
	parents := make([]int, len(runs)) // each is an earlier run of the component, or the run itself
	root := func(i int) int {
		for parents[i] != i {
			parents[i] = parents[parents[i]]
			i = parents[i]
		}
		return i
	}
	above := 0
	for i, r := range runs {
		parents[i] = i
		for runs[above].row < r.row-1 || runs[above].row < r.row && runs[above].to < r.from {
			above++
		}
		for j := above; runs[j].row < r.row && runs[j].from <= r.to; j++ {
			a, b := root(i), root(j)
			parents[max(a, b)] = min(a, b)
		}
	}
	count := 0
	for i, parent := range parents {
		if parent == i {
			parents[i] = count
			count++
		} else {
			parents[i] = parents[parent]
		}
	}
	return parents
}
