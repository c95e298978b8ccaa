package command

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/ctlbench/ctlbench/harness/record"
	"github.com/ctlbench/ctlbench/internal/choice"
)

// labelsOf returns what a series answers to: its label, and that of its sweep.
func labelsOf(s record.Series) []string {
	if s.Sweep == nil {
		return []string{s.Arm}
	}
	return []string{s.Arm, s.Sweep.Base}
}

func labelsIn(results *record.Results) (labels []string) {
	for _, s := range results.Series {
		labels = append(labels, labelsOf(s)...)
	}
	return slices.Compact(slices.Sorted(slices.Values(labels)))
}

// choose keeps the arms and tasks that are asked for, with the arms in the order given. A sweep's label stands for all its arms, unless an arm has it.
func (f armFlags) choose(results *record.Results) error {
	labels, tasks, plain := labelsIn(results), []string{}, map[string]bool{}
	for _, s := range results.Series {
		tasks, plain[s.Arm] = append(tasks, s.Env), plain[s.Arm] || s.Sweep == nil
	}
	for _, arm := range f.Arm {
		if !slices.Contains(labels, arm) {
			return choice.Unknown("arm", arm, labels)
		}
	}
	for _, task := range f.Env {
		if !slices.Contains(tasks, task) {
			return choice.Unknown("task", task, slices.Compact(slices.Sorted(slices.Values(tasks))))
		}
	}
	place := map[string]int{}
	for _, s := range results.Series {
		place[s.Arm] = 1 + slices.IndexFunc(f.Arm, func(arm string) bool { return arm == s.Arm || !plain[arm] && slices.Contains(labelsOf(s), arm) })
	}
	unwanted := func(arm, task string) bool {
		return f.Arm != nil && place[arm] == 0 || f.Env != nil && !slices.Contains(f.Env, task)
	}
	results.Series = slices.DeleteFunc(results.Series, func(s record.Series) bool { return unwanted(s.Arm, s.Env) })
	results.Requests = slices.DeleteFunc(results.Requests, func(r record.Request) bool { return unwanted(r.Arm, r.Env) })
	slices.SortStableFunc(results.Series, func(a, b record.Series) int { return place[a.Arm] - place[b.Arm] })
	slices.SortStableFunc(results.Requests, func(a, b record.Request) int { return place[a.Arm] - place[b.Arm] })
	if len(results.Series) == 0 && f.Arm != nil {
		return fmt.Errorf("none of the arms %q has runs on the tasks %q", f.Arm, f.Env)
	}
	return nil
}

// rename applies changes of the form OLD=NEW. Either side may hold a "=", so OLD is the longest label that fits.
func rename(results *record.Results, changes []string) error {
	labels, names := labelsIn(results), map[string]string{}
	for _, change := range changes {
		old := ""
		for _, label := range labels {
			if strings.HasPrefix(change, label+"=") && len(label) > len(old) {
				old = label
			}
		}
		if guess, _, has := strings.Cut(change, "="); !has {
			return fmt.Errorf("--rename %q is not of the form OLD=NEW", change)
		} else if old == "" {
			return fmt.Errorf("--rename: %w", choice.Unknown("arm", guess, labels))
		}
		names[old] = change[len(old)+1:]
		if err := record.CheckLabel(names[old]); err != nil {
			return fmt.Errorf("--rename: %w", err)
		}
	}
	renamed, was := map[string]string{}, map[string]string{}
	for i := range results.Series {
		s := &results.Series[i]
		name := s.Arm
		if s.Sweep != nil && names[s.Sweep.Base] != "" {
			sweep := *s.Sweep
			sweep.Base = names[sweep.Base]
			name, s.Sweep = sweep.Base+strings.TrimPrefix(s.Arm, s.Sweep.Base), &sweep
		}
		name = cmp.Or(names[s.Arm], name)
		if other := cmp.Or(was[name], s.Arm); other != s.Arm {
			return fmt.Errorf("--rename would give both %q and %q the label %q", other, s.Arm, name)
		}
		renamed[s.Arm], was[name], s.Arm = name, s.Arm, name
	}
	for i := range results.Requests {
		r := &results.Requests[i]
		r.Arm = cmp.Or(renamed[r.Arm], r.Arm)
	}
	return nil
}
