package command

import (
	"slices"

	"github.com/ctlbench/ctlbench/harness/internal/study"
	"github.com/ctlbench/ctlbench/harness/internal/table"
	"github.com/ctlbench/ctlbench/harness/report"
	"github.com/ctlbench/ctlbench/harness/summary"
)

type scoreCommand struct {
	Agent  string   `required:"" placeholder:"NAME[:PRESET]" help:"The agent to rank: a registered one, exec:COMMAND or sb3:ALGORITHM."`
	Label  string   `placeholder:"NAME" help:"Its name in the table (default: the agent's)."`
	Out    string   `required:"" placeholder:"DIR" help:"Result folder. The same command resumes in it."`
	Seeds  *string  `placeholder:"0-19" help:"Seeds and ranges, separated by commas (default 0-19)."`
	Steps  *int     `placeholder:"N" help:"Give up on a first success after this many steps (default 100000)."`
	StopAt string   `placeholder:"first-success" help:"End each run at its first success, which saves time and gives no return score."`
	Set    []string `placeholder:"KEY=VALUE" sep:"none" help:"Change a setting of the agent; repeatable."`
	workFlags
	formatFlag
}

func (s *scoreCommand) Run(c *console) error {
	flags := study.Flags{Agents: []string{s.Agent}, Label: s.Label, Seeds: s.Seeds, Steps: s.Steps, StopAt: s.StopAt, Set: s.Set}
	plan, err := (&studyFlags{Study: "suite", Profile: "full", Flags: flags}).resolve()
	if err != nil {
		return err
	}
	if err := s.checkModels(c, plan); err != nil {
		return err
	}
	plan.Study.AmongPublished = true
	results, err := s.work(c, plan, s.Out)
	if err != nil {
		return err
	}
	summarised := summary.New(results)
	ranking := slices.DeleteFunc(summarised.Tables(), func(t table.Table) bool { return t.Name != "ranking" })
	if err := table.Write(c.out, s.Format, ranking...); err != nil {
		return err
	}
	if err := report.Study(s.Out, results, report.Options{Summary: summarised}); err != nil {
		return err
	}
	c.wroteReport(s.Out)
	return failedRuns(plan, results)
}
