package compare

import (
	"fmt"
	"math"
	"slices"

	"github.com/ctlbench/ctlbench/harness/internal/metric"
	"github.com/ctlbench/ctlbench/harness/internal/present"
	"github.com/ctlbench/ctlbench/harness/internal/ranktest"
	"github.com/ctlbench/ctlbench/harness/internal/table"
	"gonum.org/v1/gonum/stat/distuv"
)

// power is the chance of a verdict for which seeds are counted.
const power = 0.8

// Tables compares the folders' arms. It returns tables of the arms by themselves, then one for each metric and task. The last has the general notes.
func Tables(folders []Folder, options Options) ([]table.Table, error) {
	c, err := New(folders, options)
	if err != nil {
		return nil, err
	}
	tables := append(armsTables(c.groups), c.FindingTables()...)
	last := &tables[len(tables)-1]
	for _, note := range c.notes.Notes {
		last.Note(note)
	}
	return tables, nil
}

// FindingTables returns a table for each metric and task. The last has the general notes.
func (c *Comparison) FindingTables() (tables []table.Table) {
	if len(c.Findings) == 0 {
		c.notes.Note("Nothing is compared: that takes two arms on one task that measure a metric alike.")
	} else {
		c.notes.Note(fmt.Sprintf("p is from a permutation test on ranks, and is corrected by Holm's method for the number of tests, %d. "+
			"A verdict needs p < %g. The 95%% intervals are not corrected.", max(c.tests, 1), Level))
	}
	for rest := c.Findings; len(rest) > 0; {
		n := 1
		for n < len(rest) && rest[n].samples == rest[0].samples && rest[n].task() == rest[0].task() {
			n++
		}
		tables, rest = append(tables, c.findingsTable(rest[:n])), rest[n:]
	}
	if tables != nil {
		last := &tables[len(tables)-1]
		last.Notes = append(last.Notes, c.notes.Notes...)
	}
	return tables
}

func (f *Finding) task() string {
	if len(f.pairs) > 1 {
		return "all shared tasks"
	}
	return f.pairs[0].a.Env
}

// side is one arm of a finding, over its tasks.
type side struct{ runs, failed, missing int }

func (f *Finding) sides() (a, b side) {
	for i, p := range f.pairs {
		a = side{a.runs + len(f.matched[i].A), a.failed + p.a.Failed(), a.missing + p.a.missing}
		b = side{b.runs + len(f.matched[i].B), b.failed + p.b.Failed(), b.missing + p.b.missing}
	}
	return a, b
}

// size returns a cell such as "10", or "10 (1 failed)".
func (s side) size() table.Cell {
	if s.failed == 0 {
		return table.Int(s.runs)
	}
	return table.Int(s.runs).As(fmt.Sprintf("%d (%d failed)", s.runs, s.failed))
}

// findingsTable takes those of one study, metric and task.
func (c *Comparison) findingsTable(findings []*Finding) table.Table {
	m, g := findings[0].matched[0].Metric, findings[0].group
	method, better := methodOf(m), "lower"
	if m.Kind == metric.Wait {
		better = "sooner"
	} else if m.Better == metric.Higher {
		better = "higher"
	}
	t := table.Table{Name: m.Name, Title: fmt.Sprintf("%s on %s (%s)", m.Title, findings[0].task(), method.name), Columns: slices.Concat([]table.Column{
		{Key: "study"}, {Key: "env"}, {Key: "a", Title: "A"}, {Key: "b", Title: "B"},
		{Key: "n_a", Title: "n A", Kind: table.Numbers}, {Key: "n_b", Title: "n B", Kind: table.Numbers},
		{Key: "failed_a", Kind: table.Numbers}, {Key: "failed_b", Kind: table.Numbers},
	}, method.columns, []table.Column{
		{Key: "p_uncorrected", Kind: table.Numbers}, {Key: "p", Title: "p", Kind: table.Numbers},
		{Key: "verdict", Title: better}, {Key: "seeds_needed", Title: "seeds", Kind: table.Numbers},
		{Key: "env_settings_a"}, {Key: "env_settings_b"}, {Key: "missing_a", Kind: table.Numbers}, {Key: "missing_b", Kind: table.Numbers},
	})}
	if g.study != "" {
		t.Title = g.study + ": " + t.Title
	}
	var shown []*entrant
	for _, f := range findings {
		a, b := f.sides()
		first := f.pairs[0]
		t.Add(slices.Concat(table.Texts(g.study, f.task(), first.a.name, first.b.name),
			[]table.Cell{a.size(), b.size(), table.Int(a.failed), table.Int(b.failed)}, method.cells(f),
			[]table.Cell{table.Number(f.Uncorrected), table.P(f.p), table.Text(c.verdict(f)), f.seedsNeeded(max(c.tests, 1)),
				table.Text(first.a.TaskChanges()), table.Text(first.b.TaskChanges()), table.Int(a.missing), table.Int(b.missing)})...)
		if min(a.runs, b.runs) == 1 {
			c.notes.Note(present.OneSeed)
		}
		if a.failed+b.failed > 0 {
			c.notes.Note(m.FailedNote())
		}
		if len(f.pairs) > 1 {
			c.notes.Note("Over several tasks, each task's scores are scaled from 0 for its lowest run to 1 for its highest, and resampled and shuffled on their own.")
		}
		for _, p := range f.pairs {
			shown = append(shown, p.a, p.b)
		}
	}
	g.qualify(&t, shown)
	return t
}

// qualify notes what a reader must know before setting these arms side by side: changed tasks, and missing runs.
func (g *group) qualify(t *table.Table, entrants []*entrant) {
	var arms []*metric.Arm
	seen := map[*entrant]bool{}
	for _, e := range entrants {
		if !seen[e] {
			named := *e.Arm
			named.Label, seen[e] = e.name, true
			arms = append(arms, &named)
		}
	}
	for _, note := range append(metric.TaskNotes(arms), metric.GapNotes(g.gaps)...) {
		t.Note(note)
	}
}

func (c *Comparison) verdict(f *Finding) string {
	switch {
	case !f.Differs():
		c.notes.Note(fmt.Sprintf("No difference seen does not mean that there is none. \"seeds\" is how many each arm needs "+
			"for an %g%% chance of a verdict, if the true difference is the one measured.", 100*power))
		return "no difference seen"
	case f.test.Z() < 0:
		return "A"
	}
	return "B"
}

// seedsNeeded relies on z growing with the square root of the number of seeds.
func (f *Finding) seedsNeeded(tests int) table.Cell {
	a, b := f.sides()
	z := f.test.Z()
	if math.Abs(z) < 1e-9 || min(a.runs, b.runs) < 2 {
		return table.Text(table.Missing)
	}
	each := Level / 2 / float64(tests)
	wanted := distuv.UnitNormal.Quantile(1-each) + distuv.UnitNormal.Quantile(power)
	seeds := 2
	for ranktest.Separation(seeds, seeds) >= each {
		seeds++
	}
	harmonic := 2 / (1/float64(a.runs) + 1/float64(b.runs)) / float64(len(f.pairs))
	return table.Int(max(seeds, int(min(math.Ceil(harmonic*wanted*wanted/(z*z)), math.MaxInt32))))
}
