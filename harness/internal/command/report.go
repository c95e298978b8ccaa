package command

import (
	"cmp"
	"errors"
	"fmt"
	"path/filepath"

	"github.com/ctlbench/ctlbench/harness/internal/store"
	"github.com/ctlbench/ctlbench/harness/internal/table"
	"github.com/ctlbench/ctlbench/harness/report"
	"github.com/ctlbench/ctlbench/harness/summary"
)

type reportCommand struct {
	Dir  string `arg:"" help:"A result folder, or a folder of them."`
	PDF  bool   `name:"pdf" help:"Also write each figure as PDF."`
	Link bool   `help:"Keep the page small: refer to the files in figures/ instead of holding copies."`
	formatFlag
	paperFlags `group:"For a paper. With any of these, the folder's own report is left as it is:"`
}

type paperFlags struct {
	armFlags
	Rename  []string `placeholder:"OLD=NEW" sep:"none" help:"Show an arm, or a whole sweep, under another label; repeatable."`
	Columns int      `placeholder:"1|2" help:"Lay the figures out for one column of a paper or two, and write each as PDF with a LaTeX float."`
	Out     string   `placeholder:"DIR" help:"Where this report goes (default: paper/ in the result folder)."`
}

// excerpt reports on some arms of one study, under other labels, in a folder of its own.
func (r *reportCommand) excerpt(c *console) error {
	out := cmp.Or(r.Out, filepath.Join(r.Dir, "paper"))
	if found, err := store.Find(out); err == nil {
		return fmt.Errorf("%s holds results, and this report would replace theirs: choose another --out", found[0])
	}
	results, err := store.Load(r.Dir)
	if err != nil {
		return err
	}
	c.warn(results.Warnings)
	if err := r.choose(results); err != nil {
		return err
	}
	if err := rename(results, r.Rename); err != nil {
		return err
	}
	if r.Rename != nil {
		// Claims know the arms of a built-in study by their labels.
		results.Study.Name += " (renamed)"
	}
	sum := summary.New(results)
	if err := report.Study(out, results, report.Options{PDF: r.PDF, Link: r.Link, Columns: r.Columns, Summary: sum}); err != nil {
		return err
	}
	c.wroteReport(out)
	return table.Write(c.out, r.Format, sum.Tables()...)
}

func (r *reportCommand) Run(c *console) error {
	dirs, err := store.Find(r.Dir)
	if err != nil {
		return err
	}
	single := dirs[0] == r.Dir
	if r.Arm != nil || r.Env != nil || r.Rename != nil || r.Columns != 0 || r.Out != "" {
		if !single {
			return fmt.Errorf("--arm, --env, --rename, --columns and --out need one result folder, such as %s", dirs[0])
		}
		return r.excerpt(c)
	}
	var tables []table.Table
	for _, dir := range dirs {
		results, err := store.Export(dir)
		if errors.Is(err, store.ErrNoRecords) && !single {
			continue // a published folder, whose summary and figures stand
		} else if err != nil {
			return err
		}
		c.warn(results.Warnings)
		sum := summary.New(results)
		if err := report.Study(dir, results, report.Options{PDF: r.PDF, Link: r.Link, Summary: sum}); err != nil {
			return err
		}
		for _, t := range sum.Tables() {
			if !single {
				t.Name, t.Title = results.Study.Name+"/"+t.Name, fmt.Sprintf("%s: %s", results.Study.Name, t.Title)
			}
			tables = append(tables, t)
		}
	}
	if !single {
		combine := report.Combine
		if r.Link {
			combine = report.CombineLinked
		}
		if err := combine(r.Dir, dirs); err != nil {
			return err
		}
	}
	c.wroteReport(r.Dir)
	return table.Write(c.out, r.Format, tables...)
}
