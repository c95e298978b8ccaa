// Package report turns records into tables, figures and one offline page.
//
// It works in two stages. Study needs a folder's records, and leaves a summary beside them.
// Combine needs only summaries and figures, so it also works on published folders, which keep no episodes.
package report

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"regexp"

	"github.com/ctlbench/ctlbench/harness/figure"
	"github.com/ctlbench/ctlbench/harness/internal/table"
	"github.com/ctlbench/ctlbench/harness/record"
	"github.com/ctlbench/ctlbench/harness/summary"
	"github.com/ctlbench/ctlbench/internal/files"
)

// What a report writes into a result folder.
const (
	PageFile    = "report.html"
	SummaryFile = "summary.json"
	TablesFile  = "summary.csv"
	FiguresDir  = "figures"
)

// signatures are how each file starts if a report wrote it.
var signatures = map[string]*regexp.Regexp{
	PageFile:    regexp.MustCompile(`^<!doctype html>\s*<meta name="generator" content="ctlbench">`),
	SummaryFile: regexp.MustCompile(`^\{\s*"ctlbench_summary"`),
	TablesFile:  regexp.MustCompile(`^table(,arm,env,n,failed,|\s*$)`),
}

// Options vary what Study writes.
type Options struct {
	// PDF adds a PDF of each figure.
	PDF bool
	// Link makes the page refer to the files in figures/ instead of holding copies.
	Link bool
	// Columns, if 1 or 2, lays the figures out for that many columns of a paper, and adds a PDF and a LaTeX float of each.
	Columns int
	// Summary, if not nil, is summary.New of the results, which is then not computed again.
	Summary *summary.Study
}

// Study writes summary.json, summary.csv, figures/ and report.html into a result folder.
// It removes the figures of an earlier report, and never replaces a file that it did not write.
func Study(dir string, results *record.Results, opts Options) error {
	if opts.Columns < 0 || opts.Columns > 2 {
		return fmt.Errorf("a figure spans 1 or 2 columns, not %d", opts.Columns)
	}
	opts.PDF = opts.PDF || opts.Columns > 0
	if err := mayReplace(dir, PageFile, SummaryFile, TablesFile); err != nil {
		return err
	}
	study := opts.Summary
	if study == nil {
		study = summary.New(results)
	}
	figures, err := writeFigures(filepath.Join(dir, FiguresDir), figure.All(results, study), opts)
	if err != nil {
		return err
	}
	tables := study.Tables()
	digest := newDigest(results, study, tables, figures)
	err = errors.Join(
		files.Write(filepath.Join(dir, TablesFile), func(w io.Writer) error { return table.Write(w, table.CSV, tables...) }),
		digest.write(dir))
	if err != nil {
		return err
	}
	return writePage(dir, []*section{{digest: digest, dir: dir}}, opts.Link)
}

// Combine writes root/report.html from what Study left in the folders. The page holds its figures and their data.
func Combine(root string, dirs []string) error { return combine(root, dirs, false) }

// CombineLinked is Combine with a small page, which refers to the folders' figures.
func CombineLinked(root string, dirs []string) error { return combine(root, dirs, true) }

func combine(root string, dirs []string, link bool) error {
	if len(dirs) == 0 {
		return fmt.Errorf("%s has no result folder to report on", root)
	}
	if err := mayReplace(root, PageFile); err != nil {
		return err
	}
	sections := make([]*section, len(dirs))
	for i, dir := range dirs {
		digest, err := readDigest(dir)
		if err != nil {
			return err
		}
		sections[i] = &section{digest: digest, dir: dir}
	}
	return writePage(root, sections, link)
}

// mayReplace refuses files that are someone else's.
func mayReplace(dir string, names ...string) error {
	for _, name := range names {
		path := filepath.Join(dir, name)
		content, err := os.ReadFile(path)
		switch {
		case errors.Is(err, fs.ErrNotExist):
		case err != nil:
			return err
		case len(content) > 0 && !signatures[name].Match(content):
			return fmt.Errorf("%s is not from a ctlbench report, which would replace it: move it away", path)
		}
	}
	return nil
}
