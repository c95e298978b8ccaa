package command

import (
	"cmp"
	"encoding/csv"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/ctlbench/ctlbench/gym"
	"github.com/ctlbench/ctlbench/harness/animate"
	"github.com/ctlbench/ctlbench/harness/internal/experiment"
	"github.com/ctlbench/ctlbench/harness/internal/store"
	"github.com/ctlbench/ctlbench/harness/record"
	"github.com/ctlbench/ctlbench/internal/choice"
	"github.com/ctlbench/ctlbench/internal/csvtext"
	"github.com/ctlbench/ctlbench/internal/files"
)

type replayCommand struct {
	Dir       string  `arg:"" help:"A result folder."`
	Seed      uint64  `required:"" placeholder:"S" help:"Seed of the run."`
	Episode   *int    `placeholder:"E" help:"Training episode, or 100 steps of an exploration, from 1."`
	Amplitude float64 `placeholder:"A" help:"Amplitude of a transfer trial, in place of --episode."`
	Period    float64 `placeholder:"T" help:"Period of that trial."`
	Trial     int     `default:"1" help:"Number of a trial, from 1."`
	Goal      string  `placeholder:"NAME" help:"Goal of a trial, in a study with goals."`
	Task      string  `placeholder:"NAME" help:"Challenge of a control trial, such as swing-up, if the task has several."`
	Arm       string  `placeholder:"ARM" help:"Arm, if the folder has several."`
	Env       string  `placeholder:"ID" help:"Task, if the folder has several. For an exec: task, its command."`
	Agent     string  `placeholder:"exec:COMMAND" help:"Command of an exec: arm, which is never taken from the folder."`
	CSV       bool    `name:"csv" help:"Print every step."`
	GIF       string  `name:"gif" placeholder:"FILE" help:"Write an animation."`
}

func (r *replayCommand) Validate() error {
	if moving := r.Amplitude != 0 || r.Period != 0; r.Episode != nil && (moving || r.Task != "") || moving && r.Task != "" {
		return errors.New("give either --episode, or --amplitude and --period for a transfer trial, or --task and --trial for a control trial")
	}
	if r.Goal != "" && (r.Episode != nil || r.Task != "" || r.Amplitude != 0 || r.Period != 0) {
		return errors.New("--goal chooses a trial by itself, or with --trial")
	}
	return nil
}

func (r *replayCommand) Run(c *console) error {
	results, err := store.Load(r.Dir)
	if err != nil {
		return err
	}
	series, err := r.choose(results.Series)
	if err != nil {
		return err
	}
	saved := series.Seed(r.Seed)
	if saved == nil {
		return fmt.Errorf("%s has no seed %d; it has %s", series.Name(), r.Seed, series.Seeds())
	}
	// Only what the user typed is ever started.
	setup, err := experiment.Recorded(&series.Entry, cmp.Or(r.Agent, asCommand(r.Arm)), asCommand(r.Env))
	if err != nil {
		return err
	}
	session := setup.NewSession(r.Seed, record.Budget{})
	defer session.Close()
	if err := session.Start(); err != nil {
		return err
	}

	var rows [][]string
	var last experiment.Step
	animation, total := animate.New(setup.Spec), 0.0
	watch := func(step experiment.Step) error {
		if last, total = step, total+step.Reward; r.CSV {
			rows = append(rows, stepRow(step, &setup.Spec))
		}
		if r.GIF != "" {
			return animation.Add(step.Env, step.Obs, step.Goal)
		}
		return nil
	}
	err = session.Replay(saved, experiment.Pick{Episode: r.Episode, Trial: r.Trial, Task: r.Task, Goal: r.Goal, Amplitude: r.Amplitude, Period: r.Period}, watch)
	if errors.Is(err, experiment.ErrDiffers) {
		return failure{err}
	} else if err != nil {
		return err
	}
	if r.GIF != "" {
		if err := files.Write(r.GIF, animation.Write); err != nil {
			return err
		}
	}
	outcome := fmt.Sprintf("%s, seed %d: %d steps, return %g, %v; it matches the record", series.Name(), r.Seed, last.Number, total, last.End)
	if !r.CSV {
		_, err := fmt.Fprintln(c.out, outcome)
		return err
	}
	c.notef("%s", outcome)
	return csv.NewWriter(c.out).WriteAll(slices.Insert(rows, 0, stepHeader(&setup.Spec, last.Goal != nil)))
}

func asCommand(name string) string {
	if strings.HasPrefix(strings.TrimPrefix(name, "pixels:"), "exec:") {
		return name
	}
	return ""
}

// choose narrows the folder's series down to one.
func (r *replayCommand) choose(all []record.Series) (*record.Series, error) {
	if len(all) == 0 {
		return nil, fmt.Errorf("%s holds no finished run", r.Dir)
	}
	all, err := narrow(all, "arm", cmp.Or(r.Arm, r.Agent), func(s *record.Series) (string, string) { return s.Arm, s.Agent.Name })
	if err == nil {
		all, err = narrow(all, "env", r.Env, func(s *record.Series) (string, string) { return s.Env, s.Task.Name })
	}
	if err != nil {
		return nil, err
	}
	return &all[0], nil
}

// narrow keeps the series that have the wanted label, or else the wanted name, as long as they share one label.
func narrow(all []record.Series, flag, want string, names func(*record.Series) (label, name string)) ([]record.Series, error) {
	var labels, matching []string
	for i := range all {
		label, name := names(&all[i])
		if labels = append(labels, label); want == "" || want == name {
			matching = append(matching, label)
		}
	}
	slices.Sort(labels)
	labels, matching = slices.Compact(labels), slices.Compact(matching)
	switch {
	case slices.Contains(labels, want):
	case len(matching) == 1:
		want = matching[0]
	case len(labels) == 1 && asCommand(want) != "": // the same program, typed another way
		want = labels[0]
	case len(matching) == 0:
		return nil, choice.Unknown(flag, want, labels)
	default:
		return nil, fmt.Errorf("choose one with --%s: %s", flag, strings.Join(matching, ", "))
	}
	return slices.DeleteFunc(slices.Clone(all), func(s record.Series) bool {
		label, _ := names(&s)
		return label != want
	}), nil
}

func columnNames(space *gym.Space, prefix string) []string {
	names := make([]string, space.Size())
	for i := range names {
		switch {
		case len(space.Names) > 0:
			names[i] = csvtext.Escape(space.Names[i])
		case len(names) == 1:
			names[i] = prefix
		default:
			names[i] = prefix + "_" + strconv.Itoa(i)
		}
	}
	return names
}

func stepHeader(spec *gym.Spec, withGoal bool) []string {
	observed := columnNames(&spec.Observation, "obs")
	header := slices.Concat([]string{"step"}, observed, columnNames(&spec.Action, "action"), []string{"reward"})
	for i := 0; withGoal && i < len(observed); i++ {
		header = append(header, "goal_"+observed[i])
	}
	return header
}

func stepRow(step experiment.Step, spec *gym.Spec) []string {
	row := []string{strconv.Itoa(step.Number)}
	add := func(values []float32) {
		for _, v := range values {
			row = append(row, strconv.FormatFloat(float64(v), 'g', -1, 32))
		}
	}
	add(step.Obs)
	if add(step.Action); step.Number == 0 {
		row = append(row, make([]string, spec.Action.Size()+1)...)
	} else {
		row = append(row, strconv.FormatFloat(step.Reward, 'g', -1, 64))
	}
	add(step.Goal)
	return row
}
