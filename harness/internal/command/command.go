// Package command holds the commands of the command line, one to a file.
package command

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/alecthomas/kong"
	"github.com/ctlbench/ctlbench/harness/internal/compare"
	"github.com/ctlbench/ctlbench/harness/internal/runner"
	"github.com/ctlbench/ctlbench/harness/internal/study"
	"github.com/ctlbench/ctlbench/harness/internal/table"
)

type commands struct {
	List     listCommand     `cmd:"" help:"List tasks, agents and studies, or the settings of one."`
	Run      runCommand      `cmd:"" help:"Run a study, or resume it."`
	Score    scoreCommand    `cmd:"" help:"Run an agent on the suite, and rank it among the published arms."`
	Tune     tuneCommand     `cmd:"" help:"Search a study's grids and ranges for the best settings, and write best.toml."`
	Evaluate evaluateCommand `cmd:"" help:"Score a saved model, without training."`
	Bench    benchCommand    `cmd:"" help:"Run every built-in study, then write the report."`
	Report   reportCommand   `cmd:"" help:"Write report.html and figures/ from a folder's records."`
	Replay   replayCommand   `cmd:"" help:"Run an episode or a trial again, and check it against its record."`
	Compare  compareCommand  `cmd:"" help:"Test whether arms differ."`
	Gate     gateCommand     `cmd:"" help:"Fail if an arm does worse than in a reference."`
	Import   importCommand   `cmd:"" help:"Add Monitor or CSV files to a result folder, as an arm."`
	Merge    mergeCommand    `cmd:"" help:"Combine result folders, such as the shards of a study."`
	Submit   submitCommand   `cmd:"" help:"Send what a study lacks to Slurm, as a job array and a report job."`
	Check    checkCommand    `cmd:"" help:"Check an agent or a task for the usual mistakes."`
	Python   pythonCommand   `cmd:"" help:"Print ctlbench.py, the module that serves Python agents and tasks."`
	Version  versionCommand  `cmd:"" help:"Show the build and its vector kernels."`
	Serve    serveCommand    `cmd:"" hidden:"" help:"Lend tasks and trained controllers to the Python module, which starts this command."`
}

// The exit statuses, other than 0.
const (
	exitFailed      = 1
	exitUsage       = 2
	exitInterrupted = 130
)

// failure marks the error of a run, a check or a gate, as opposed to wrong usage or input.
type failure struct{ error }

// console is where a command writes: results to out, and progress and warnings to err.
type console struct{ out, err io.Writer }

func (c *console) notef(format string, args ...any) { fmt.Fprintf(c.err, format+"\n", args...) }

func (c *console) warn(warnings []string) {
	for _, warning := range warnings {
		c.notef("warning: %s", warning)
	}
}

// formatFlag is embedded by the commands that print tables.
type formatFlag struct {
	Format table.Format `enum:"text,markdown,latex,csv,json" default:"text" help:"Format of the printed tables: ${enum}."`
}

// Execute runs one command, and returns its exit status.
func Execute(args []string, stdout, stderr io.Writer) int {
	c := &console{out: stdout, err: stderr}
	parser := kong.Must(&commands{}, kong.Name("ctlbench"), kong.Writers(c.out, c.err),
		kong.Description("How few episodes does a controller need, and does it survive a change of goal?"),
		kong.ConfigureHelp(kong.HelpOptions{Compact: true}),
		kong.Vars{"metrics": strings.Join(compare.MetricNames(), ", "), "profiles": strings.Join(study.Profiles, ","), "stall": runner.DefaultStallTimeout.String(), "checkpoint": runner.DefaultCheckpointEvery.String()})
	if len(args) == 0 || args[0] == "help" {
		args = append(args[min(len(args), 1):], "--help")
	}
	command, err := parser.Parse(args)
	if err != nil {
		c.notef("ctlbench: %v (see --help)", err)
		return exitUsage
	}
	err = command.Run(c)
	if err == nil {
		return 0
	}
	if errors.Is(err, context.Canceled) {
		c.notef("ctlbench: interrupted; the same command goes on from here")
		return exitInterrupted
	}
	c.notef("ctlbench: %v", err)
	if _, failed := errors.AsType[failure](err); failed {
		return exitFailed
	}
	return exitUsage
}
