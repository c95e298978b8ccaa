package importer

import (
	"cmp"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/ctlbench/ctlbench/exact"
	"github.com/ctlbench/ctlbench/gym"
	"github.com/ctlbench/ctlbench/harness/record"
)

// task is what imported episodes are checked against and judged by.
type task struct {
	gym.Spec
	component record.Component
	// paysOne marks a task whose return is the episode's length.
	paysOne bool
	// limitStated is set if the step limit is the user's word, and not just the task's default.
	limitStated bool
}

// taskName drops the namespace under which the Python module registers this binary's tasks.
func taskName(id string) string { return strings.TrimPrefix(id, "ctlbench/") }

// task describes a run's task. It starts no command, whatever the file calls the task.
func (o *Options) task(p *part) (*task, error) {
	if err := record.CheckLabel(p.env); err != nil {
		return nil, fmt.Errorf("%s: %w", p.path, err)
	}
	t := &task{ID: p.env, component: record.Component{Name: p.env}, limitStated: o.StepLimit > 0 || p.entry != nil}
	factory, unknown := gym.Registered(p.env)
	switch {
	case p.entry != nil && (o.StepLimit == 0 || o.StepLimit == p.entry.Spec.StepLimit):
		t.Spec, t.component.Settings, t.component.Changed = p.entry.Spec, p.entry.Task.Settings, p.entry.Task.Changed
	case unknown == nil:
		if err := t.build(factory, o.StepLimit); err != nil {
			return nil, err
		}
	case o.StepLimit == 0 && !p.has[endColumn]:
		return nil, fmt.Errorf("%s: %w; or describe the task with --success and --step-limit", p.path, unknown)
	case p.has[successColumn]:
		t.Success = gym.ByTask()
	}
	t.Success, t.StepLimit, t.SolveReturn = cmp.Or(o.Success, t.Success), cmp.Or(o.StepLimit, t.StepLimit), cmp.Or(o.SolveReturn, t.SolveReturn)
	// A threshold of the user's own may be for rewards of the user's own.
	t.paysOne = t.paysOne && (o.SolveReturn == nil || p.counter == returnColumn)
	return t, nil
}

// build makes the task as run --env-set step_limit= does, so that its thresholds follow the limit.
func (t *task) build(factory gym.Factory, stepLimit int) (err error) {
	list := factory.Defaults
	if _, settable := list.Values()[gym.StepLimitKey]; settable && stepLimit > 0 {
		if list, err = list.With(gym.StepLimitKey, fmt.Sprint(stepLimit)); err != nil {
			return fmt.Errorf("--step-limit: %w", err)
		}
	}
	env, err := factory.New(list)
	if err != nil {
		return err
	}
	if closer, is := env.(io.Closer); is {
		defer closer.Close()
	}
	t.Spec, t.component.Settings = env.Spec(), list.Values()
	if stepLimit > 0 && (stepLimit != t.StepLimit || list.Values()[gym.StepLimitKey] != factory.Defaults.Values()[gym.StepLimitKey]) {
		t.component.Settings[gym.StepLimitKey], t.component.Changed = stepLimit, []string{gym.StepLimitKey}
	}
	t.paysOne = t.Success == gym.Survive() && paysOne(env)
	return nil
}

// paysOne reports whether every step of a random episode has a reward of 1.
func paysOne(env gym.Env) bool {
	spec, random := env.Spec(), exact.NewRand(0)
	obs, action := make([]float32, spec.Observation.Size()), make([]float32, spec.Action.Size())
	if env.Reset(obs) != nil {
		return false
	}
	for range spec.StepLimit {
		spec.Action.Sample(action, random)
		if reward, end, err := env.Step(obs, action); err != nil || reward != 1 || end != gym.Running {
			return err == nil && reward == 1
		}
	}
	return false
}

// check refuses runs that were made on another task, or under another step limit.
func (t *task) check(parts []*part) error {
	groups := [][]*part{parts}
	for _, p := range parts {
		var returns, steps float64
		for _, r := range p.allRows() {
			returns, steps = returns+r.Return, steps+float64(r.Steps)
		}
		switch {
		case t.paysOne && math.Abs(returns-steps) > steps/2:
			return fmt.Errorf("%s earns %.3g a step, but %s pays 1: is it of another task? If you changed the rewards, give their threshold with --solve-return",
				p.path, returns/steps, t.ID)
		case t.Success == gym.ByTask() && !p.has[successColumn]:
			return fmt.Errorf("%s does not say which episodes the task called a success: name that column with --column success=HEADER, or give a rule with --success", p.path)
		case t.Success == gym.Survive():
			groups = append(groups, []*part{p})
		}
	}
	for _, group := range groups {
		if t.limitStated || slices.ContainsFunc(group, func(p *part) bool { return p.has[endColumn] }) {
			continue
		}
		if limit, count := hiddenLimit(group); 0 < limit && limit < t.StepLimit {
			return fmt.Errorf("%s: %d episodes end at step %d and none later, but the step limit of %s is %d: say which limit they had, with --step-limit %[3]d or --step-limit %[5]d",
				group[0].path, count, limit, t.ID, t.StepLimit)
		}
	}
	return nil
}

// episode returns a row's episode, with its end, or says how it contradicts the step limit.
func (t *task) episode(r row) (record.Episode, error) {
	switch steps := int(r.Steps); {
	case steps == 0:
		return r.Episode, errors.New("the episode has no steps")
	case t.StepLimit == 0 && r.End == gym.Running:
		return r.Episode, fmt.Errorf("nothing says how the episode ended: give the step limit of %s with --step-limit", t.ID)
	case t.StepLimit > 0 && steps > t.StepLimit:
		return r.Episode, fmt.Errorf("%d steps are more than the limit of %s, %d: is it another --env or --step-limit?", steps, t.ID, t.StepLimit)
	case r.End == gym.Truncated && steps < t.StepLimit && (t.Success == gym.Survive() || !t.limitStated):
		return r.Episode, fmt.Errorf("the episode is truncated after %d steps, but the limit of %s is %d: is it another --env, or --step-limit %[1]d?", steps, t.ID, t.StepLimit)
	case r.End == gym.Running && steps == t.StepLimit:
		r.End = gym.Truncated
	case r.End == gym.Running:
		r.End = gym.Terminated
	}
	r.Judged = r.Judged && t.Success == gym.ByTask()
	return r.Episode, nil
}
