package chart

import (
	"cmp"
	"image"
	"image/color"
	"image/png"
	"io"
	"maps"
	"slices"

	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgimg"
)

// WritePNG draws the figure as PNG.
func (f *Figure) WritePNG(w io.Writer) error {
	dots := 150
	if f.sheet.scale != 0 {
		dots = 300 // as publishers ask
	}
	canvas := vgimg.NewWith(vgimg.UseWH(f.sheet.size()), vgimg.UseDPI(dots))
	f.sheet.draw(draw.New(canvas))
	return png.Encode(w, paletted(canvas.Image().(*image.RGBA)))
}

// paletted reduces an opaque picture to 256 colours, which takes a third of the bytes and of the time to encode.
func paletted(picture *image.RGBA) *image.Paletted {
	counts := map[color.RGBA]int{}
	eachStretch(picture, func(c color.RGBA, from, to int) { counts[c] += to - from })
	commonest := slices.SortedFunc(maps.Keys(counts), func(a, b color.RGBA) int {
		return cmp.Or(counts[b]-counts[a], cmp.Compare(a.R, b.R), cmp.Compare(a.G, b.G), cmp.Compare(a.B, b.B))
	})
	// Each colour joins a commoner one within a tolerance, which grows until the palette is small enough.
	var kept []color.RGBA
	index := make(map[color.RGBA]uint8, len(counts))
	for tolerance := 4; len(kept) == 0 || len(kept) > 256; tolerance += tolerance / 2 {
		kept = kept[:0]
		for _, c := range commonest {
			i, distance := nearest(kept, c)
			if distance > tolerance*tolerance {
				if i, kept = len(kept), append(kept, c); len(kept) > 256 {
					break
				}
			}
			index[c] = uint8(i)
		}
	}
	reduced := image.NewPaletted(picture.Rect, nil)
	for _, c := range kept {
		reduced.Palette = append(reduced.Palette, c)
	}
	eachStretch(picture, func(c color.RGBA, from, to int) {
		for i, value := from, index[c]; i < to; i++ {
			reduced.Pix[i] = value
		}
	})
	return reduced
}

// eachStretch visits every run of equal pixels.
func eachStretch(picture *image.RGBA, visit func(c color.RGBA, from, to int)) {
	pixel := func(i int) [4]uint8 { return [4]uint8(picture.Pix[4*i:]) }
	for from, to, n := 0, 0, len(picture.Pix)/4; from < n; from = to {
		first := pixel(from)
		for to < n && pixel(to) == first {
			to++
		}
		visit(color.RGBA{first[0], first[1], first[2], 0xff}, from, to)
	}
}

func nearest(among []color.RGBA, c color.RGBA) (index, squaredDistance int) {
	squaredDistance = 1 << 30
	for i, other := range among {
		r, g, b := int(c.R)-int(other.R), int(c.G)-int(other.G), int(c.B)-int(other.B)
		if d := r*r + g*g + b*b; d < squaredDistance {
			index, squaredDistance = i, d
		}
	}
	return index, squaredDistance
}
