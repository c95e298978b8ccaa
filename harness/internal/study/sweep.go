package study

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/ctlbench/ctlbench/harness/record"
	"github.com/ctlbench/ctlbench/settings"
)

// MaxEntries is the most arms, counted once for each task, that a study may have.
const MaxEntries = 10_000

// envPrefix marks a swept key as the task's.
const envPrefix = "env."

// point is one arm of a sweep.
type point struct {
	values map[string]any
	varied string
}

// points expands an arm: every combination of its grid and toggles, and at each the
// unchanged arm and one more for each value under vary. Without a sweep that is the arm itself.
// An arm with ranges, or a number of candidates, draws its points instead.
func (a *Arm) points() ([]point, error) {
	grid, gridErr := flatten("", a.Grid)
	vary, varyErr := flatten("", a.Vary)
	if err := errors.Join(gridErr, varyErr); err != nil {
		return nil, err
	}
	for _, key := range a.Toggle {
		if grid[key] != nil {
			return nil, fmt.Errorf("%s is swept twice", key)
		}
		grid[key] = []any{false, true}
	}
	if len(a.Range) > 0 || a.Candidates != nil {
		return a.drawnPoints(grid)
	}
	count := 1.0
	for key, values := range vary {
		if count += float64(len(values)); grid[key] != nil {
			return nil, fmt.Errorf("%s is swept twice", key)
		}
	}
	for _, values := range grid {
		count *= float64(len(values))
	}
	if count > MaxEntries {
		return nil, fmt.Errorf("the sweep has %.0f arms, and the limit is %d", count, MaxEntries)
	}

	points := []point{{values: map[string]any{}}}
	for _, key := range slices.Sorted(maps.Keys(grid)) {
		var crossed []point
		for _, p := range points {
			crossed = append(crossed, p.across(key, grid[key], "")...)
		}
		points = crossed
	}
	for _, p := range slices.Clone(points) {
		for _, key := range slices.Sorted(maps.Keys(vary)) {
			points = append(points, p.across(key, vary[key], key)...)
		}
	}
	return points, nil
}

func (p point) across(key string, values []any, varied string) (points []point) {
	for _, value := range values {
		next := point{values: maps.Clone(p.values), varied: varied}
		next.values[key] = value
		points = append(points, next)
	}
	return points
}

// flatten undoes the table that TOML makes of a dotted key such as env.length.
func flatten(prefix string, table map[string]any) (map[string][]any, error) {
	flat := map[string][]any{}
	for key, value := range table {
		if inner, is := value.(map[string]any); is {
			more, err := flatten(prefix+key+".", inner)
			if err != nil {
				return nil, err
			}
			maps.Copy(flat, more)
		} else if flat[prefix+key], _ = value.([]any); len(flat[prefix+key]) == 0 {
			return nil, fmt.Errorf("the swept key %s needs a list of values, as in %[1]s = [1, 2]", prefix+key)
		}
	}
	return flat, nil
}

func (p point) unchanged() bool { return len(p.values) == 0 }

func (p point) label(base string) string {
	parts := []string{base}
	for _, key := range slices.Sorted(maps.Keys(p.values)) {
		parts = append(parts, key+"="+settings.Format(p.values[key]))
	}
	return strings.Join(parts, " ")
}

// sweep describes the point for figures: with its value of every key that any point changes.
func (p point) sweep(base string, all []point, agent, task settings.List) *record.Sweep {
	sweep := &record.Sweep{Base: base, Varied: p.varied, Values: map[string]string{}}
	agentValues, taskValues := agent.Values(), task.Values()
	for _, other := range all {
		for key := range other.values {
			if _, done := sweep.Values[key]; done {
				continue
			}
			if taskKey, isTask := strings.CutPrefix(key, envPrefix); isTask {
				sweep.Values[key] = settings.Format(taskValues[spelling(taskKey, task)])
			} else {
				sweep.Values[key] = settings.Format(agentValues[spelling(key, agent)])
			}
		}
	}
	if len(sweep.Values) == 0 {
		return nil
	}
	return sweep
}
