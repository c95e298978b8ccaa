package store

import (
	"cmp"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/ctlbench/ctlbench/harness/internal/csvrows"
	"github.com/ctlbench/ctlbench/harness/internal/experiment"
	"github.com/ctlbench/ctlbench/harness/internal/metric"
	"github.com/ctlbench/ctlbench/harness/internal/sheet"
	"github.com/ctlbench/ctlbench/harness/record"
)

// RunsFile is the table with one row for each run.
const RunsFile = "runs.csv"

// The columns of runs.csv that formats 1 and 2 released. They keep their places, and any other metric follows them.
var (
	format1Columns = strings.Fields("episodes first_success solved status budget sha256 steps steps_to_first_success mean_return final_return eval_return solve_return")
	format2Columns = strings.Fields("in_goal prediction_error coverage steps_to_cover explored_steps")
)

// withMetrics returns the columns of a table that holds these metrics.
func withMetrics(metrics []*metric.Metric) []string {
	columns := slices.Clone(format1Columns)
	if slices.ContainsFunc(metrics, func(m *metric.Metric) bool { return slices.Contains(format2Columns, m.Name) }) {
		columns = append(columns, format2Columns...)
	}
	for _, m := range metrics {
		if !slices.Contains(columns, m.Name) {
			columns = append(columns, m.Name)
		}
	}
	return columns
}

// WriteRuns writes the content of runs.csv.
func WriteRuns(w io.Writer, arms []*metric.Arm) error {
	var metrics []*metric.Metric
	for _, a := range arms {
		metrics = append(metrics, a.Metrics...)
	}
	columns := withMetrics(metrics)
	return writeRows(w, strings.Join(columns, ","), arms, func(w *csvrows.Writer, a *metric.Arm, i int) {
		w.Start()
		for _, column := range columns {
			switch row := &a.Rows[i]; column {
			case "episodes":
				w.Count(row.Episodes)
			case "status":
				w.Word(string(row.Status))
			case "budget":
				w.Count(row.Budget)
			case "sha256":
				w.Word(row.SHA256)
			case "steps":
				w.Count(row.Steps)
			default:
				if values := a.Columns[column]; values != nil {
					w.Number(values[i])
				} else {
					w.Word("")
				}
			}
		}
		w.End()
	})
}

// runsReader reads runs.csv, which may have been through a spreadsheet.
type runsReader struct {
	metrics []*metric.Metric
	columns []string
	arms    map[[2]string]*metric.Arm
	runs    int
}

// ReadRuns returns the arms of a runs.csv, sorted by label and task. The manifest may be empty.
func ReadRuns(path string, manifest *Manifest) ([]*metric.Arm, error) {
	return readRuns(path, manifest, func(columns []sheet.Column, each func(*sheet.Sheet)) error { return sheet.Read(path, columns, each) })
}

func readRuns(path string, manifest *Manifest, read func([]sheet.Column, func(*sheet.Sheet)) error) (arms []*metric.Arm, err error) {
	r := runsReader{metrics: experiment.Metrics(), arms: map[[2]string]*metric.Arm{}}
	r.columns = append([]string{"arm", "env", "seed"}, withMetrics(r.metrics)...)
	var wanted []sheet.Column
	for i, name := range r.columns {
		wanted = append(wanted, sheet.Column{Names: []string{name}, Required: i < slices.Index(r.columns, "sha256")})
	}
	if err := read(wanted, r.readRow); err != nil {
		return nil, err
	} else if r.runs == 0 {
		return nil, fmt.Errorf("%s has no runs", path)
	}
	for i, entry := range manifest.Entries {
		if a := r.arms[[2]string{entry.Arm, entry.Env}]; a != nil {
			a.Entry = &manifest.Entries[i]
		}
	}
	requests := record.ByArm(manifest.Requests)
	for name, a := range r.arms {
		if err := cmp.Or(identify(a), sortBySeed(a)); err != nil {
			return nil, fmt.Errorf("%s: %w", path, err)
		}
		a.SetLimits(requests[name])
		arms = append(arms, a)
	}
	slices.SortFunc(arms, func(a, b *metric.Arm) int { return cmp.Or(cmp.Compare(a.Label, b.Label), cmp.Compare(a.Env, b.Env)) })
	return arms, nil
}

