package report

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"github.com/ctlbench/ctlbench/harness/internal/claims"
	"github.com/ctlbench/ctlbench/harness/internal/metric"
	"github.com/ctlbench/ctlbench/harness/internal/present"
	"github.com/ctlbench/ctlbench/harness/internal/table"
	"github.com/ctlbench/ctlbench/harness/record"
	"github.com/ctlbench/ctlbench/harness/summary"
	"github.com/ctlbench/ctlbench/internal/files"
)

// digestFormat is the version of summary.json that this release writes, and the newest that it reads.
const digestFormat = 1

// digest is the content of summary.json: all that the page shows of a study, but for the figures' files.
type digest struct {
	Format int          `json:"ctlbench_summary"`
	Study  record.Study `json:"study"`
	Runs   int          `json:"runs"`
	Failed int          `json:"failed"`
	// Agents counts the different agents among the arms.
	Agents int `json:"agents,omitempty"`
	// Seeds is the arms' n, as in "20 to 245".
	Seeds        string               `json:"seeds"`
	Findings     []present.Finding    `json:"findings"`
	Warnings     []string             `json:"warnings,omitempty"`
	Failures     *shownTable          `json:"failures,omitempty"`
	Tables       []*shownTable        `json:"tables"`
	Figures      []shownFigure        `json:"figures"`
	Measurements []claims.Measurement `json:"measurements,omitempty"`
}

func newDigest(results *record.Results, study *summary.Study, tables []table.Table, figures []shownFigure) *digest {
	d := &digest{Format: digestFormat, Study: results.Study, Findings: study.Findings(), Warnings: slices.Concat(results.Warnings, study.Caveats()),
		Figures: figures, Measurements: claims.Measure(study)}
	var sizes []int
	for _, a := range study.Arms {
		d.Runs, d.Failed, sizes = d.Runs+len(a.Rows), d.Failed+a.Failed(), append(sizes, len(a.Rows))
	}
	d.Seeds, d.Agents = spread(sizes), countAgents(study.Arms)
	for _, t := range append(slices.Clone(tables), arms(study)) {
		d.Tables = append(d.Tables, new(show(t)))
	}
	if d.Failed > 0 {
		d.Failures = new(show(failures(results)))
	}
	return d
}

func countAgents(arms []*metric.Arm) int {
	return len(present.Names(arms, func(a *metric.Arm) string { return a.Entry.Agent.Name }))
}

func (d *digest) write(dir string) error {
	return files.Write(filepath.Join(dir, SummaryFile), func(w io.Writer) error {
		encoder := json.NewEncoder(w)
		encoder.SetIndent("", " ")
		return encoder.Encode(d)
	})
}

func readDigest(dir string) (*digest, error) {
	path := filepath.Join(dir, SummaryFile)
	content, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s has no %s: report on that folder first", dir, SummaryFile)
	} else if err != nil {
		return nil, err
	}
	var d digest
	switch err := json.Unmarshal(content, &d); {
	case d.Format > digestFormat:
		return nil, fmt.Errorf("%s is from a newer ctlbench: its format is %d, and this one reads up to %d", path, d.Format, digestFormat)
	case err != nil:
		return nil, fmt.Errorf("%s is damaged: %w", path, err)
	case d.Format < 1:
		return nil, fmt.Errorf("%s is not from a ctlbench report", path)
	case slices.ContainsFunc(d.Tables, isRagged) || d.Failures != nil && isRagged(d.Failures):
		return nil, fmt.Errorf("%s is damaged: a table's rows do not match its columns", path)
	}
	return &d, nil
}

func isRagged(t *shownTable) bool {
	return t == nil || slices.ContainsFunc(t.Rows, func(row []string) bool { return len(row) == 0 || len(row) != len(t.Columns) })
}

// spread returns "20", or "20 to 245".
func spread(counts []int) string {
	switch {
	case len(counts) == 0:
		return "0"
	case slices.Min(counts) == slices.Max(counts):
		return fmt.Sprint(counts[0])
	}
	return fmt.Sprint(slices.Min(counts), " to ", slices.Max(counts))
}
