package chart

import (
	"bytes"
	"fmt"
	"image/color"
	"io"
	"slices"
	"strings"

	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"
	"gonum.org/v1/plot/vg/vgsvg"
)

// svgFixes stretches images over their box, and names the font once, with fallbacks of the same widths.
var svgFixes = strings.NewReplacer(
	"<image ", `<image preserveAspectRatio="none" `,
	`xlink:href="data:image/jpg`, `xlink:href="data:image/png`,
	"font-family:Liberation Sans;font-variant:normal;font-weight:normal;font-style:normal;", "",
	"<svg ", `<svg font-family="Liberation Sans,Arial,Helvetica,sans-serif" stroke-linejoin="round" `,
)

// plainGroup is what vgsvg writes for a scale of 1, and its only way to start a group.
const plainGroup = `<g transform="scale(1,1)">`

// svgCanvas notes what vgsvg has no attribute for: the width of each text, and whose each mark is.
type svgCanvas struct {
	*vgsvg.Canvas
	arms []string
	// arm is the index of the arm whose colour is in use, or -1.
	arm           int
	texts, groups []string
}

func (c *svgCanvas) SetColor(ink color.Color) {
	own, _ := ink.(armInk)
	c.arm = slices.Index(c.arms, own.arm)
	c.Canvas.SetColor(ink)
}

func (c *svgCanvas) inLayer(mark func()) {
	if c.arm >= 0 {
		c.groups = append(c.groups, fmt.Sprintf(`<g class="arm-%d">`, c.arm))
		c.Push()
		c.Scale(1, 1)
		defer c.Pop()
	}
	mark()
}

func (c *svgCanvas) Stroke(path vg.Path) { c.inLayer(func() { c.Canvas.Stroke(path) }) }
func (c *svgCanvas) Fill(path vg.Path)   { c.inLayer(func() { c.Canvas.Fill(path) }) }

// FillString gives the text its width, so that the layout holds in a viewer that has none of the fonts.
func (c *svgCanvas) FillString(face font.Face, at vg.Point, text string) {
	c.texts = append(c.texts, fmt.Sprintf(`<text textLength="%.1f" lengthAdjust="spacingAndGlyphs" `, face.Width(text)))
	c.inLayer(func() { c.Canvas.FillString(face, at, text) })
}

// layers lets a page hide arms in a picture that runs no script. With the fragment #bare
// the picture has no arm's marks, and with #arm-N it has only those of arm N of Figure.Arms.
func (c *svgCanvas) layers() string {
	if c.groups == nil {
		return ""
	}
	targets, rules := `<g id="bare"/>`, "#bare:target~g [class]{display:none}[id^=arm]:target~g{visibility:hidden}"
	for i := range c.arms {
		if slices.Contains(c.groups, fmt.Sprintf(`<g class="arm-%d">`, i)) {
			rules += fmt.Sprintf("#arm-%d:target~g .arm-%[1]d{visibility:visible}", i)
		}
		targets += fmt.Sprintf(`<g id="arm-%d"/>`, i)
	}
	return "<style>" + rules + "</style>\n" + targets + "\n"
}

// WriteSVG draws the figure as SVG.
func (f *Figure) WriteSVG(w io.Writer) error {
	canvas := &svgCanvas{Canvas: vgsvg.New(f.sheet.size()), arms: f.Arms(), arm: -1}
	f.sheet.draw(draw.New(canvas))
	var drawn bytes.Buffer
	if _, err := canvas.WriteTo(&drawn); err != nil {
		return err
	}
	svg := replaceInTurn(replaceInTurn(svgFixes.Replace(drawn.String()), "<text ", canvas.texts), plainGroup, canvas.groups)
	_, err := io.WriteString(w, strings.Replace(svg, "<g ", canvas.layers()+"<g ", 1))
	return err
}

func replaceInTurn(text, old string, with []string) string {
	parts := strings.Split(text, old)
	for i := range with {
		parts[i+1] = with[i] + parts[i+1]
	}
	return strings.Join(parts, "")
}
