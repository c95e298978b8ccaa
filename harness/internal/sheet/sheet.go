// Package sheet reads CSV files as programs, people and spreadsheets save them: with a byte-order
// mark, any line ending, semicolons or tabs, decimal commas, empty rows and a title above the header.
package sheet

import (
	"bufio"
	"bytes"
	"encoding/csv"
	"errors"
	"fmt"
	"io"
	"os"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/ctlbench/ctlbench/internal/csvtext"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/runes"
	"golang.org/x/text/transform"
)

// MaxBytes is the size of the largest file that Read takes.
const MaxBytes = 1 << 30

// headBytes is how far into a file the header is looked for.
const headBytes = 1 << 16

// Column is a column that a caller wants.
type Column struct {
	// Names are its spellings, the usual one first. Letter case, spaces, hyphens and underscores do not count.
	Names []string
	// Otherwise holds further groups of names. A group counts only if the header has no name of an earlier one.
	Otherwise [][]string
	Required  bool
}

// ErrColumns is the error for a header that lacks a required column, or has two that could be the same one.
var ErrColumns = errors.New("cannot tell its columns")

// Sheet is an open file at one of its rows. Columns are named by their place in the list given to Read.
// The first cell that cannot be read ends the rows, with an error that names its file and line.
type Sheet struct {
	// Above is the text above the header.
	Above string

	name    string
	columns []Column
	// places holds each column's place in a row, or -1.
	places   []int
	header   []string
	reader   *csv.Reader
	row      []string
	skipped  int // lines above the first row
	decimals []byte
	err      error
}

// Read finds the file's header, which is the first line that has all required
// columns, and calls each at every row. It stops at the first error.
func Read(path string, columns []Column, each func(*Sheet)) error {
	return ReadAny(path, func([]byte) []Column { return columns }, each)
}

// ReadAny is Read for a file whose first lines say which columns to look for.
func ReadAny(path string, columns func(head []byte) []Column, each func(*Sheet)) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	if info, err := file.Stat(); err == nil && info.Size() > MaxBytes {
		return fmt.Errorf("%s: %w", path, errTooLarge)
	}
	return read(path, file, columns, each)
}

// ReadFrom is Read for a file that is open already.
func ReadFrom(name string, file io.Reader, columns []Column, each func(*Sheet)) error {
	return read(name, file, func([]byte) []Column { return columns }, each)
}

func read(name string, file io.Reader, columns func(head []byte) []Column, each func(*Sheet)) error {
	s, err := open(name, file, columns)
	if err != nil {
		return err
	}
	for s.next() {
		each(s)
	}
	return s.err
}

func open(name string, file io.Reader, columns func(head []byte) []Column) (*Sheet, error) {
	text := bufio.NewReaderSize(transform.NewReader(&limited{file, MaxBytes}, unicode.BOMOverride(transform.Nop)), headBytes)
	head, err := text.Peek(headBytes)
	if err != nil && !errors.Is(err, io.EOF) {
		return nil, fmt.Errorf("%s: %w", name, err)
	}
	var rest io.Reader = text
	if !bytes.Contains(head, []byte("\n")) {
		head = bytes.ReplaceAll(head, []byte("\r"), []byte("\n"))
		rest = transform.NewReader(text, runes.If(runes.Predicate(isReturn), runes.Map(func(rune) rune { return '\n' }), nil))
	}
	if len(bytes.TrimSpace(head)) == 0 {
		return nil, fmt.Errorf("%s is empty", name)
	}
	s := &Sheet{name: name, columns: columns(head)}
	// A title may be one column's name, so a line that names two is looked for first.
	separator, start, end, err := s.findHeader(head, 2)
	if end == 0 {
		separator, start, end, err = s.findHeader(head, 1)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w: %w", name, ErrColumns, err)
	}
	s.Above, s.decimals = string(head[:start]), decimalMarks(head[end:], separator, len(s.header))
	_, err = text.Discard(end)
	s.reader = newReader(rest, separator)
	return s, err
}

// findHeader returns the bounds of the first line that has the required columns, and at least so many in all.
func (s *Sheet) findHeader(head []byte, atLeast int) (separator rune, start, end int, err error) {
	s.places, s.skipped = nil, 0
	nearest, missing := 0, s.missing()
	for line := range bytes.Lines(head) {
		s.skipped++
		for _, separator := range ",;\t|" {
			s.header, _ = newReader(bytes.NewReader(line), separator).Read() // a line that is not CSV is not the header
			found, err := s.place()
			if len(s.missing()) == 0 && found >= atLeast {
				return separator, start, start + len(line), err
			}
			if found > nearest {
				nearest, missing = found, s.missing()
			}
		}
		start += len(line)
	}
	return 0, 0, 0, fmt.Errorf("no header line has %s", strings.Join(missing, " and "))
}

