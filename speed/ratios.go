package main

import (
	"fmt"
	"io"
	"slices"
	"strings"
	"text/tabwriter"

	"gonum.org/v1/gonum/stat"
)

// ours is the value of the impl key for the project's own benchmarks.
const ours = "ctlbench"

type measurement struct{ impl, name string }

// onTrainedWeights renames a peer's work. Peers skip no zeros, so their time holds for any weights.
var onTrainedWeights = strings.NewReplacer("TrainStep/", "TrainedStep/", "Plan/", "TrainedPlan/")

// quotients compare ctlbench with itself.
var quotients = []struct{ label, numerator, denominator string }{
	{"A pid run in the harness, over a bare loop", "Run", "BareRun"},
	{"Speed of a study on two workers", "Wall/study/workers=1", "Wall/study/workers=2"},
	{"Speed of one generative:paper run on two cores", "Wall/paper/workers=1", "Wall/paper/workers=2"},
	{"Speed of one e2c:paper run on two cores", "Wall/e2c/workers=1", "Wall/e2c/workers=2"},
}

// writeRatios prints the median of each measurement in the benchmark lines, and
// how many times ctlbench's that is. benchstat ignores the table.
func writeRatios(out io.Writer, lines string) error {
	var order []measurement
	samples := map[measurement][]float64{}
	add := func(m measurement, nanoseconds float64) {
		if samples[m] == nil {
			order = append(order, m)
		}
		samples[m] = append(samples[m], nanoseconds)
	}
	var m measurement
	for line := range strings.Lines(lines) {
		if impl, found := strings.CutPrefix(line, "impl: "); found {
			m.impl = strings.TrimSpace(impl)
		}
		var iterations int
		var nanoseconds float64
		if _, err := fmt.Sscanf(line, "Benchmark%s %d %g ns/op", &m.name, &iterations, &nanoseconds); err == nil {
			add(m, nanoseconds)
			if trained := onTrainedWeights.Replace(m.name); m.impl != ours && trained != m.name && samples[measurement{ours, trained}] != nil {
				add(measurement{m.impl, trained}, nanoseconds)
			}
		}
	}
	median := func(m measurement) float64 {
		return stat.Quantile(0.5, stat.Empirical, slices.Sorted(slices.Values(samples[m])), nil)
	}
	slices.SortStableFunc(order, func(a, b measurement) int { return strings.Compare(a.name, b.name) })

	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	fmt.Fprint(table, "\nWork\tBy\tMedian time\tTimes ctlbench's\n")
	for _, m := range order {
		own := measurement{ours, m.name}
		if samples[own] == nil {
			return fmt.Errorf("%s timed %s, which ctlbench did not", m.impl, m.name)
		}
		fmt.Fprintf(table, "%s\t%s\t%s\t%.1f\n", m.name, m.impl, duration(median(m)), median(m)/median(own))
	}
	fmt.Fprintln(table)
	for _, q := range quotients {
		if above, below := (measurement{ours, q.numerator}), (measurement{ours, q.denominator}); samples[above] != nil && samples[below] != nil {
			fmt.Fprintf(table, "%s\t%.2f\n", q.label, median(above)/median(below))
		}
	}
	return table.Flush()
}

// duration writes nanoseconds with three digits.
func duration(value float64) string {
	units := []string{"ns", "µs", "ms", "s"}
	for value >= 999.5 && len(units) > 1 {
		value, units = value/1000, units[1:]
	}
	return fmt.Sprintf("%.3g %s", value, units[0])
}
