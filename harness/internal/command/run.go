package command

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/signal"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/ctlbench/ctlbench/harness/internal/code"
	"github.com/ctlbench/ctlbench/harness/internal/runner"
	"github.com/ctlbench/ctlbench/harness/internal/store"
	"github.com/ctlbench/ctlbench/harness/internal/study"
	"github.com/ctlbench/ctlbench/harness/internal/table"
	"github.com/ctlbench/ctlbench/harness/record"
	"github.com/ctlbench/ctlbench/harness/report"
	"github.com/ctlbench/ctlbench/harness/summary"
	"github.com/ctlbench/ctlbench/internal/pipe"
)

// studyFlags choose a study and change it.
type studyFlags struct {
	Study   string `arg:"" optional:"" help:"A TOML file or a built-in study. Without one: CartPole-v1, seeds 0-9, 125 episodes."`
	Profile string `enum:"${profiles}" default:"quick" help:"Size of a built-in study: ${enum}."`
	study.Flags
}

func (f *studyFlags) resolve() (*study.Plan, error) {
	s, err := study.Open(f.Study, f.Profile)
	if err != nil {
		return nil, err
	}
	return s.Resolve(&f.Flags)
}

// workFlags say how to run. None changes a record.
type workFlags struct {
	Workers         int           `placeholder:"N" help:"Runs at a time (default: SLURM_CPUS_PER_TASK, or else one for each CPU)."`
	StallTimeout    time.Duration `default:"${stall}" help:"A run fails if it makes no step for this long."`
	CheckpointEvery time.Duration `default:"${checkpoint}" help:"Time between a run's checkpoints."`
	Fresh           []string      `placeholder:"ARM" sep:"none" help:"Set this arm's saved runs aside and start it anew; repeatable."`
	SaveModels      bool          `help:"Keep each run's final weights in models/, as safetensors."`

	// stage, if not empty, takes the place of the study's name in the lines of progress.
	stage string
}

const maxWorkers = 4096

func (f *workFlags) Validate() (err error) {
	if cpus := strings.TrimSpace(os.Getenv("SLURM_CPUS_PER_TASK")); f.Workers == 0 && cpus != "" {
		if f.Workers, err = strconv.Atoi(cpus); err != nil {
			return fmt.Errorf("SLURM_CPUS_PER_TASK is %q, which is not a number of workers", cpus)
		}
	}
	if f.Workers < 0 || f.Workers > maxWorkers {
		return fmt.Errorf("--workers must be from 1 to %d", maxWorkers)
	}
	if f.StallTimeout <= 0 || f.CheckpointEvery <= 0 {
		return errors.New("--stall-timeout and --checkpoint-every must be longer than 0")
	}
	return nil
}

type runCommand struct {
	studyFlags
	Out   string `required:"" placeholder:"DIR" help:"Result folder. The same command resumes in it."`
	Shard shard  `placeholder:"I/N" help:"Run only part I, from 1, of N."`
	workFlags
	NoReport bool `help:"Write the tables only, without report.html and figures/."`
	All      bool `help:"Print every table, as the formats other than text always do."`
	formatFlag
}

func (r *runCommand) Run(c *console) error {
	plan, err := r.resolve()
	if err != nil {
		return err
	}
	if err := r.checkModels(c, plan); err != nil {
		return err
	}
	if r.Shard.count > 0 {
		plan = plan.Shard(r.Shard.index, r.Shard.count)
	}
	results, err := r.work(c, plan, r.Out)
	if err != nil {
		return err
	}
	summarised := summary.New(results)
	if err := table.Write(c.out, r.Format, r.tables(summarised)...); err != nil {
		return err
	}
	if !r.NoReport && r.Shard.count == 0 {
		if err := report.Study(r.Out, results, report.Options{Summary: summarised}); err != nil {
			return err
		}
		c.wroteReport(r.Out)
	}
	return failedRuns(plan, results)
}

