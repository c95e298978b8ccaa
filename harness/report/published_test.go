package report

import (
	"flag"
	"slices"
	"strings"
	"testing"

	"github.com/ctlbench/ctlbench/harness/figure"
	"github.com/ctlbench/ctlbench/harness/internal/compare"
	"github.com/ctlbench/ctlbench/harness/internal/store"
	"github.com/ctlbench/ctlbench/harness/internal/table"
	"github.com/ctlbench/ctlbench/harness/record"
	"github.com/ctlbench/ctlbench/harness/summary"
)

var redraw = flag.Bool("redraw", false, "draw again the published figures that follow from runs.csv alone")

// TestPublishedFiguresFollowFromTheirRuns draws the published studies from runs.csv, with empty records.
// A figure that then has the published data needs no records, and so can be restyled without hours of runs.
func TestPublishedFiguresFollowFromTheirRuns(t *testing.T) {
	folders, err := compare.Read(map[bool]string{false: "../../results/first-success", true: "../../results"}[*redraw])
	must(t, err)
	for _, folder := range folders {
		d, err := readDigest(folder.Dir)
		must(t, err)
		manifest, err := store.ReadManifest(folder.Dir)
		must(t, err)
		study := summary.New(&record.Results{Study: manifest.Study, Requests: manifest.Requests})
		study.Arms, study.Gaps, d.Agents = folder.Arms, folder.Gaps, countAgents(folder.Arms)
		for _, a := range study.Arms {
			a.Runs = make([]record.Run, len(a.Rows))
		}
		for _, f := range figure.All(nil, study) {
			at := slices.IndexFunc(d.Figures, func(shown shownFigure) bool { return shown.Name == f.Name })
			if at < 0 {
				continue
			}
			var data strings.Builder
			must(t, table.Write(&data, table.CSV, f.Data))
			follows := data.String() == read(t, folder.Dir, FiguresDir, f.Name+".csv")
			if !follows && f.Data.Name == "first-success" {
				t.Errorf("%s in %s does not show its runs.csv", f.Name, folder.Study)
			}
			if d.Figures[at].Sentence, d.Figures[at].Headline = f.Sentence, f.Headline; follows && *redraw {
				rendered, err := render([]*figure.Figure{f}, false)
				must(t, err)
				for _, r := range rendered[0] {
					write(t, r.content.String(), folder.Dir, FiguresDir, f.Name+r.extension)
				}
				d.Figures[at] = showFigure(f, f.Name, Options{})
			}
		}
		if *redraw {
			must(t, d.write(folder.Dir))
		}
	}
}
