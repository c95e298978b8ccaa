package table

import (
	"fmt"
	"math"
	"regexp"
	"slices"
	"strings"
)

// Sizes in TeX's points. The text of an article at 10 points is 345 by 550, and a column of a paper is at least 229 wide.
const (
	pageWidth, pageHeight, columnWidth = 344.0, 505.0, 228.0
	lineHeight, columnGap              = 9.5, 6.0
	// longWord is the width from which a word in a cell may be broken.
	longWord = 48.0
	// mostLines is about the most that one cell is wrapped to.
	mostLines = 25
)

// latexTables writes floats that need only the package booktabs, and that fit an article's page. It wraps cells and moves what
// all rows share into a note. A table that is still too wide becomes blocks in one float, and one that is too long becomes several floats.
func latexTables(tables []Table) string {
	var out strings.Builder
	labels := map[string]bool{}
	for _, t := range tables {
		for _, float := range paged(narrowed(t.Shown())) {
			stem := "tab:" + slug(t.Heading())
			label := stem
			for n := 2; labels[label]; n++ {
				label = fmt.Sprint(stem, "-", n)
			}
			// LaTeX can hold back only 18 floats in some releases.
			if labels[label] = true; len(labels)%16 == 0 {
				out.WriteString("\\clearpage\n\n")
			}
			out.WriteString(float.latex(label))
		}
	}
	return out.String()
}

var notInLabel = regexp.MustCompile(`[^a-z0-9]+`)

func slug(text string) string {
	return strings.Trim(notInLabel.ReplaceAllString(strings.ToLower(text), "-"), "-")
}

// block is some columns of a table, with the width of each.
type block struct {
	Table
	widths []float64
	// wrapped marks the columns that are narrower than their text.
	wrapped []bool
	// spare is the width of the page that is left over, which is negative if the block does not fit.
	spare float64
}

// extent returns the width of a column if its heading and cells are wrapped at a limit. A number and an interval each stay whole.
func extent(t Table, column int, limit float64) float64 {
	_, _, width := typeset(t.Columns[column].Title, limit)
	for _, row := range t.Rows {
		parts, room := []string{row[column].Text}, limit
		if value, interval, has := strings.Cut(parts[0], " ["); has && t.Columns[column].Kind != Words && !math.IsInf(limit, 1) {
			parts, room = []string{value, "[" + interval}, math.Inf(1)
		}
		for _, part := range parts {
			_, _, w := typeset(part, room)
			width = max(width, w)
		}
	}
	return math.Ceil(width)
}

// newBlock starts with all columns wrapped, and shares out the rest of the page: first to words, then to numbers.
func newBlock(t Table) block {
	b, whole := block{Table: t, spare: pageWidth + columnGap}, make([]float64, len(t.Columns))
	for c, column := range t.Columns {
		whole[c] = extent(t, c, math.Inf(1))
		limit := max(longWord, whole[c]/mostLines)
		if column.Kind != Words {
			limit = 0
			for _, row := range append(slices.Clone(t.Rows), t.heads()) {
				for _, w := range words(row[c].Text, 2*longWord) {
					limit = max(limit, w.width)
				}
			}
		}
		b.widths = append(b.widths, min(extent(t, c, limit), whole[c]))
		b.spare -= b.widths[c] + columnGap
	}
	for grown := true; grown; {
		grown = false
		for c, column := range t.Columns {
			if b.spare >= 1 && column.Kind == Words && b.widths[c] < whole[c] {
				b.widths[c], b.spare, grown = b.widths[c]+1, b.spare-1, true
			}
		}
	}
	for c := range t.Columns {
		if more := whole[c] - b.widths[c]; more <= b.spare {
			b.widths[c], b.spare = whole[c], b.spare-more
		}
		b.wrapped = append(b.wrapped, b.widths[c] < whole[c])
	}
	return b
}

// narrowed returns the table as blocks that fit the page's width. Each starts with the columns of words that name a row.
func narrowed(t Table) (blocks []block) {
	if slices.Contains(newBlock(t).wrapped, true) {
		results := slices.IndexFunc(t.Columns, func(c Column) bool { return c.Kind >= Estimates })
		t = t.Lifted(func(c int) bool {
			return c > 0 && !slices.Contains([]string{"verdict", "result"}, t.Columns[c].Key) && (c < results || t.Columns[c].Kind == Words)
		})
	}
	names := min(max(slices.IndexFunc(t.Columns, func(c Column) bool { return c.Kind != Words }), 1), 3)
	for count := 1; ; count++ {
		each := max((len(t.Columns)-names+count-1)/count, 1)
		for from := names; from == names || from < len(t.Columns); from += each {
			blocks = append(blocks, newBlock(t.only(func(c int) bool { return c < names || from <= c && c < from+each })))
		}
		if each == 1 || !slices.ContainsFunc(blocks, func(b block) bool { return b.spare < 0 }) {
			return blocks
		}
		blocks = nil
	}
}

func (t Table) heads() (cells []Cell) {
	for _, column := range t.Columns {
		cells = append(cells, Text(column.Title))
	}
	return cells
}

