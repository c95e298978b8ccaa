// Package table holds one table type and writes it as text, Markdown, LaTeX, CSV and JSON.
// Users' text stays text in each.
package table

import (
	"cmp"
	"io"
	"slices"
	"strings"

	"github.com/ctlbench/ctlbench/internal/choice"
)

// Table is a titled grid with notes below it.
type Table struct {
	// Name identifies the table in CSV and JSON, as first_success does.
	Name    string
	Title   string
	Columns []Column
	// Rows hold one cell for each column.
	Rows  [][]Cell
	Notes []string
}

// Column describes one column.
type Column struct {
	// Key is its name in CSV and JSON, and Title its heading for people.
	// A column that lacks one of them is left out there.
	Key, Title string
	Kind       Kind
}

// Kind says what a column's cells hold, and so which fields they become in CSV and JSON.
type Kind int

// The kinds of column. A number that is not known or not finite is empty in CSV and null in JSON.
const (
	Words     Kind = iota // KEY, as text
	Numbers               // KEY
	Estimates             // KEY, KEY_low and KEY_high
	Quantiles             // those and KEY_limit, the time past which a missing value or upper bound lies
)

// Texts returns a cell of words for each text.
func Texts(texts ...string) (cells []Cell) {
	for _, text := range texts {
		cells = append(cells, Text(text))
	}
	return cells
}

// Add appends a row.
func (t *Table) Add(cells ...Cell) { t.Rows = append(t.Rows, cells) }

// Note appends a note, unless the table has it.
func (t *Table) Note(note string) {
	if !slices.Contains(t.Notes, note) {
		t.Notes = append(t.Notes, note)
	}
}

// Heading returns the title without its closing remark in brackets.
func (t Table) Heading() string {
	if at := strings.LastIndex(t.Title, " ("); at > 0 && strings.HasSuffix(t.Title, ")") {
		return t.Title[:at]
	}
	return t.Title
}

// Shown returns the table as people see it: without the columns that have no Title.
func (t Table) Shown() Table {
	return t.only(func(column int) bool { return t.Columns[column].Title != "" })
}

// Without leaves out each column in which every cell is as chosen.
func (t Table) Without(chosen func(Column, Cell) bool) Table {
	return t.only(func(column int) bool {
		return slices.ContainsFunc(t.Rows, func(row []Cell) bool { return !chosen(t.Columns[column], row[column]) })
	})
}

// Lifted moves each chosen column that is the same in all rows into a note, which leaves room for the numbers.
func (t Table) Lifted(chosen func(column int) bool) Table {
	var shared []string
	lifted := t.only(func(column int) bool {
		if len(t.Rows) == 0 || !chosen(column) || slices.ContainsFunc(t.Rows, func(row []Cell) bool { return row[column].Text != t.Rows[0][column].Text }) {
			return true
		}
		shared = append(shared, t.Columns[column].Title+": "+cmp.Or(t.Rows[0][column].Text, Missing))
		return false
	})
	if shared != nil {
		lifted.Notes = slices.Concat([]string{"In every row, " + strings.Join(shared, "; ") + "."}, t.Notes)
	}
	return lifted
}

func (t Table) only(keep func(column int) bool) Table {
	part := t
	part.Columns, part.Rows = nil, make([][]Cell, len(t.Rows))
	for i, column := range t.Columns {
		if !keep(i) {
			continue
		}
		part.Columns = append(part.Columns, column)
		for r, row := range t.Rows {
			part.Rows[r] = append(part.Rows[r], row[i])
		}
	}
	return part
}

// Format is a way to write tables.
type Format string

// The formats.
const (
	Plain    Format = "text"
	Markdown Format = "markdown"
	LaTeX    Format = "latex"
	CSV      Format = "csv"
	JSON     Format = "json"
)

// Write writes the tables. In CSV they share one header, and the column "table" names each row's table.
func Write(w io.Writer, format Format, tables ...Table) error {
	switch format {
	case Plain:
		return writeEach(w, tables, plain)
	case Markdown:
		return writeEach(w, tables, markdown)
	case LaTeX:
		_, err := io.WriteString(w, latexTables(tables))
		return err
	case CSV:
		return writeCSV(w, tables)
	case JSON:
		return writeJSON(w, tables)
	}
	return choice.Unknown("format", string(format), []string{string(Plain), string(Markdown), string(LaTeX), string(CSV), string(JSON)})
}
