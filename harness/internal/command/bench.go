package command

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/ctlbench/ctlbench/harness/internal/runner"
	"github.com/ctlbench/ctlbench/harness/internal/store"
	"github.com/ctlbench/ctlbench/harness/internal/study"
	"github.com/ctlbench/ctlbench/harness/internal/table"
	"github.com/ctlbench/ctlbench/harness/report"
	"github.com/ctlbench/ctlbench/harness/summary"
)

type benchCommand struct {
	Profile string   `enum:"${profiles}" default:"quick" help:"Size of the studies: ${enum}."`
	Out     string   `default:"out" placeholder:"DIR" help:"Folder for the report, with one folder in it for each study."`
	Study   []string `placeholder:"NAME" help:"Run only this study; repeatable."`
	workFlags
}

func (b *benchCommand) Run(c *console) error {
	names := b.Study
	if len(names) == 0 {
		names = study.Builtin(b.Profile)
	}
	var plans []*study.Plan
	for _, name := range names {
		if _, _, err := study.BuiltinText(name, b.Profile); err != nil {
			return err
		}
		plan, err := (&studyFlags{Study: name, Profile: b.Profile}).resolve()
		if err != nil {
			return err
		}
		plans = append(plans, plan)
	}
	if err := errors.Join(runner.CheckFresh(b.Fresh, plans...), b.checkModels(c, plans...)); err != nil {
		return err
	}
	var failures []error
	for i, plan := range plans {
		flags, dir := b.workFlags, filepath.Join(b.Out, names[i])
		flags.Fresh = slices.DeleteFunc(slices.Clone(b.Fresh), func(arm string) bool { return runner.CheckFresh([]string{arm}, plan) != nil })
		results, err := flags.work(c, plan, dir)
		if err != nil {
			return fmt.Errorf("%s: %w", dir, err)
		}
		fmt.Fprintf(c.out, "\n== %s ==\n\n", names[i])
		summarised := summary.New(results)
		if err := errors.Join(table.Write(c.out, table.Plain, summarised.Lead()...), report.Study(dir, results, report.Options{Summary: summarised})); err != nil {
			return err
		}
		failures = append(failures, failedRuns(plan, results))
	}
	dirs, err := store.Find(b.Out)
	if err == nil {
		dirs = slices.DeleteFunc(dirs, func(dir string) bool { return !isReported(dir) })
		err = report.Combine(b.Out, dirs)
	}
	if err != nil {
		return err
	}
	c.wroteReport(b.Out)
	return errors.Join(failures...)
}

// isReported keeps a user's own folders, and studies that another command left unfinished, out of the benchmark's report.
func isReported(dir string) bool {
	_, _, unknown := study.BuiltinText(filepath.Base(dir), "full")
	_, unfinished := os.Stat(filepath.Join(dir, report.SummaryFile))
	return unknown == nil && unfinished == nil
}