// row returns one row as LaTeX, and its height.
func (b block) row(cells []Cell) (tex string, height float64) {
	texts, lines, end := make([]string, len(cells)), 1, ` \\`
	for c, cell := range cells {
		if !b.wrapped[c] {
			texts[c], _, _ = typeset(cell.Text, math.Inf(1))
			continue
		}
		text, n, _ := typeset(cell.Text, b.widths[c])
		if value, interval, has := strings.Cut(text, " {[}"); has && b.Columns[c].Kind != Words {
			text, n = value+`\\\mbox{[`+interval+"}", 2
		}
		// \raggedright takes over \\.
		texts[c], lines, end = `\raggedright `+text, max(lines, n), ` \tabularnewline`
		if b.Columns[c].Kind == Numbers {
			texts[c] = `\raggedleft ` + text
		}
	}
	if height = lineHeight * float64(lines); lines > 1 {
		height, end = height+2, end+`\addlinespace[2pt]`
	}
	return strings.Join(texts, " & ") + end + "\n", height
}

// tabular sets some rows under the heading.
func (b block) tabular(rows []string) string {
	var columns strings.Builder
	for c, column := range b.Columns {
		switch {
		case b.wrapped[c]:
			fmt.Fprintf(&columns, "p{%gpt}", b.widths[c])
		case column.Kind == Numbers:
			columns.WriteString("r")
		default:
			columns.WriteString("l")
		}
	}
	head, _ := b.row(b.heads())
	return fmt.Sprintf("\\setlength{\\tabcolsep}{%gpt}\n\\begin{tabular}{@{}%s@{}}\n\\toprule\n%s\\midrule\n%s\\bottomrule\n\\end{tabular}\\par\\smallskip\n",
		b.gap()/2, &columns, head, strings.Join(rows, ""))
}

// gap returns the space between columns, which is up to twice the least.
func (b block) gap() float64 {
	return columnGap + min(math.Floor(max(b.spare, 0)/float64(len(b.Columns))), columnGap)
}

// float is what one page holds of a table.
type float struct {
	caption string
	blocks  []block
	// rows are those of each block, as LaTeX.
	rows  [][]string
	notes []string
}

// paged splits the rows and the notes among floats that each fit the page's height.
func paged(blocks []block) (floats []*float) {
	t := blocks[0].Table
	_, captionLines, _ := typeset(t.Title, 0.7*pageWidth)
	room, left := pageHeight-14.5*float64(captionLines), -1.0
	for _, b := range blocks {
		_, height := b.row(b.heads())
		room -= height + 15 // and the rules
	}
	with := func(height float64) *float {
		if left -= height; left < 0 {
			floats, left = append(floats, &float{caption: t.Heading() + ", continued", blocks: blocks, rows: make([][]string, len(blocks))}), room-height
		}
		return floats[len(floats)-1]
	}
	for r := range t.Rows {
		rows, sum := make([]string, len(blocks)), 0.0
		for i, b := range blocks {
			var height float64
			rows[i], height = b.row(b.Rows[r])
			sum += height
		}
		if sum > room && len(blocks) > 1 {
			return append(paged(blocks[:1]), paged(blocks[1:])...)
		}
		f := with(sum)
		for i := range rows {
			f.rows[i] = append(f.rows[i], rows[i])
		}
	}
	for _, note := range t.Notes {
		text, lines, _ := typeset(note, columnWidth)
		f := with(lineHeight * float64(lines))
		f.notes = append(f.notes, text)
	}
	if floats == nil {
		with(0)
	}
	floats[0].caption = t.Title
	return floats
}

func (f *float) latex(label string) string {
	var body strings.Builder
	name := "table"
	for i, b := range f.blocks {
		// The starred float spans both columns of a paper that has two.
		if pageWidth-b.spare+(b.gap()-columnGap)*float64(len(b.Columns)) > columnWidth {
			name = "table*"
		}
		if f.rows[i] != nil || f.notes == nil {
			body.WriteString(b.tabular(f.rows[i]))
		}
	}
	for _, note := range f.notes {
		fmt.Fprintf(&body, "{\\raggedright %s\\par}\n", note)
	}
	return fmt.Sprintf("\\begin{%s}[tp]\n%s\\centering\\fontsize{8}{%g}\\selectfont\\frenchspacing\\smallskip\n%s\\end{%[1]s}\n\n", name, latexCaption(f.caption, label), lineHeight, &body)
}

// latexCaption lets TeX stretch its lines, since it cannot hyphenate most names of arms.
func latexCaption(caption, label string) string {
	text, _, _ := typeset(caption, 2*longWord)
	return fmt.Sprintf("\\setlength{\\emergencystretch}{10em}\n\\caption{%s}\n\\label{%s}\n", text, label)
}

// LaTeXFigure returns a float, one column wide or two, for a PDF file of a safe name. It needs the package graphicx.
func LaTeXFigure(name, caption string, columns int) string {
	environment := map[int]string{1: "figure", 2: "figure*"}[columns]
	_, lines, _ := typeset(caption, 0.8*columnWidth*float64(columns))
	return fmt.Sprintf("\\begin{%s}[tp]\n\\centering\n\\includegraphics[width=\\linewidth,height=\\dimexpr\\textheight-%dpt\\relax,keepaspectratio]{%s.pdf}\n%s\\end{%[1]s}\n",
		environment, min(30+14*lines, 400), name, latexCaption(caption, "fig:"+name))
}