func isReturn(r rune) bool { return r == '\r' }

func newReader(text io.Reader, separator rune) *csv.Reader {
	reader := csv.NewReader(text)
	reader.Comma, reader.FieldsPerRecord, reader.ReuseRecord, reader.TrimLeadingSpace = separator, -1, true, separator != '\t'
	return reader
}

// limited fails, where an io.LimitedReader would pass a cut file for a whole one.
type limited struct {
	io.Reader
	left int
}

func (l *limited) Read(p []byte) (int, error) {
	n, err := l.Reader.Read(p)
	if l.left -= n; l.left < 0 {
		return 0, errTooLarge
	}
	return n, err
}

var errTooLarge = errors.New("it is larger than the limit of 1 GiB")

var separatorsInName = strings.NewReplacer(" ", "", "-", "", "_", "")

// SameName reports whether two texts name the same column.
func SameName(a, b string) bool { return plainName(a) == plainName(b) }

func plainName(name string) string {
	return separatorsInName.Replace(strings.ToLower(strings.TrimSpace(name)))
}

// place finds the columns in the header, and counts them.
func (s *Sheet) place() (found int, err error) {
	for len(s.header) > 0 && strings.TrimSpace(s.header[len(s.header)-1]) == "" {
		s.header = s.header[:len(s.header)-1]
	}
	s.places = slices.Repeat([]int{-1}, len(s.columns))
	places := map[string][]int{}
	for place, cell := range s.header {
		places[plainName(cell)] = append(places[plainName(cell)], place)
	}
	for i, column := range s.columns {
		for _, group := range append([][]string{column.Names}, column.Otherwise...) {
			var matches []int
			for _, name := range group {
				matches = append(matches, places[plainName(name)]...)
			}
			if len(matches) > 1 {
				err = fmt.Errorf("both %q and %q could be %s", s.header[matches[0]], s.header[matches[1]], group[0])
			}
			if len(matches) > 0 {
				s.places[i], found = matches[0], found+1
				break
			}
		}
	}
	return found, err
}

func (s *Sheet) missing() (names []string) {
	for i, column := range s.columns {
		if column.Required && (s.places == nil || !s.Has(i)) {
			name := column.Names[0]
			if len(column.Names) > 1 {
				name += " (or " + strings.Join(column.Names[1:], ", ") + ")"
			}
			names = append(names, name)
		}
	}
	return names
}

// Has reports whether the file has a column.
func (s *Sheet) Has(column int) bool { return s.places[column] >= 0 }

// Name returns a column's name as the header spells it.
func (s *Sheet) Name(column int) string {
	if !s.Has(column) {
		return s.columns[column].Names[0]
	}
	return strings.TrimSpace(s.header[s.places[column]])
}

// next moves to the next row, past empty ones and repeats of the header. It reports whether there is one.
func (s *Sheet) next() bool {
	for s.err == nil {
		row, err := s.reader.Read()
		if parse, ok := errors.AsType[*csv.ParseError](err); ok {
			s.err = fmt.Errorf("%s:%d: %w", s.name, s.skipped+parse.StartLine, parse.Err)
		} else if err != nil && !errors.Is(err, io.EOF) {
			s.err = fmt.Errorf("%s: %w", s.name, err)
		}
		if err != nil {
			return false
		}
		s.row = row
		filled := len(row)
		for filled > 0 && strings.TrimSpace(row[filled-1]) == "" {
			filled--
		}
		switch {
		case filled == 0 || slices.Equal(row[:filled], s.header):
		case filled > len(s.header) || len(row) < len(s.header):
			s.Fail("the row has %d cells and the header %d: is it cut short, or were two rows written over each other?", len(row), len(s.header))
		default:
			return true
		}
	}
	return false
}

// Line returns the number of the row's line in the file.
func (s *Sheet) Line() int {
	line, _ := s.reader.FieldPos(0)
	return s.skipped + line
}

// Fail ends the rows with an error about this one, unless there is an error already.
func (s *Sheet) Fail(format string, args ...any) {
	if s.err == nil {
		s.err = fmt.Errorf("%s:%d: %s", s.name, s.Line(), fmt.Sprintf(format, args...))
	}
}

func (s *Sheet) cell(column int) string {
	if !s.Has(column) {
		return ""
	}
	return strings.TrimSpace(s.row[s.places[column]])
}

// Empty reports whether a cell is blank, or its column is absent.
func (s *Sheet) Empty(column int) bool { return s.cell(column) == "" }

// Text returns a cell without the apostrophe that keeps it from being a formula.
func (s *Sheet) Text(column int) string {
	text := s.cell(column)
	if !utf8.ValidString(text) {
		s.Fail("%s %q is not UTF-8: save the file as CSV UTF-8", s.Name(column), text)
	}
	return csvtext.Unescape(text)
}
