package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/ctlbench/ctlbench/harness/internal/claims"
	"github.com/ctlbench/ctlbench/harness/internal/experiment"
	"github.com/ctlbench/ctlbench/harness/internal/table"
	"github.com/ctlbench/ctlbench/harness/record"
	"github.com/ctlbench/ctlbench/harness/summary"
)

// maxRows is the most rows of a table that the page shows.
const maxRows = 250

// shownTable is a table as people see it.
type shownTable struct {
	Name    string        `json:"name"`
	Title   string        `json:"title"`
	Columns []shownColumn `json:"columns"`
	Rows    [][]string    `json:"rows"`
	Notes   []string      `json:"notes,omitempty"`
}

type shownColumn struct {
	Title   string `json:"title"`
	Numeric bool   `json:"numeric,omitempty"`
}

func show(t table.Table) shownTable {
	t = t.Shown()
	t = t.Lifted(func(column int) bool { return column > 0 && t.Columns[column].Title == "task" })
	shown := shownTable{Name: t.Name, Title: t.Title, Notes: slices.Clone(t.Notes)}
	for _, c := range t.Columns {
		shown.Columns = append(shown.Columns, shownColumn{c.Title, c.Kind != table.Words})
	}
	for _, row := range t.Rows[:min(len(t.Rows), maxRows)] {
		texts := make([]string, len(row))
		for i, cell := range row {
			texts[i] = cell.Text
		}
		shown.Rows = append(shown.Rows, texts)
	}
	if len(t.Rows) > maxRows {
		shown.Notes = append(shown.Notes, fmt.Sprintf("These are the first %d of %d rows. The folder's CSV files have the rest.", maxRows, len(t.Rows)))
	}
	return shown
}

// Heading is its entry in the contents.
func (t *shownTable) Heading() string { return table.Table{Title: t.Title}.Heading() }

func titled(titles ...string) (columns []table.Column) {
	for _, title := range titles {
		columns = append(columns, table.Column{Title: title})
	}
	return columns
}

// arms says what was run.
func arms(study *summary.Study) table.Table {
	t := table.Table{Name: "arms", Title: "What was run", Columns: titled("arm", "task", "agent and changed settings", "seeds", "episodes a run", "steps a run", "stopped early")}
	for _, a := range study.Arms {
		var seeds record.Seeds
		var episodes, steps []int
		for _, row := range a.Rows {
			seeds, episodes, steps = append(seeds, row.Seed), append(episodes, row.Episodes), append(steps, row.Steps)
		}
		played := table.Missing
		if d, err := experiment.Named(a.Experiment); err == nil && d.Episodic {
			played = spread(episodes)
		}
		t.Add(table.Texts(a.Label, a.Env, claims.Describe(cmp.Or(a.Entry.Agent.Name, "imported"), claims.Changes(a.Entry)),
			shorten(seeds.String()), played, spread(steps), fmt.Sprint(a.Stopped()))...)
	}
	return t
}

// failures lists the failed runs, with a row for each arm and error.
func failures(results *record.Results) table.Table {
	t := table.Table{Name: "failures", Title: "Failed runs", Columns: titled("arm", "task", "seeds", "error"),
		Notes: []string{"A failed run stays in every statistic, as one that never succeeds."}}
	for _, s := range results.Series {
		var causes []string
		seeds := map[string]record.Seeds{}
		for _, run := range s.Runs {
			if run.Status == record.Failed {
				cause, _, _ := strings.Cut(run.Error, "\n")
				if seeds[cause] == nil {
					causes = append(causes, cause)
				}
				seeds[cause] = append(seeds[cause], run.Seed)
			}
		}
		for _, cause := range causes {
			t.Add(table.Texts(s.Arm, s.Env, shorten(seeds[cause].String()), shorten(cause))...)
		}
	}
	return t
}

func shorten(text string) string {
	const most = 200
	if runes := []rune(text); len(runes) > most {
		return string(runes[:most]) + "…"
	}
	return text
}
