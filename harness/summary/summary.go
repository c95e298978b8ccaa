// Package summary sums up the runs of a result folder, through the experiments that they belong to.
package summary

import (
	"cmp"
	"slices"
	"strings"

	_ "github.com/ctlbench/ctlbench/harness/experiment" // the built-in experiments
	"github.com/ctlbench/ctlbench/harness/internal/experiment"
	"github.com/ctlbench/ctlbench/harness/internal/metric"
	"github.com/ctlbench/ctlbench/harness/internal/present"
	"github.com/ctlbench/ctlbench/harness/internal/store"
	"github.com/ctlbench/ctlbench/harness/internal/table"
	"github.com/ctlbench/ctlbench/harness/record"
)

// Study sums up a result folder.
type Study struct {
	record.Study
	// Arms are the series that have runs, in the same order, each with its metrics.
	Arms []*metric.Arm
	// Gaps are the runs that were asked for, and are missing or too short.
	Gaps []record.Request

	requests []record.Request
}

// New sums up the results.
func New(results *record.Results) *Study {
	arms := experiment.Arms(results)
	return &Study{results.Study, arms, metric.Gaps(results.Requests, arms), results.Requests}
}

// Part is the arms of one experiment, or of those that extend it.
type Part struct {
	*experiment.Definition
	*present.Study
}

// Parts returns one for each experiment that has arms.
func (s *Study) Parts() (parts []Part) {
	for _, d := range experiment.All() {
		if arms := present.Those(s.Arms, func(a *metric.Arm) bool { return d.Includes(a.Experiment) }); len(arms) > 0 {
			study := &present.Study{Study: s.Study, Arms: arms, All: s.Arms, Requests: s.requests}
			if s.AmongPublished {
				study.Published, study.PublishedRequests = store.PublishedSuite()
			}
			parts = append(parts, Part{d, study})
		}
	}
	return parts
}

// Compared returns the part's metrics without those that only describe a run.
func (p Part) Compared() []*metric.Metric {
	return slices.DeleteFunc(slices.Clone(p.Metrics), func(m *metric.Metric) bool { return m.Kind == metric.Fact })
}

// tables returns the experiment's own, and one for each metric that they do not show.
func (p Part) tables() (tables []table.Table) {
	if p.Report.Tables != nil {
		tables = p.Report.Tables(p.Study)
	}
	for _, m := range p.Compared() {
		if !slices.ContainsFunc(tables, func(t table.Table) bool { return shows(t, m) }) {
			tables = append(tables, present.MetricTable(m, p.Arms))
		}
	}
	return tables
}

func shows(t table.Table, m *metric.Metric) bool {
	return t.Name == m.Name || slices.ContainsFunc(t.Columns, func(c table.Column) bool { return c.Key == m.Name })
}

// Tables returns the tables of the results.
func Tables(results *record.Results) []table.Table { return New(results).Tables() }

// Tables returns each experiment's tables, but for those that no arm has a row in.
func (s *Study) Tables() (tables []table.Table) {
	for _, part := range s.Parts() {
		for _, t := range part.tables() {
			if len(t.Rows) > 0 {
				tables = append(tables, s.qualified(t, part.Arms))
			}
		}
	}
	return tables
}

// Lead returns the short table for a terminal: one for each experiment that arms were run by, which is usually just one.
func (s *Study) Lead() (tables []table.Table) {
	for _, part := range s.Parts() {
		if part.Arms = present.Those(part.Arms, func(a *metric.Arm) bool { return a.Experiment == part.Name }); len(part.Arms) == 0 {
			continue
		}
		if t := part.lead(); len(t.Rows) > 0 {
			tables = append(tables, shortened(s.qualified(t, part.Arms)))
		}
	}
	return tables
}

func (p Part) lead() table.Table {
	if p.Report.Lead != nil {
		if t := p.Report.Lead(p.Study); len(t.Rows) > 0 {
			return t
		}
	}
	for _, t := range p.tables() {
		if len(t.Rows) > 0 {
			return t
		}
	}
	return table.Table{}
}

// shortened leaves out the columns that say nothing, and spells out the terse headings.
func shortened(t table.Table) table.Table {
	t = t.Shown().Without(func(c table.Column, cell table.Cell) bool {
		return cell.Text == table.Missing || c.Key == "failed" && cell.Text == "0"
	})
	spelled := map[string]string{"n": "seeds", "failed": "failed runs", "with": "task's changes", "given": "agent is given", "CPU s": "CPU seconds"}
	for i, c := range t.Columns {
		t.Columns[i].Title = cmp.Or(spelled[c.Title], c.Title)
	}
	if !strings.Contains(t.Title, "95%") {
		t.Note("Brackets hold 95% intervals.")
	}
	return t.Lifted(func(column int) bool { return t.Columns[column].Key == "env" })
}

// qualified adds to a table of arms what a reader must know before setting its rows side by side: changed tasks, and missing runs.
func (s *Study) qualified(t table.Table, arms []*metric.Arm) table.Table {
	const afterCommon = 4
	changes, missing := map[[2]string]string{}, metric.Missing(s.Gaps)
	with := table.Column{}
	for _, a := range arms {
		if changes[[2]string{a.Label, a.Env}] = a.TaskChanges(); a.TaskChanges() != "" {
			with.Title = "with"
		}
	}
	t.Columns = append(slices.Insert(t.Columns, afterCommon, with), table.Column{Key: "env_settings"}, table.Column{Key: "missing", Kind: table.Numbers})
	for i, row := range t.Rows {
		arm := [2]string{row[0].Text, row[1].Text}
		t.Rows[i] = append(slices.Insert(row, afterCommon, table.Text(changes[arm])), table.Text(changes[arm]), table.Int(missing[arm]))
	}
	t.Notes = slices.Concat(t.Notes, metric.RuleNotes(arms), s.Caveats())
	return t
}

// Caveats says why the arms cannot be taken at face value: runs are missing, or they come from a search.
func (s *Study) Caveats() []string {
	notes := metric.GapNotes(s.Gaps)
	if s.Search {
		notes = append(notes, `These are the runs of a search, so a candidate with few seeds may look better than the winner. best.toml has the choice, and the arms named "(test)" tried it on fresh seeds.`)
	}
	return notes
}

// Findings returns the rankings that lead the study's page. A search has none, since it has made its own choice.
func (s *Study) Findings() (all []present.Finding) {
	if s.Search {
		return nil
	}
	for _, part := range s.Parts() {
		if part.Report.Findings == nil {
			all = append(all, present.MetricFindings(part.Compared(), part.Arms)...)
		} else {
			all = append(all, part.Report.Findings(part.Study)...)
		}
	}
	return all
}
