package report

import (
	"bytes"
	"crypto/sha256"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/ctlbench/ctlbench/harness/figure"
	"github.com/ctlbench/ctlbench/harness/internal/chart"
	"github.com/ctlbench/ctlbench/harness/internal/table"
	"github.com/ctlbench/ctlbench/internal/files"
)

// ledgerFile lists the files that a report wrote into figures/, each with a hash, so that an edited one is no longer the report's.
const ledgerFile = ".written"

// shownFigure is what the page needs of a figure.
type shownFigure struct {
	// Name is that of its files, without their extensions.
	Name    string  `json:"name"`
	Title   string  `json:"title"`
	Caption string  `json:"caption"`
	Width   float64 `json:"width"` // in points
	Height  float64 `json:"height"`
	PDF     bool    `json:"pdf,omitempty"`
	// Untitled says that the picture leaves its title to the caption.
	Untitled bool `json:"untitled,omitempty"`
	// Sentence and Headline are the figure's own. Arms are those of its layers, in order.
	Sentence string   `json:"sentence,omitempty"`
	Headline int      `json:"headline,omitempty"`
	Arms     []string `json:"arms,omitempty"`
}

func showFigure(f *figure.Figure, name string, opts Options) shownFigure {
	width, height := f.Size()
	return shownFigure{Name: name, Title: f.Title, Caption: f.Caption, Width: width, Height: height, PDF: opts.PDF, Untitled: opts.Columns > 0,
		Sentence: f.Sentence, Headline: f.Headline, Arms: f.Arms()}
}

type rendering struct {
	extension string
	content   bytes.Buffer
}

// render draws every figure in every format, on all cores.
func render(figures []*figure.Figure, pdf bool) ([][]*rendering, error) {
	all := make([][]*rendering, len(figures))
	var group errgroup.Group
	group.SetLimit(runtime.GOMAXPROCS(0))
	for i, f := range figures {
		writers := map[string]func(io.Writer) error{".png": f.WritePNG, ".svg": f.WriteSVG,
			".csv": func(w io.Writer) error { return table.Write(w, table.CSV, f.Data) }}
		if pdf {
			writers[".pdf"] = f.WritePDF
		}
		for extension, write := range writers {
			r := &rendering{extension: extension}
			all[i] = append(all[i], r)
			group.Go(func() error {
				if err := write(&r.content); err != nil {
					return fmt.Errorf("drawing %s%s: %w", f.Name, extension, err)
				}
				return nil
			})
		}
	}
	return all, group.Wait()
}

// writeFigures replaces the report's own files in dir.
func writeFigures(dir string, figures []*figure.Figure, opts Options) ([]shownFigure, error) {
	columns := make([]int, len(figures))
	for i := 0; opts.Columns > 0 && i < len(figures); i++ {
		columns[i] = chart.FitPaper(figures[i], opts.Columns)
	}
	rendered, err := render(figures, opts.PDF)
	if err != nil {
		return nil, err
	}
	old, err := readLedger(dir)
	if err != nil {
		return nil, err
	}
	shown, contents, fresh := make([]shownFigure, len(figures)), map[string][]byte{}, ledger{}
	for i, f := range figures {
		name, own := f.Name, map[string][]byte{}
		for n := 2; ; n++ {
			for _, r := range rendered[i] {
				own[name+r.extension] = r.content.Bytes()
			}
			if columns[i] > 0 {
				own[name+".tex"] = []byte(table.LaTeXFigure(name, f.Title+". "+f.Caption, columns[i]))
			}
			if !slices.ContainsFunc(slices.Collect(maps.Keys(own)), func(file string) bool { return old.blocks(dir, file, own[file]) }) {
				break
			}
			name, own = fmt.Sprint(f.Name, "-", n), map[string][]byte{}
		}
		for file, content := range own {
			contents[file], fresh[entryOf(file, content)] = content, true
		}
		shown[i] = showFigure(f, name, opts)
	}
	// The ledger lists both the old files and the new while they change, in case the process is killed.
	maps.Copy(old, fresh)
	if err := old.write(dir); err != nil {
		return nil, err
	}
	for name, content := range contents {
		if err := files.WriteBytes(filepath.Join(dir, name), content); err != nil {
			return nil, err
		}
	}
	for e := range old {
		if _, current := contents[e.name]; !current && old.owns(dir, e.name) {
			if err := os.Remove(filepath.Join(dir, e.name)); err != nil && !errors.Is(err, fs.ErrNotExist) {
				return nil, err
			}
		}
	}
	return shown, fresh.write(dir)
}

type (
	ledger      map[ledgerEntry]bool
	ledgerEntry struct{ name, hash string }
)

func entryOf(name string, content []byte) ledgerEntry {
	sum := sha256.Sum256(content)
	return ledgerEntry{name, fmt.Sprintf("%x", sum[:8])}
}

func readLedger(dir string) (ledger, error) {
	text, err := os.ReadFile(filepath.Join(dir, ledgerFile))
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	l := ledger{}
	for line := range strings.Lines(string(text)) {
		if fields := strings.Fields(line); len(fields) == 2 && fields[0] == filepath.Base(fields[0]) {
			l[ledgerEntry{fields[0], fields[1]}] = true
		}
	}
	return l, nil
}

func (l ledger) write(dir string) error {
	var lines []string
	for e := range l {
		lines = append(lines, e.name+" "+e.hash+"\n")
	}
	slices.Sort(lines)
	return files.WriteBytes(filepath.Join(dir, ledgerFile), []byte(strings.Join(lines, "")))
}

// owns reports whether the file is as a report left it.
func (l ledger) owns(dir, name string) bool {
	content, err := os.ReadFile(filepath.Join(dir, name))
	return err == nil && l[entryOf(name, content)]
}

// blocks reports whether writing the content would destroy someone else's file.
func (l ledger) blocks(dir, name string, content []byte) bool {
	if _, err := os.Lstat(filepath.Join(dir, name)); err != nil {
		return false
	}
	present, err := os.ReadFile(filepath.Join(dir, name))
	return err != nil || !bytes.Equal(present, content) && !l[entryOf(name, present)]
}
