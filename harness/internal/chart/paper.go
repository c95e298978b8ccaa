package chart

import (
	"slices"
	"strings"

	"gonum.org/v1/plot/vg"
)

// The widths of one column and of two, as ICML and AISTATS have them: 3.25 and 6.75 inches.
const oneColumn, twoColumns vg.Length = 234, 486

// paperScale brings the text down to between 7 and 8 points, which is a little under a paper's captions.
const paperScale = 0.85

// tallest is the most height that a figure takes in one column, which leaves room for its caption.
const tallest vg.Length = 420

// FitPaper lays a figure out anew, to span one column of a paper or two, and leaves its title to the caption.
// It returns the columns taken: two, for a figure that could not be made out in one.
func FitPaper(f *Figure, columns int) int {
	s, across := f.sheet, 1
	if len(s.Panels) > 2 && s.indent == 0 && !slices.ContainsFunc(s.Panels, needsAColumn) {
		across = 2
	}
	rows := (len(s.Panels) + across - 1) / across
	if s.Aside != nil || s.gallery != nil && s.Columns > 3 || s.gallery == nil && across < s.Columns && paperScale*vg.Length(rows)*s.RowHeight > tallest {
		columns = 2
	}
	if s.scale, s.Width = paperScale, []vg.Length{oneColumn, twoColumns}[columns-1]/paperScale; s.gallery != nil {
		s.LayOutGallery(*s.gallery, s.Columns)
	} else if columns == 1 {
		s.reflow(across)
	}
	return columns
}

func needsAColumn(p *Panel) bool {
	return p != nil && (p.Bar != nil || lettering(labelSize).Width(p.Title) > oneColumn/2)
}

// reflow puts fewer panels in a row. Each that then starts a row gets the labels of the one that started its row before.
func (s *Sheet) reflow(columns int) {
	old := s.Columns
	if s.Columns = min(old, columns); s.indent > 0 {
		s.Panels[0].Y.Names = slices.Clone(s.rowNames)
		s.indentFor(s.Panels[0].Y.Names)
	}
	for i, p := range slices.Backward(s.Panels) {
		first := s.Panels[i-i%old]
		if i%s.Columns == 0 && strings.TrimSpace(p.Y.Label) == "" {
			p.Y.Label = first.Y.Label
		}
		if p.X.Short = p.X.Short || s.Columns > 1 || s.indent > 0; s.indent > 0 {
			p.Y.Names = first.Y.Names
		}
	}
}
