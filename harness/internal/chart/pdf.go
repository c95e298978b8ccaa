package chart

import (
	"cmp"
	"image"
	"image/color"
	"io"
	"math"
	"strings"

	"golang.org/x/image/font/sfnt"
	"golang.org/x/text/encoding/charmap"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgpdf"
)

// WritePDF draws the figure as PDF, with its font embedded.
func (f *Figure) WritePDF(w io.Writer) error {
	canvas := pdfCanvas{vgpdf.New(f.sheet.size())}
	f.sheet.draw(draw.New(canvas))
	_, err := canvas.WriteTo(w)
	return err
}

// pdfCanvas corrects what vgpdf draws unlike the other formats.
type pdfCanvas struct{ *vgpdf.Canvas }

// FillString converts the text to the code page that vgpdf's fonts have, whose dash is as wide as a minus sign.
// Text with other letters, such as Greek ones, is drawn as outlines.
func (c pdfCanvas) FillString(face font.Face, at vg.Point, text string) {
	if western, err := charmap.Windows1252.NewEncoder().String(strings.ReplaceAll(text, "−", "–")); err == nil {
		c.Canvas.FillString(face, at, western)
		return
	}
	var buffer sfnt.Buffer
	const size = 1 << 12 // large, so that whole numbers are exact enough
	for i, letter := range text {
		glyph, _ := face.Face.GlyphIndex(&buffer, letter) // 0, the font's empty box, if it lacks the letter
		segments, _ := face.Face.LoadGlyph(&buffer, glyph, size, nil)
		origin := at.Add(vg.Point{X: face.Width(text[:i])})
		var outline vg.Path
		for _, segment := range segments {
			point := func(n int) vg.Point {
				return origin.Add(vg.Point{X: vg.Length(segment.Args[n].X), Y: -vg.Length(segment.Args[n].Y)}.Scale(face.Font.Size / size))
			}
			switch segment.Op {
			case sfnt.SegmentOpMoveTo:
				outline.Move(point(0))
			case sfnt.SegmentOpLineTo:
				outline.Line(point(0))
			default: // TrueType's only curve, raised to the cubic that PDF has
				from := outline[len(outline)-1].Pos
				outline.CubeTo(from.Add(point(0).Sub(from).Scale(2.0/3)), point(1).Add(point(0).Sub(point(1)).Scale(2.0/3)), point(1))
			}
		}
		if outline != nil {
			c.Canvas.Fill(outline)
		}
	}
}

// SetColor passes a colour that is not premultiplied, since vgpdf applies the opacity itself.
func (c pdfCanvas) SetColor(ink color.Color) {
	c.Canvas.SetColor(color.RGBA(color.NRGBAModel.Convert(cmp.Or[color.Color](Plain(ink), color.Black)).(color.NRGBA)))
}

// DrawImage flips the picture, because vgpdf draws it upside down.
func (c pdfCanvas) DrawImage(box vg.Rectangle, picture image.Image) {
	bounds := picture.Bounds()
	turned := image.NewRGBA(bounds)
	for y := bounds.Min.Y; y < bounds.Max.Y; y++ {
		for x := bounds.Min.X; x < bounds.Max.X; x++ {
			turned.Set(x, bounds.Min.Y+bounds.Max.Y-1-y, picture.At(x, y))
		}
	}
	c.Canvas.DrawImage(box, turned)
}

// Fill gives arcs more corners than vgpdf's six to a circle.
func (c pdfCanvas) Fill(path vg.Path) {
	const corners = 32
	var smooth vg.Path
	for _, part := range path {
		if part.Type != vg.ArcComp {
			smooth = append(smooth, part)
			continue
		}
		for i := range corners + 1 {
			sin, cos := math.Sincos(part.Start + part.Angle*float64(i)/corners)
			smooth.Line(part.Pos.Add(vg.Point{X: vg.Length(cos), Y: vg.Length(sin)}.Scale(part.Radius)))
		}
	}
	c.Canvas.Fill(smooth)
}
