package wrap

import (
	"math"

	"github.com/ctlbench/ctlbench/exact"
)

// maxShake is the farthest that the camera strays on each axis, in pixels.
const maxShake = 2

// frame is one channel of an image, as a camera sees it that has moved the scene down and to the right.
type frame struct {
	pixels        []float32
	rows, columns int
	down, right   int
}

func (f frame) row(r int) []float32 { return f.pixels[r*f.columns:][:f.columns] }

// shift copies the scene in, and shows the background beyond its edges.
func (f frame) shift(scene []float32, background float32) {
	if f.down != 0 || f.right != 0 {
		for i := range f.pixels {
			f.pixels[i] = background
		}
	}
	width := f.columns - max(f.right, -f.right)
	for r := max(f.down, 0); r < f.rows+min(f.down, 0) && width > 0; r++ {
		copy(f.row(r)[max(f.right, 0):], scene[(r-f.down)*f.columns+max(-f.right, 0):][:width])
	}
}

// mix returns the value that is a share of the way from a to b.
func mix(a, b, share float32) float32 { return a + float32(share*(b-a)) }

// object is a disc that wanders over the picture, in front of the scene, and bounces off the edges.
type object struct {
	row, column, heading, speed, radius float64
	shade                               float32
}

func newObject(like look, rows, columns int, random *exact.Rand) object {
	area := max(min(like.area, float64(rows*columns)/16), leastArea)
	return object{
		row: random.Uniform(0, float64(rows)), column: random.Uniform(0, float64(columns)),
		heading: random.Uniform(-math.Pi, math.Pi),
		speed:   random.Uniform(0.025, 0.05) * float64(min(rows, columns)),
		radius:  math.Sqrt(random.Uniform(0.9, 1.3) * area / math.Pi),
		shade:   mix(like.background, like.foreground, float32(random.Uniform(0.8, 1))),
	}
}

func (o *object) move(rows, columns int, random *exact.Rand) {
	o.heading = math.Remainder(o.heading+random.Uniform(-0.5, 0.5), 2*math.Pi)
	sin, cos := exact.SinCos(o.heading)
	if bounce(&o.row, float64(o.speed*sin), rows) {
		o.heading = -o.heading
	}
	if bounce(&o.column, float64(o.speed*cos), columns) {
		o.heading = math.Pi - o.heading
	}
}

// bounce moves a coordinate within 0 and size, and reports whether it met an edge.
func bounce(x *float64, move float64, size int) bool {
	free := *x + move
	*x = min(math.Abs(free), float64(2*size)-free)
	return *x != free
}

func (o *object) draw(f frame) {
	row, column, reach := o.row+float64(f.down), o.column+float64(f.right), o.radius+0.5
	for r := max(int(row-reach), 0); r < min(int(row+reach)+1, f.rows); r++ {
		for c := max(int(column-reach), 0); c < min(int(column+reach)+1, f.columns); c++ {
			y, x := float64(r)+0.5-row, float64(c)+0.5-column
			cover := min(max(reach-math.Sqrt(float64(y*y)+float64(x*x)), 0), 1)
			f.row(r)[c] = mix(f.row(r)[c], o.shade, float32(cover))
		}
	}
}

// light maps white to a shade from 0.55 to 1, and black to one from 0 to 0.35 that slopes across the picture.
// The white, the black and the two slopes each follow a sine wave of their own.
type light struct{ phase, rate [4]float64 }

func newLight(random *exact.Rand) (l light) {
	for i := range l.phase {
		l.phase[i], l.rate[i] = random.Uniform(-math.Pi, math.Pi), 2*math.Pi/random.Uniform(15, 60)
	}
	return l
}

func (l *light) advance() {
	for i, rate := range l.rate {
		if l.phase[i] += rate; l.phase[i] > math.Pi {
			l.phase[i] -= 2 * math.Pi
		}
	}
}

func (l *light) draw(f frame) {
	wave := func(i int, low, high float32) float32 {
		return mix(low, high, float32(float64(exact.Sin(l.phase[i])+1)/2))
	}
	white, black := wave(0, 0.55, 1), wave(1, 0.06, 0.29)
	perRow, perColumn := wave(2, -0.06, 0.06)/float32(f.rows), wave(3, -0.06, 0.06)/float32(f.columns)
	for r := range f.rows {
		pixels, middle := f.row(r), black+float32(perRow*float32(r-f.rows/2))
		for c, v := range pixels {
			pixels[c] = min(max(mix(middle+float32(perColumn*float32(c-f.columns/2)), white, v), 0), 1)
		}
	}
}

// The texture is value noise: random shades at the corners of a grid that repeats, blended between them.
const (
	patternCells    = 16
	patternCellSize = 4 // pixels
	patternStrength = 0.5
)

// pattern is a texture that scrolls behind the scene at a steady speed.
type pattern struct {
	corners  [patternCells][patternCells]float32
	velocity [2]float64
}

func (p *pattern) start(random *exact.Rand) {
	for r := range p.corners {
		for c := range p.corners[r] {
			p.corners[r][c] = float32(random.Uniform(0, patternStrength))
		}
	}
	sin, cos := exact.SinCos(random.Uniform(-math.Pi, math.Pi))
	speed := random.Uniform(0.5, 1.5)
	p.velocity = [2]float64{speed * sin, speed * cos}
}

// scrolled returns the next offset. It stays a whole period above 0, so that a shake cannot make a coordinate negative.
func (p *pattern) scrolled(offset [2]float64) [2]float64 {
	const period = patternCells * patternCellSize
	for axis, v := range p.velocity {
		offset[axis] = period + math.Mod(offset[axis]+v+period, period)
	}
	return offset
}

// locate returns the corners on either side of a coordinate, and how far it is from the first to the second.
func locate(x float64) (before, after uint, share float32) {
	cells := float64(x / patternCellSize)
	cell := int(cells)
	return uint(cell) % patternCells, uint(cell+1) % patternCells, float32(cells - float64(cell))
}

// draw moves each pixel toward the foreground's shade, which leaves the foreground itself as it is.
func (p *pattern) draw(f frame, offset [2]float64, foreground float32) {
	var line [patternCells]float32
	for r := range f.rows {
		above, below, share := locate(offset[0] + float64(r-f.down))
		for c := range line {
			line[c] = mix(p.corners[above][c], p.corners[below][c], share)
		}
		pixels := f.row(r)
		// Pixels that are a whole cell apart share their place within it.
		for first := range min(patternCellSize, f.columns) {
			left, _, share := locate(offset[1] + float64(first-f.right))
			for c := first; c < len(pixels); c, left = c+patternCellSize, left+1 {
				pixels[c] = mix(pixels[c], foreground, mix(line[left%patternCells], line[(left+1)%patternCells], share))
			}
		}
	}
}
