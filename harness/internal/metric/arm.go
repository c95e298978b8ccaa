package metric

import (
	"cmp"
	"math"
	"slices"
	"strings"

	"github.com/ctlbench/ctlbench/harness/record"
)

// Arm is the runs of one arm on one task, as runs.csv holds them.
type Arm struct {
	Label, Env string
	// Entry is nil if no manifest describes the arm.
	Entry *record.Entry
	// Experiment names its kind of study, and Metrics are what that measures.
	Experiment string
	Metrics    []*Metric
	// Rows are sorted by seed, and there is at least one.
	Rows []Row
	// Columns holds, by a metric's name, its value for each row. It lacks those that an older runs.csv lacks.
	Columns map[string][]float64
	// Runs are the records behind the rows, or nil if the arm was read from runs.csv.
	Runs []record.Run
	// guessed says that the rows' limits were inferred from their lengths, as for imported runs.
	guessed bool
}

// Row is what runs.csv says of any run, whatever its experiment.
type Row struct {
	Seed   uint64
	Status record.Status
	SHA256 string
	// Episodes and Steps count its training, and Budget is that of record.Run.
	Episodes, Steps, Budget int
	// maxEpisodes and maxSteps are the limits that were set before the run, or +Inf.
	maxEpisodes, maxSteps float64
}

// Failed reports whether the run panicked, gave NaN or hung.
func (r *Row) Failed() bool { return r.Status == record.Failed }

// Length returns how long the run trained.
func (r *Row) Length(unit Unit) int {
	if unit == Steps {
		return r.Steps
	}
	return r.Episodes
}

// Limit returns how long the run was allowed to train. It is +Inf if no limit was set in that unit.
func (r *Row) Limit(unit Unit) float64 {
	switch unit {
	case Episodes:
		return r.maxEpisodes
	case Steps:
		return r.maxSteps
	}
	return math.Inf(1)
}

// NewArm measures a series' runs. The requests are the arm's own.
func NewArm(series *record.Series, metrics []*Metric, requests []record.Request) *Arm {
	a := &Arm{Label: series.Arm, Env: series.Env, Entry: &series.Entry, Experiment: series.Kind(), Metrics: metrics,
		Rows: make([]Row, len(series.Runs)), Columns: map[string][]float64{}, Runs: series.Runs}
	for i := range a.Runs {
		run := &a.Runs[i]
		a.Rows[i] = Row{Seed: run.Seed, Status: run.Status, SHA256: run.Sum(), Episodes: len(run.Episodes), Steps: run.Episodes.Steps(), Budget: run.Budget}
	}
	for _, m := range metrics {
		a.Columns[m.Name] = a.measure(m)
	}
	a.SetLimits(requests)
	return a
}

func (a *Arm) measure(m *Metric) []float64 {
	values := make([]float64, len(a.Runs))
	for i := range values {
		if values[i] = m.Of(a.Entry, &a.Runs[i]); m.Kind == Wait && a.Runs[i].Status == record.Failed {
			values[i] = math.NaN()
		}
	}
	return values
}

// Name returns the arm as messages name it.
func (a *Arm) Name() string { return (&record.Entry{Arm: a.Label, Env: a.Env}).Name() }

// Metric returns the arm's metric of that name, or nil.
func (a *Arm) Metric(name string) *Metric {
	if i := slices.IndexFunc(a.Metrics, func(m *Metric) bool { return m.Name == name }); i >= 0 {
		return a.Metrics[i]
	}
	return nil
}

// Leads reports whether a metric is one that the arm is chiefly judged by: no Secondary one, but for a Wait in the unit of the arm's budget.
func (a *Arm) Leads(m *Metric) bool {
	return m.Kind != Fact && (!m.Secondary || m.Kind == Wait && !math.IsInf(a.Rows[0].Limit(m.Unit), 1))
}

// Failed returns the number of failed runs.
func (a *Arm) Failed() (n int) {
	for i := range a.Rows {
		if a.Rows[i].Failed() {
			n++
		}
	}
	return n
}

// Find returns the index of a seed's row.
func (a *Arm) Find(seed uint64) (i int, found bool) {
	return slices.BinarySearchFunc(a.Rows, seed, func(r Row, seed uint64) int { return cmp.Compare(r.Seed, seed) })
}

// Only returns the arm with just the rows that are kept, which may be none.
func (a *Arm) Only(keep func(*Row) bool) *Arm {
	part := *a
	part.Rows, part.Runs, part.Columns = nil, nil, map[string][]float64{}
	for i := range a.Rows {
		if !keep(&a.Rows[i]) {
			continue
		}
		if part.Rows = append(part.Rows, a.Rows[i]); a.Runs != nil {
			part.Runs = append(part.Runs, a.Runs[i])
		}
		for name, column := range a.Columns {
			part.Columns[name] = append(part.Columns[name], column[i])
		}
	}
	return &part
}

// Lacks returns the request's seeds that have no run, or too short a one.
func (a *Arm) Lacks(request record.Request) record.Seeds {
	stops := a.Columns[strings.ReplaceAll(string(request.StopAt), "-", "_")]
	return slices.DeleteFunc(slices.Clone(request.Seeds), func(seed uint64) bool {
		i, found := a.Find(seed)
		if !found {
			return false
		}
		row := &a.Rows[i]
		return row.Failed() || row.Episodes >= request.Episodes || request.Steps > 0 && row.Steps >= request.Steps ||
			stops != nil && !math.IsNaN(stops[i]) && row.Steps >= request.MinSteps
	})
}

// Gaps returns the requested runs that the arms lack.
func Gaps(requests []record.Request, arms []*Arm) (gaps []record.Request) {
	byName := map[[2]string]*Arm{}
	for _, a := range arms {
		byName[[2]string{a.Label, a.Env}] = a
	}
	for _, request := range requests {
		if a := byName[[2]string{request.Arm, request.Env}]; a != nil {
			request.Seeds = a.Lacks(request)
		}
		if len(request.Seeds) > 0 {
			gaps = append(gaps, request)
		}
	}
	return gaps
}
