package chart

import (
	"image/color"
	"math"
	"regexp"
	"sort"
	"strings"
	"unicode"

	"gonum.org/v1/plot"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/text"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/ctlbench/ctlbench/harness/internal/metric"
)

// Sizes in points. A narrow figure is legible on a phone and fits a paper's column; a wide one spans a page.
const (
	Narrow             vg.Length = 324
	Wide               vg.Length = 504
	margin, gutter     vg.Length = 6, 10
	titleSize          vg.Length = 10
	labelSize          vg.Length = 9.5
	labelRoom                    = labelSize + 4
	smallSize          vg.Length = 8.5
	keyRow, keyPicture vg.Length = 12, 20
)

// Sheet is a figure in the making: its title, a grid of panels, and a legend below them.
type Sheet struct {
	Figure
	arms             []*metric.Arm
	Width, RowHeight vg.Length
	Columns          int
	// indent is extra width for the first column's labels, which are rowNames, shortened.
	indent   vg.Length
	rowNames []string
	// scale is not 0 in a figure for a paper, which is drawn that much smaller and without its title.
	scale vg.Length
	// Panels fill the grid row by row.
	Panels []*Panel
	// Aside, if set, takes the right half. The panels are then a stack, with one label below the last.
	Aside *Panel
	// gallery, if set, draws the panels.
	gallery *Gallery
	Legend  []Key
}

// Key is one item of a legend. Its picture is drawn around a point.
type Key struct {
	label   string
	ink     color.Color
	picture func(c draw.Canvas, centre vg.Point)
}

func (s *Sheet) rows() int { return (len(s.Panels) + s.Columns - 1) / s.Columns }

// legendGrid returns as many columns as the longest label allows.
func (s *Sheet) legendGrid() (columns, rows int, width vg.Length) {
	for _, k := range s.Legend {
		width = max(width, keyPicture+4+lettering(smallSize).Width(s.keyLabel(k))+gutter)
	}
	columns = min(max(int((s.Width-2*margin)/max(width, 1)), 1), max(len(s.Legend), 1))
	rows = (len(s.Legend) + columns - 1) / columns
	return (len(s.Legend) + rows - 1) / max(rows, 1), rows, width
}

func (s *Sheet) keyLabel(k Key) string {
	return fit(k.label, smallSize, s.Width-2*margin-keyPicture-gutter)
}

func (s *Sheet) margins() (top, bottom vg.Length) {
	_, rows, _ := s.legendGrid()
	if top = margin + s.gallery.headRoom(); s.scale == 0 {
		top += titleSize + 8
	}
	return top, margin + vg.Length(rows)*keyRow + 3
}

func (s *Sheet) height() vg.Length {
	top, bottom := s.margins()
	return top + vg.Length(s.rows())*s.RowHeight + bottom
}

// size is that of the files.
func (s *Sheet) size() (width, height vg.Length) {
	if s.scale == 0 {
		return s.Width, s.height()
	}
	return vg.Length(math.Round(float64(s.scale * s.Width))), vg.Length(math.Ceil(float64(s.scale * s.height())))
}

func (s *Sheet) draw(c draw.Canvas) {
	c.SetColor(color.White)
	c.Fill(c.Path())
	c.Push()
	defer c.Pop()
	if c.Max = (vg.Point{X: s.Width, Y: s.height()}); s.scale == 0 {
		write(c, vg.Point{X: c.Center().X, Y: c.Max.Y - margin - titleSize/2}, fit(s.Title, titleSize, s.Width-2*margin), lettering(titleSize), text.XCenter)
	} else {
		c.Scale(float64(s.scale), float64(s.scale))
	}
	if s.gallery != nil {
		s.gallery.draw(c, s)
	} else {
		s.drawPanels(c)
	}
	s.drawLegend(c)
}