func (r *runCommand) tables(s *summary.Study) []table.Table {
	if r.All || r.Format != table.Plain {
		return s.Tables()
	}
	lead := s.Lead()
	if len(lead) > 0 {
		lead[len(lead)-1].Note("The same command with --all prints every table.")
	}
	return lead
}

func (c *console) wroteReport(dir string) { c.notef("report: %s", filepath.Join(dir, "report.html")) }

// work brings a folder up to the plan, writes its tables, and returns all that it holds.
func (f *workFlags) work(c *console, plan *study.Plan, dir string) (*record.Results, error) {
	if dir == "" {
		return nil, errors.New("--out needs a folder")
	}
	workers, err := affordableWorkers(c, plan, f.Workers)
	if err != nil {
		return nil, err
	}
	if plan.Teraflops > 0 {
		c.notef("%s", estimate(plan, workers))
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	defer context.AfterFunc(ctx, func() {
		stop()
		c.notef("\nsaving checkpoints as the episodes end; interrupt again to quit at once")
	})()
	progress := &progress{console: c, name: cmp.Or(f.stage, plan.Study.Name)}
	options := f.options(progress)
	options.Workers = workers
	err = runner.Run(ctx, plan, dir, options)
	progress.close()
	if err != nil && !errors.Is(err, context.Canceled) && !errors.Is(err, pipe.ErrChanged) {
		return nil, err
	}
	// Also after an interrupt, so that the tables show the runs that did finish.
	results, exportErr := store.Export(dir)
	if exportErr != nil {
		return nil, exportErr
	}
	if c.warn(results.Warnings); err == nil {
		err = runner.CheckOwn(plan, results)
	}
	return results, err
}

func (f *workFlags) options(observer runner.Observer) runner.Options {
	return runner.Options{Workers: f.Workers, StallTimeout: f.StallTimeout, CheckpointEvery: f.CheckpointEvery, Fresh: f.Fresh, SaveModels: f.SaveModels,
		Machine: machine(), Observer: observer, Code: func(job *study.Job) string { return code.Hash(machine().Build, job.Parts...) }}
}

// checkModels refuses --save-models where it would save nothing, and names the arms that it leaves out.
func (f *workFlags) checkModels(c *console, plans ...*study.Plan) error {
	var without []string
	saves := false
	for _, plan := range plans {
		for _, job := range plan.Jobs {
			if saves = saves || job.HasModel; !job.HasModel && !slices.Contains(without, job.Arm) {
				without = append(without, job.Arm)
			}
		}
	}
	switch {
	case !f.SaveModels || without == nil:
	case !saves:
		return fmt.Errorf("--save-models would save nothing: there are no weights in %q (see agents.Model, or weights() in Python)", without)
	default:
		c.notef("--save-models leaves out %q, which have no weights", without)
	}
	return nil
}

// failedRuns returns a failure if any run that the plan asked for has failed.
func failedRuns(plan *study.Plan, results *record.Results) error {
	var failed []string
	for _, job := range plan.Jobs {
		series := results.Find(job.Arm, job.Env)
		var seeds record.Seeds
		for _, request := range job.Requests {
			for _, seed := range request.Seeds {
				if run := series.Seed(seed); run != nil && run.Status == record.Failed {
					seeds = append(seeds, seed)
				}
			}
		}
		if len(seeds) > 0 {
			failed = append(failed, fmt.Sprintf("%s, seeds %s", job.Name(), seeds.Union(nil)))
		}
	}
	if len(failed) == 0 {
		return nil
	}
	return failure{fmt.Errorf("failed runs, which the same command tries again: %s", strings.Join(failed, "; "))}
}

// shard is the value of --shard.
type shard struct{ index, count int }

func (s *shard) UnmarshalText(text []byte) error {
	index, count, _ := strings.Cut(string(text), "/")
	s.index, _ = strconv.Atoi(index)
	s.count, _ = strconv.Atoi(count)
	if s.index < 1 || s.index > s.count || s.count > record.MaxRuns {
		return fmt.Errorf("%q is not I/N with I from 1 to N, as in 2/8", text)
	}
	return nil
}
