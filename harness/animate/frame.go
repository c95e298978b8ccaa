package animate

import (
	"fmt"
	"image"
	"image/color"
	"image/color/palette"
	"image/gif"
	"io"
	"slices"

	"golang.org/x/image/draw"

	"github.com/ctlbench/ctlbench/internal/sketch"
)

// A picture is scaled until its longer side lies in this range, and has a caption below it.
const (
	minSide, maxSide = 240, 480
	captionHeight    = 18
)

// The colours of every frame: the 216 web-safe ones, a ramp of greys, and one for unchanged pixels.
const (
	firstGrey, greys = 216, 39
	unchanged        = firstGrey + greys
)

var colours = func() color.Palette {
	all := slices.Clone(palette.WebSafe)
	for i := range greys {
		all = append(all, color.Gray{Y: uint8(i * 255 / (greys - 1))})
	}
	return append(all, color.Transparent)
}()

// nearest is colours.Index without its search, which would take most of the time.
func nearest(r, g, b int) uint8 {
	if r == g && g == b && r%0x33 != 0 {
		return uint8(firstGrey + (r*(greys-1)+127)/255)
	}
	level := func(v int) int { return (v + 0x19) / 0x33 }
	return uint8(36*level(r) + 6*level(g) + level(b))
}

// finished marks a picture that frame has made already.
type finished struct{ *image.Paletted }

// frame returns the moment's picture at the first frame's size, captioned, in the GIF's colours.
func (a *Animation) frame(m moment) finished {
	if done, is := m.picture.(finished); is {
		return done
	}
	source := m.picture.Bounds()
	if a.area.Empty() {
		a.area = fit(source.Size())
	}
	sheet := sketch.New(max(a.area.Dx(), minSide/2), a.area.Dy()+captionHeight)
	switch {
	case source.Size() == a.area.Size():
		draw.Draw(sheet.RGBA, a.area, m.picture, source.Min, draw.Over)
	case source.Dx() < a.area.Dx():
		draw.NearestNeighbor.Scale(sheet.RGBA, a.area, m.picture, source, draw.Over, nil)
	default:
		draw.ApproxBiLinear.Scale(sheet.RGBA, a.area, m.picture, source, draw.Over, nil)
	}
	sheet.Text(sketch.Ink, sketch.Point{X: 6, Y: float64(sheet.Rect.Dy() - 5)}, fmt.Sprintf("step %-4d %s", m.step, m.caption))
	frame := image.NewPaletted(sheet.Rect, colours)
	for i := range frame.Pix {
		frame.Pix[i] = nearest(int(sheet.Pix[4*i]), int(sheet.Pix[4*i+1]), int(sheet.Pix[4*i+2]))
	}
	return finished{frame}
}

// fit enlarges by a whole factor, which keeps pixels sharp, or shrinks.
func fit(size image.Point) image.Rectangle {
	long := max(size.X, size.Y)
	if long > maxSide {
		return image.Rect(0, 0, max(size.X*maxSide/long, 1), max(size.Y*maxSide/long, 1))
	}
	return image.Rectangle{Max: size.Mul((minSide + long - 1) / long)}
}

// observed shows three channels as red, green and blue, and any other number side by side in grey.
func observed(shape []int, obs []float32) image.Image {
	channels, rows, columns := shape[0], shape[1], shape[2]
	level := func(channel, y, x int) uint8 { return uint8(255*min(max(obs[(channel*rows+y)*columns+x], 0), 1) + 0.5) }
	tiles := channels
	if channels == 3 {
		tiles = 1
	}
	picture := image.NewRGBA(image.Rect(0, 0, tiles*columns, rows))
	for y := range rows {
		for x := range tiles * columns {
			v := level(x/columns, y, x%columns)
			pixel := color.RGBA{v, v, v, 0xff}
			if channels == 3 {
				pixel.G, pixel.B = level(1, y, x), level(2, y, x)
			}
			picture.SetRGBA(x, y, pixel)
		}
	}
	return picture
}

// reel builds a GIF whose frames hold only what changed.
type reel struct {
	gif.GIF
	delay int // hundredths of a second
	shown *image.Paletted
}

func (r *reel) add(next finished) {
	part := next.Paletted
	if r.shown != nil {
		part = difference(r.shown, part)
	}
	r.shown = next.Paletted
	r.Image, r.Delay, r.Disposal = append(r.Image, part), append(r.Delay, r.delay), append(r.Disposal, gif.DisposalNone)
}

func difference(before, after *image.Paletted) *image.Paletted {
	var box image.Rectangle
	for i, index := range after.Pix {
		if index != before.Pix[i] {
			x, y := i%after.Stride, i/after.Stride
			box = box.Union(image.Rect(x, y, x+1, y+1))
		}
	}
	// The caption always changes, so the box is never empty.
	part := image.NewPaletted(box, colours)
	for y := box.Min.Y; y < box.Max.Y; y++ {
		for x := box.Min.X; x < box.Max.X; x++ {
			index := after.ColorIndexAt(x, y)
			if index == before.ColorIndexAt(x, y) {
				index = unchanged
			}
			part.SetColorIndex(x, y, index)
		}
	}
	return part
}

func (r *reel) write(w io.Writer) error {
	r.Delay[len(r.Delay)-1] = 100 // a pause on the outcome
	r.Config = image.Config{ColorModel: colours, Width: r.shown.Rect.Dx(), Height: r.shown.Rect.Dy()}
	return gif.EncodeAll(w, &r.GIF)
}
