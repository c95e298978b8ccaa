package command

import (
	"errors"
	"slices"

	"github.com/ctlbench/ctlbench/harness/internal/experiment"
	"github.com/ctlbench/ctlbench/harness/internal/study"
	"github.com/ctlbench/ctlbench/harness/internal/table"
	"github.com/ctlbench/ctlbench/harness/internal/tune"
	"github.com/ctlbench/ctlbench/harness/record"
)

type tuneCommand struct {
	Study   string `arg:"" help:"A TOML file or a built-in study, with a grid or a range in an arm. Its seeds below 10,000 are moved up by 10,000."`
	Profile string `enum:"${profiles}" default:"quick" help:"Size of a built-in study: ${enum}."`
	Out     string `required:"" placeholder:"DIR" help:"Result folder, which gets best.toml. The same command resumes in it."`
	study.Tune
	study.Flags
	Shard shard `placeholder:"I/N" help:"Run only part I, from 1, of N of each round."`
	workFlags
	All bool `help:"List every candidate, as CSV and JSON always do."`
	formatFlag
}

func (t *tuneCommand) Run(c *console) error {
	s, err := study.Open(t.Study, t.Profile)
	if err != nil {
		return err
	}
	tuner, err := tune.New(s, &t.Flags, t.Tune)
	if err != nil {
		return err
	}
	if len(t.Fresh) > 0 && t.Shard.count > 0 {
		return errors.New("--fresh would set aside the other shards' runs, so it cannot go with --shard")
	}
	fresh, err := tuner.Fresh(t.Fresh)
	if err := errors.Join(err, t.checkModels(c, tuner.Defaults()), tune.CheckBest(t.Out)); err != nil {
		return err
	}
	err = tuner.Run(t.player(c, fresh))
	switch {
	case errors.Is(err, tune.ErrWaiting) && t.Shard.count > 0:
		c.notef("%v: when they have ended, repeat the command", err)
		return nil
	case errors.Is(err, tune.ErrAllFailed):
		return failure{err}
	case err != nil:
		return err
	}
	if err := tuner.WriteBest(t.Out); err != nil {
		return err
	}
	most, forPeople := 5, t.Format != table.CSV && t.Format != table.JSON
	if t.All || !forPeople {
		most = 0
	}
	if err := table.Write(c.out, t.Format, tuner.Tables(most)...); err != nil {
		return err
	}
	c.notef("")
	for _, line := range tuner.Outcomes() {
		c.notef("%s", line)
	}
	c.notef("best: %s", tune.BestPath(t.Out))
	if err := tuner.Failures(); err != nil {
		return failure{err}
	}
	return nil
}

// player sets each fresh arm aside when it first plays, and makes its spot check only then.
func (t *tuneCommand) player(c *console, fresh []string) tune.Play {
	played := map[*experiment.Setup]bool{}
	return func(stage string, plan *study.Plan) (*record.Results, error) {
		if t.Shard.count > 0 {
			plan = plan.Shard(t.Shard.index, t.Shard.count)
		}
		flags := t.workFlags
		flags.Fresh, flags.stage = nil, stage
		for _, job := range plan.Jobs {
			if job.Checked = played[job.Setup]; !job.Checked && slices.Contains(fresh, job.Arm) {
				flags.Fresh = append(flags.Fresh, job.Arm)
			}
			played[job.Setup] = true
		}
		return flags.work(c, plan, t.Out)
	}
}
