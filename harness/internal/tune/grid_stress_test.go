//go:build stress

package tune_test

import (
	"fmt"
	"path/filepath"
	"slices"
	"testing"

	"github.com/ctlbench/ctlbench/internal/studytest"
	"gonum.org/v1/gonum/stat"
)

// TestAFifthOfTheRunsMatchesTheFullGrid plays the whole grid on ten blocks of seeds. In each block the grid
// and tune choose a setting, and the other nine blocks say how good it is. docs/tune.md has the figures.
func TestAFifthOfTheRunsMatchesTheFullGrid(t *testing.T) {
	const file, first, blocks, seeds, episodes = "../../../baselines/ace/tuning.toml", 10_000, 10, 30, 125
	grid := studytest.Run(t, file, "--seeds", fmt.Sprintf("%d-%d", first, first+blocks*seeds-1))
	times := map[string][]float64{}
	var labels []string
	for _, series := range grid.Series {
		labels = append(labels, series.Arm)
		for _, run := range series.Runs {
			times[series.Arm] = append(times[series.Arm], float64(min(len(run.Episodes), episodes)))
		}
	}
	var byGrid, byTune, byFewerSeeds, byChance, gaps []float64
	for from := 0; from < blocks*seeds; from += seeds {
		heldOut := func(label string) float64 {
			return stat.Mean(slices.Concat(times[label][:from], times[label][from+seeds:]), nil)
		}
		bestOn := func(n int) string {
			return slices.MinFunc(labels, func(a, b string) int {
				return int(1e6 * (stat.Mean(times[a][from:from+n], nil) - stat.Mean(times[b][from:from+n], nil)))
			})
		}
		ranking := tuned(t, file, "--seeds", fmt.Sprintf("%d-%d", first+from, first+from+seeds-1), "--out", filepath.Join(t.TempDir(), "out"))
		runs := 0
		for _, row := range ranking {
			runs += row.N
			byChance = append(byChance, heldOut(row.Arm))
		}
		if runs > len(labels)*seeds/5 {
			t.Errorf("the search took %d runs", runs)
		}
		full, found := heldOut(bestOn(seeds)), heldOut(ranking[0].Arm)
		byGrid, byTune, byFewerSeeds, gaps = append(byGrid, full), append(byTune, found), append(byFewerSeeds, heldOut(bestOn(seeds/5))), append(gaps, found-full)
		t.Logf("seeds from %d: the grid's choice %.1f, tune's %.1f after %d runs", first+from, full, found, runs)
	}
	gap, deviation := stat.MeanStdDev(gaps, nil)
	t.Logf("mean first success on held-out seeds: full grid %.1f, tune %.1f, the grid on a fifth of the seeds %.1f, any setting %.1f; tune - grid = %.1f ± %.1f (standard error)",
		stat.Mean(byGrid, nil), stat.Mean(byTune, nil), stat.Mean(byFewerSeeds, nil), stat.Mean(byChance, nil), gap, stat.StdErr(deviation, blocks))
	if gap > 0.03*stat.Mean(byGrid, nil) {
		t.Errorf("tune's choices need %.1f more episodes than the grid's", gap)
	}
}
