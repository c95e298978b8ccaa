package store

import (
	"bytes"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"testing"

	"github.com/ctlbench/ctlbench/harness/internal/experiment"
	"github.com/ctlbench/ctlbench/harness/internal/metric"
	"github.com/ctlbench/ctlbench/harness/record"
	_ "github.com/ctlbench/ctlbench/internal/seeded"
	"github.com/google/go-cmp/cmp"
	"github.com/google/go-cmp/cmp/cmpopts"
	"pgregory.net/rapid"
)

var entryOfKind = map[string]record.Entry{"transfer": {Transfer: &record.Transfer{}}, "control": {Control: &record.Control{}}, "exploration": {Exploration: &record.Exploration{}}}

func anyArm(t *rapid.T, number int) *metric.Arm {
	d := rapid.SampledFrom(experiment.All()).Draw(t, "experiment")
	entry, hasField := entryOfKind[d.Name]
	if !hasField {
		entry.Experiment = d.Name
	}
	entry.Arm, entry.Env = rapid.StringMatching(`[=+'@-]?[a-zé ,;"<]{0,6}[a-z]`).Filter(func(s string) bool { return record.CheckLabel(s) == nil }).Draw(t, "label"), fmt.Sprint("task ", number)
	a := &metric.Arm{Label: entry.Arm, Env: entry.Env, Entry: &entry, Experiment: d.Name, Metrics: d.AllMetrics(), Columns: map[string][]float64{}}
	for i := range rapid.Uint64Range(1, 3).Draw(t, "runs") {
		row := metric.Row{Seed: math.MaxUint64 - 3 + i, Status: rapid.SampledFrom([]record.Status{record.Complete, record.Stopped, record.Failed}).Draw(t, "status"),
			SHA256: "c0ffee", Episodes: rapid.IntRange(100, 5000).Draw(t, "episodes"), Steps: rapid.IntRange(5000, 1e9).Draw(t, "steps"), Budget: 5000}
		a.Rows = append(a.Rows, row)
		for _, m := range a.Metrics {
			value := rapid.Float64Range(-1e30, 1e30).Draw(t, m.Name)
			switch {
			case rapid.Bool().Draw(t, "none"):
				value = math.NaN()
			case m.Kind == metric.Wait:
				value = float64(rapid.IntRange(0, row.Length(m.Unit)-m.Lag).Draw(t, "wait"))
			case m.Kind == metric.Share:
				value = rapid.Float64Range(0, 1).Draw(t, "share")
			}
			a.Columns[m.Name] = append(a.Columns[m.Name], value)
		}
	}
	a.SetLimits(nil)
	return a
}

func TestRunsRoundTrip(t *testing.T) {
	path := filepath.Join(t.TempDir(), RunsFile)
	rapid.Check(t, func(t *rapid.T) {
		var arms []*metric.Arm
		var manifest Manifest
		for i := range rapid.IntRange(1, 3).Draw(t, "arms") {
			arms = append(arms, anyArm(t, i))
			manifest.Entries = append(manifest.Entries, *arms[i].Entry)
		}
		var text bytes.Buffer
		if err := errors.Join(WriteRuns(&text, arms), os.WriteFile(path, text.Bytes(), 0o666)); err != nil {
			t.Fatal(err)
		}
		back, err := ReadRuns(path, &manifest)
		if diff := cmp.Diff(arms, back, cmpopts.EquateNaNs(), cmp.AllowUnexported(metric.Arm{}, metric.Row{}), cmpopts.IgnoreFields(metric.Arm{}, "Entry", "Metrics"),
			cmpopts.SortSlices(func(a, b *metric.Arm) bool { return a.Env < b.Env })); err != nil || diff != "" {
			t.Fatal(err, diff)
		}
	})
}