func (r *runsReader) readRow(s *sheet.Sheet) {
	at := func(name string) int { return slices.Index(r.columns, name) }
	count := func(name string, ifEmpty int) int {
		if s.Empty(at(name)) {
			return ifEmpty
		}
		return int(s.Whole(at(name), math.MaxInt))
	}
	name := [2]string{s.Text(at("arm")), s.Text(at("env"))}
	row := metric.Row{Seed: s.Whole(at("seed"), math.MaxUint64), Status: record.Status(strings.ToLower(s.Text(at("status")))),
		SHA256: strings.ToLower(s.Text(at("sha256"))), Episodes: int(s.Whole(at("episodes"), math.MaxInt)), Steps: count("steps", 0)}
	row.Budget = count("budget", row.Episodes)
	switch r.runs++; {
	case r.runs > record.MaxRuns:
		s.Fail("this is past the limit of %d runs", record.MaxRuns)
	case name[0] == "" || name[1] == "":
		s.Fail("the arm or the task is empty")
	case row.Status != record.Complete && row.Status != record.Stopped && row.Status != record.Failed:
		s.Fail("status is %q, which is none of complete, stopped and failed", row.Status)
	}
	a := r.arms[name]
	if a == nil {
		a = &metric.Arm{Label: name[0], Env: name[1], Columns: map[string][]float64{}}
		r.arms[name] = a
	}
	a.Rows = append(a.Rows, row)
	for _, m := range r.metrics {
		if column := at(m.Name); s.Has(column) {
			a.Columns[m.Name] = append(a.Columns[m.Name], readValue(s, column, m, &row))
		}
	}
}

func readValue(s *sheet.Sheet, column int, m *metric.Metric, row *metric.Row) float64 {
	switch {
	case s.Empty(column):
		return math.NaN()
	case m.Kind == metric.Wait:
		at := int(s.Whole(column, math.MaxInt))
		if length := row.Length(m.Unit); at > length-m.Lag && (length > 0 || m.Unit == metric.Episodes) {
			s.Fail("%s is later than %d %s can show", m.Name, row.Length(m.Unit), m.Unit)
		}
		return float64(at)
	}
	value := s.Number(column)
	if m.Kind == metric.Share && (value < 0 || value > 1) {
		s.Fail("%s is not a share from 0 to 1", m.Name)
	}
	return value
}

// identify gives an arm its experiment: the manifest's, or else the one that explains the most of its filled columns with the fewest metrics.
func identify(a *metric.Arm) (err error) {
	best, err := experiment.Named(experiment.Default)
	if a.Entry != nil {
		best, err = experiment.Named(a.Entry.Kind())
	} else {
		filled := func(d *experiment.Definition) int {
			return len(slices.DeleteFunc(d.AllMetrics(), func(m *metric.Metric) bool {
				return !slices.ContainsFunc(a.Columns[m.Name], func(value float64) bool { return !math.IsNaN(value) })
			}))
		}
		for _, d := range experiment.All() {
			if filled(d) > 0 && cmp.Or(filled(d)-filled(best), len(best.AllMetrics())-len(d.AllMetrics())) > 0 {
				best = d
			}
		}
	}
	if err == nil {
		a.Experiment, a.Metrics = best.Name, best.AllMetrics()
	}
	return err
}

func sortBySeed(a *metric.Arm) error {
	order := make([]int, len(a.Rows))
	for i := range order {
		order[i] = i
	}
	slices.SortFunc(order, func(i, j int) int { return cmp.Compare(a.Rows[i].Seed, a.Rows[j].Seed) })
	a.Rows = permuted(a.Rows, order)
	for name, column := range a.Columns {
		if a.Columns[name] = permuted(column, order); a.Metric(name) == nil {
			delete(a.Columns, name)
		}
	}
	for i := 1; i < len(a.Rows); i++ {
		if a.Rows[i].Seed == a.Rows[i-1].Seed {
			return fmt.Errorf("it has seed %d of %s twice", a.Rows[i].Seed, a.Name())
		}
	}
	return nil
}

func permuted[T any](values []T, order []int) []T {
	moved := make([]T, len(values))
	for i, from := range order {
		moved[i] = values[from]
	}
	return moved
}