func (s *Sheet) drawPanels(c draw.Canvas) {
	top, bottom := s.margins()
	tiles := draw.Tiles{Cols: s.Columns, Rows: s.rows(), PadX: gutter, PadY: gutter,
		PadLeft: margin + s.indent, PadRight: margin, PadTop: top, PadBottom: bottom}
	if s.Aside != nil {
		tiles.PadRight, tiles.PadBottom = s.Width/2+gutter/2, bottom+labelRoom
		spare := max(c.Max.Y-c.Min.Y-top-bottom-210, 0) / 2 // which keeps it about square
		s.Aside.draw(draw.Crop(c, s.Width/2, -margin, bottom+spare, -top-spare), room{})
	}
	tile := func(i int) draw.Canvas {
		t := tiles.At(c, i%s.Columns, i/s.Columns)
		if i%s.Columns == 0 {
			t.Min.X -= s.indent
		}
		if s.Aside != nil && i == len(s.Panels)-1 {
			t.Min.Y -= labelRoom
		}
		return t
	}
	widest, below := vg.Length(0), make([]vg.Length, s.rows())
	for i, p := range s.Panels {
		_, _, needs := p.axes(tile(i))
		if below[i/s.Columns] = max(below[i/s.Columns], needs.below); s.indent == 0 {
			widest = max(widest, needs.left)
		}
	}
	for i, p := range s.Panels {
		p.draw(tile(i), room{widest, below[i/s.Columns]})
	}
}

func (s *Sheet) drawLegend(c draw.Canvas) {
	columns, rows, width := s.legendGrid()
	left := c.Center().X - (vg.Length(columns)*width-gutter)/2
	for i, k := range s.Legend {
		at := vg.Point{X: left + vg.Length(i/rows)*width, Y: margin + (vg.Length(rows-i%rows)-0.7)*keyRow}
		k.picture(c, at.Add(vg.Point{X: keyPicture / 2}))
		style := lettering(smallSize)
		style.Color = tied(style.Color, k.ink)
		write(c, at.Add(vg.Point{X: keyPicture + 4}), s.keyLabel(k), style, text.XLeft)
	}
}

func lettering(size vg.Length) text.Style {
	return text.Style{Color: color.Black, Font: font.Font{Typeface: "Liberation", Variant: "Sans", Size: size}, Handler: plot.DefaultTextHandler}
}

// write draws one line of text whose capitals are centred on the point's height.
func write(c draw.Canvas, at vg.Point, line string, style text.Style, align text.XAlignment) {
	c.SetColor(style.Color)
	c.FillString(style.Handler.Cache().Lookup(style.Font, style.Font.Size),
		at.Add(vg.Point{X: vg.Length(align) * style.Width(line), Y: -0.34 * style.Font.Size}), line)
}

// sweptKey finds the keys in the label of a sweep's arm.
var sweptKey = regexp.MustCompile(`[\w.]+=`)

// fit makes a user's text one printable line within a width. It shortens the keys of a sweep, whose values tell
// its arms apart, and then cuts the middle, since arms differ at either end.
func fit(label string, size, width vg.Length) string {
	runes := []rune(strings.Map(func(r rune) rune {
		if unicode.IsGraphic(r) {
			return r
		}
		return ' '
	}, label))
	whole := string(runes)
	for _, keep := range []int{len(whole), 12, 8, 6, 4} {
		label = sweptKey.ReplaceAllStringFunc(whole, func(key string) string {
			if len(key) <= keep+3 {
				return key
			}
			return key[:keep-1] + "…" + key[len(key)-2:]
		})
		if runes = []rune(label); lettering(size).Width(label) <= width {
			return label
		}
	}
	cut := func(keep int) string {
		return string(runes[:keep/3]) + "…" + string(runes[len(runes)-(keep-keep/3):])
	}
	return cut(sort.Search(len(runes)-1, func(keep int) bool { return lettering(size).Width(cut(keep+1)) > width }))
}

// Finite reports whether no value is NaN or infinite.
func Finite(values ...float64) bool {
	for _, v := range values {
		if math.IsNaN(v) || math.IsInf(v, 0) {
			return false
		}
	}
	return true
}

// FitLabel shortens a user's text to a width on an axis.
func FitLabel(label string, width vg.Length) string { return fit(label, labelSize, width) }
