package docs_test

import (
	"slices"
	"strings"
	"testing"
)

const pixelsPage = "methods/counterfactual-pixels.md"

func TestTheFirstSuccessesFromPixelsAreThoseOfResults(t *testing.T) {
	lines := found(t, pixelsPage, "(?m)^\\| `(pixels:.*) \\|$")
	if len(lines) == 0 {
		t.Fatal("the page has no table of tasks")
	}
	for _, line := range lines {
		task, cells, _ := strings.Cut(line, "`")
		r := published(t, "pixels", "table=steps_to_first_success", "arm=counterfactual", "env="+task, "never=0")
		agree(t, cells, slices.Concat(estimate(r, "median", cells), estimate(r, "restricted_mean", cells), []string{r["n"]})...)
	}
}

func TestTheHoldsFromPixelsAreThoseOfResults(t *testing.T) {
	grid := rows(t, []byte(read(t, "../results/pixels-transfer/figures/transfer-counterfactual-pixels-cartpole-v1-df0556ba.csv")))
	var sources []string
	for i, cell := range grid {
		if i == 0 || cell["amplitude"] != grid[i-1]["amplitude"] {
			sources = append(sources, cell["amplitude"])
		}
		sources = append(sources, estimate(cell, "hold", "[")...)
	}
	agree(t, strings.Join(found(t, pixelsPage, `(?m)^(\| [\d.]+ m \|.*)$`), "\n"), sources...)

	r, text := published(t, "pixels-transfer", "table=transfer"), strings.Join(found(t, pixelsPage, `(?m)^Over the grid,(.*), where`), "")
	agree(t, text, slices.Concat(estimate(r, "hold", text), estimate(r, "tracking_error", text))...)
}
