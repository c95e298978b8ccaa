package table

import (
	"fmt"
	"io"
	"strings"
	"unicode"

	"github.com/rivo/uniseg"
)

// noteWidth is where plain text wraps its notes.
const noteWidth = 118

func writeEach(w io.Writer, tables []Table, format func(Table) string) error {
	texts := make([]string, len(tables))
	for i, t := range tables {
		texts[i] = format(t.Shown())
	}
	_, err := io.WriteString(w, strings.Join(texts, "\n"))
	return err
}

// printable keeps text on one line, and keeps it from steering a terminal.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsControl(r) {
			return ' '
		}
		return r
	}, text)
}

// grid returns the heading and the rows, escaped, with each column padded to one width.
func grid(t Table, escape func(string) string) [][]string {
	lines := make([][]string, 1+len(t.Rows))
	for c, column := range t.Columns {
		texts := []string{column.Title}
		for _, row := range t.Rows {
			texts = append(texts, row[c].Text)
		}
		widths, widest := make([]int, len(texts)), 0
		for i := range texts {
			texts[i] = escape(printable(texts[i]))
			widths[i] = uniseg.StringWidth(texts[i])
			widest = max(widest, widths[i])
		}
		for i, text := range texts {
			if padding := strings.Repeat(" ", widest-widths[i]); column.Kind == Numbers {
				lines[i] = append(lines[i], padding+text)
			} else {
				lines[i] = append(lines[i], text+padding)
			}
		}
	}
	return lines
}

func plain(t Table) string {
	var out strings.Builder
	fmt.Fprintln(&out, printable(t.Title))
	for _, line := range grid(t, func(text string) string { return text }) {
		fmt.Fprintln(&out, strings.TrimRight(strings.Join(line, "  "), " "))
	}
	for _, note := range t.Notes {
		line := " "
		for word := range strings.FieldsSeq(printable(note)) {
			if len(line)+len(word) >= noteWidth {
				fmt.Fprintln(&out, line)
				line = "   "
			}
			line += " " + word
		}
		fmt.Fprintln(&out, line)
	}
	return out.String()
}

// Square brackets stay as they are, for the intervals' sake: a link needs "](" or a definition.
var markdownEscape = strings.NewReplacer(
	`\`, `\\`, "`", "\\`", "*", `\*`, "_", `\_`, "|", `\|`, "~", `\~`, "$", `\$`, "#", `\#`, "](", `]\(`,
	"<", "&lt;", "&", "&amp;").Replace

func markdown(t Table) string {
	var out strings.Builder
	fmt.Fprintf(&out, "### %s\n\n", markdownEscape(printable(t.Title)))
	for i, line := range grid(t, markdownEscape) {
		fmt.Fprintf(&out, "| %s |\n", strings.Join(line, " | "))
		if i == 0 {
			fmt.Fprintf(&out, "|%s\n", alignments(t))
		}
	}
	for _, note := range t.Notes {
		fmt.Fprintf(&out, "\n%s\n", markdownEscape(printable(note)))
	}
	return out.String()
}

func alignments(t Table) string {
	var out strings.Builder
	for _, column := range t.Columns {
		if column.Kind == Numbers {
			out.WriteString("--:|")
		} else {
			out.WriteString("---|")
		}
	}
	return out.String()
}
