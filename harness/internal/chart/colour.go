package chart

import (
	_ "embed"
	"image/color"
	"slices"
	"strings"

	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/draw"

	"github.com/ctlbench/ctlbench/harness/internal/metric"
)

// RGB returns an opaque colour.
func RGB(hex uint32) color.NRGBA {
	return color.NRGBA{uint8(hex >> 16), uint8(hex >> 8), uint8(hex), 0xff}
}

// armInk is a colour that names an arm. What is drawn with it disappears when a reader hides that arm.
type armInk struct {
	color.Color
	arm string
}

// Tie returns a colour for marks that belong to one arm.
func Tie(a *metric.Arm, ink color.Color) color.Color { return armInk{Plain(ink), a.Label} }

// Plain returns a colour without its tie to an arm, for a mark that several arms share.
func Plain(ink color.Color) color.Color {
	if own, is := ink.(armInk); is {
		return own.Color
	}
	return ink
}

// tied returns a colour with the tie that another has to an arm, if any.
func tied(ink, like color.Color) color.Color {
	if own, is := like.(armInk); is {
		return armInk{ink, own.arm}
	}
	return ink
}

// Faded returns a colour with an opacity from 0 to 1.
func Faded(ink color.Color, opacity float64) color.Color {
	c := color.NRGBAModel.Convert(Plain(ink)).(color.NRGBA)
	c.A = uint8(255 * opacity)
	return tied(c, ink)
}

// The colours of figures that show no arms apart, and of a cell that has no value.
var (
	Red              = pens[0].Color
	Blue             = pens[1].Color
	Orange           = pens[3].Color
	BlankInk         = RGB(0xe4e4e4)
	axisInk, gridInk = RGB(0x444444), RGB(0xe8e8e8)
)

// GuidePen draws a reference value.
var GuidePen = dotted(axisInk)

// pens are the colours of Okabe and Ito without their yellow, then some of Paul Tol's. No dozen
// colours stay apart for every colour-blind reader, so the later ones are dashed as well.
var pens = [...]draw.LineStyle{
	Pen(0xd55e00), Pen(0x0072b2), Pen(0x009e73), Pen(0xe69f00), Pen(0xcc79a7), Pen(0x56b4e9), Pen(0x000000),
	Pen(0x332288, 5, 2), Pen(0x882255, 5, 2), Pen(0x888888, 5, 2), Pen(0x999933, 7, 2, 2, 2), Pen(0x117733, 7, 2, 2, 2),
}

// MaxCurves is the most arms whose curves share a panel.
const MaxCurves = len(pens)

// Pen returns the style of a curve.
func Pen(hex uint32, dashes ...vg.Length) draw.LineStyle {
	return draw.LineStyle{Color: RGB(hex), Width: 1.3, Dashes: dashes}
}

// Solid returns an unbroken line.
func Solid(ink color.Color, width vg.Length) draw.LineStyle {
	return draw.LineStyle{Color: ink, Width: width}
}

// reserved has a line for each pen. In any study, the first label on the line that occurs gets that pen.
//
//go:embed reserved.txt
var reserved string

func dotted(ink color.Color) draw.LineStyle {
	return draw.LineStyle{Color: ink, Width: 1, Dashes: []vg.Length{1, 1.6}}
}

// Pens gives each of a study's distinct labels one pen. If there are too many to tell apart, only the reserved labels get one.
func Pens(labels []string) map[string]draw.LineStyle {
	assigned, taken := map[string]draw.LineStyle{}, [len(pens)]bool{}
	for i, line := range strings.Split(reserved, "\n") {
		for label := range strings.FieldsSeq(line) {
			if slices.Contains(labels, label) && !taken[i] {
				if assigned[label], taken[i] = pens[i], true; len(labels) == 1 {
					assigned[label] = Solid(pens[i].Color, pens[i].Width)
				}
			}
		}
	}
	for _, label := range labels {
		if _, has := assigned[label]; !has && len(labels) <= len(pens) {
			free := slices.Index(taken[:], false)
			assigned[label], taken[free] = pens[free], true
		}
	}
	return assigned
}
