package tune

import (
	"bytes"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/ctlbench/ctlbench/harness/internal/metric"
	"github.com/ctlbench/ctlbench/harness/internal/study"
	"github.com/ctlbench/ctlbench/harness/internal/table"
	"github.com/ctlbench/ctlbench/harness/record"
	"github.com/ctlbench/ctlbench/internal/files"
)

// heading starts best.toml, and marks it as ours to replace.
const heading = "# Written by ctlbench tune.\n"

// BestPath returns where a result folder has the chosen settings.
func BestPath(dir string) string { return filepath.Join(dir, "best.toml") }

// CheckBest refuses a folder in which WriteBest would replace someone else's file.
func CheckBest(dir string) error {
	text, err := os.ReadFile(BestPath(dir))
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	if err == nil && len(text) > 0 && !bytes.HasPrefix(text, []byte(heading)) {
		return fmt.Errorf("%s was not written by ctlbench and would be overwritten: move it, or choose another --out", BestPath(dir))
	}
	return err
}

// WriteBest writes the study with each arm at its best settings, on seeds that had no part in choosing them.
func (t *Tuner) WriteBest(dir string) error {
	body, err := t.tuning.File(func(arm *study.Search) (*study.Candidate, record.Seeds) {
		i := slices.IndexFunc(t.searches, func(s *search) bool { return s.Search == arm })
		if i < 0 {
			return arm.Defaults, arm.Seeds
		}
		seeds := slices.Clone(arm.Seeds)
		if seeds[0] >= firstSeed {
			seeds = seeds[:min(len(seeds), firstSeed)]
			for i := range seeds {
				seeds[i] = uint64(i)
			}
		}
		return t.searches[i].best(), seeds
	})
	if err != nil {
		return err
	}
	text := []byte(heading)
	for _, s := range t.searches {
		text = fmt.Appendf(text, "#\n# %s\n# %s\n# %s\n", s.name(), s.budget(), s.outcome())
	}
	return files.WriteBytes(BestPath(dir), slices.Concat(text, []byte("\n"), body))
}

func (s *search) name() string {
	var tasks []string
	for _, job := range s.Defaults.Jobs {
		tasks = append(tasks, job.Env)
	}
	return s.Label + " on " + strings.Join(tasks, ", ")
}

// budget says what the search cost.
func (s *search) budget() string {
	if len(s.rounds) == 0 {
		return "There was one candidate, so nothing was searched."
	}
	runs, steps := 0, 0
	for _, e := range s.field {
		for _, a := range e.arms {
			for _, row := range a.Rows {
				runs, steps = runs+1, steps+row.Steps
			}
		}
	}
	return fmt.Sprintf("The search of %d candidates took %d runs and %d steps, on seeds %.200s. All of them on all %d seeds would take %d runs.",
		len(s.field), runs, steps, s.seeds[:s.rounds[len(s.rounds)-1].seeds], len(s.seeds), len(s.field)*len(s.seeds)*len(s.Defaults.Jobs))
}

// tie says so if the metric did not single out the winner.
func (s *search) tie() string {
	finalists := s.field[:s.rounds[len(s.rounds)-1].candidates]
	if len(finalists) < 2 || finalists[1].loss != finalists[0].loss {
		return ""
	}
	return fmt.Sprintf("The best candidates tie in %s, so failed runs, the return and then their order decided. A larger budget or another --metric may tell them apart.", s.metric.Name)
}

// Tables returns, for each search, its first candidates and its test. With most = 0 it lists all candidates.
func (t *Tuner) Tables(most int) (tables []table.Table) {
	for _, s := range t.searches {
		if len(s.rounds) > 0 {
			tables = append(tables, s.table(most))
		}
		for _, test := range s.comparison.FindingTables() {
			test.Title = fmt.Sprintf("%s, on fresh seeds: %s", s.Label, test.Title)
			tables = append(tables, test)
		}
	}
	return tables
}

// Outcomes returns a sentence or two on each search.
func (t *Tuner) Outcomes() (lines []string) {
	for _, s := range t.searches {
		lines = append(lines, s.name()+": "+s.outcome())
	}
	return lines
}

func (s *search) table(most int) table.Table {
	t := table.Table{Name: "candidates", Title: fmt.Sprintf("Search for %s, best first", s.name()), Columns: []table.Column{
		{Key: "arm"}, {Key: "rank", Title: "rank", Kind: table.Numbers}, {Key: "settings", Title: "settings"}, {Key: "env"},
		{Key: "n", Title: "seeds", Kind: table.Numbers}, {Key: "failed", Title: "failed", Kind: table.Numbers},
		{Key: "metric"}, {Key: "mean", Title: "mean " + s.metric.Name, Kind: table.Numbers}}}
	if len(s.Defaults.Jobs) > 1 {
		t.Columns[3].Title = "task"
	}
	field := s.field
	if most > 0 && len(field) > most {
		field = field[:most]
		t.Note(fmt.Sprintf("--all lists the other %d candidates.", len(s.field)-most))
	}
	for i, e := range field {
		for task, a := range e.arms {
			settings := e.Settings()
			if e.Candidate == s.Defaults {
				settings = defaults
			}
			t.Add(table.Text(e.Label), table.Int(i+1), table.Text(settings), table.Text(a.Env), table.Int(len(a.Rows)), table.Int(a.Failed()),
				table.Text(s.metric.Name), table.Number(e.means[task]))
			if a.Failed() > 0 {
				t.Note(s.metric.FailedNote())
			}
		}
	}
	if s.metric.Kind == metric.Wait {
		t.Note("A run that never gets there counts as the longest that a run can be.")
	}
	if tie := s.tie(); tie != "" {
		t.Note(tie)
	}
	t.Note("A candidate with fewer seeds was dropped sooner. These seeds chose the winner, so they flatter it.")
	t.Note(s.budget())
	return t
}
