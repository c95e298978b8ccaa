package figure

import (
	"bytes"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/ctlbench/ctlbench/harness/record"
	"github.com/ctlbench/ctlbench/internal/synthetic"
)

// gridOf sweeps keys k0, k1 and so on over the values 2, 4, 8 and so on. The nth arm first succeeds in episode 10+n, if that is within 25.
func gridOf(sizes ...int) (all []record.Series) {
	count := 1
	for _, size := range sizes {
		count *= size
	}
	for n := range count {
		label, sweep := "a", &record.Sweep{Base: "a", Values: map[string]string{}}
		for k, rest := 0, n; k < len(sizes); k, rest = k+1, rest/sizes[k] {
			sweep.Values[fmt.Sprint("k", k)] = fmt.Sprint(2 << (rest % sizes[k]))
			label += fmt.Sprintf(" k%d=%d", k, 2<<(rest%sizes[k]))
		}
		s := synthetic.Series(label, 5, 10+n, 25)
		s.Sweep = sweep
		all = append(all, s)
	}
	return all
}

func TestAGridLeadsWithAHeatMap(t *testing.T) {
	for want, sizes := range map[string][]int{
		"mean episodes|11|12|13|14|2 4 8 16 32": {5},
		"11|12|13|14|15|k1":                     {3, 2},
		"k2=2|k2=4|>25 >25":                     {4, 3, 2},
		"k2=2 k3=2 k4=2 k5=2|k2=4 k3=2":         {2, 2, 2, 2, 2, 2},
	} {
		figures := allOf(synthetic.Results(gridOf(sizes...)...))
		f := figures[0]
		if f.Data.Name != "grid" || !strings.Contains(f.Sentence, "the best is a k0=2") || len(column(t, f, "first_success")) != len(gridOf(sizes...)) {
			t.Errorf("%v leads with %s: %s", sizes, f.Name, f.Sentence)
		}
		said := slices.DeleteFunc(texts(t, f), func(text string) bool { return strings.TrimSpace(text) == "" })
		for part := range strings.SplitSeq(want, "|") {
			if !strings.Contains(strings.Join(said, " "), part) {
				t.Errorf("%v lacks %q in %q", sizes, part, said)
			}
		}
	}
}

func TestAHeatMapNamesTheArmThatTheRankingPutsFirst(t *testing.T) {
	// The first arm has the lowest median, but two of its five runs never succeed.
	series := gridOf(3)
	copy(series[0].Runs[3:], synthetic.Series("a", 5, 99, 25).Runs[3:])
	results := synthetic.Results(series...)
	results.Study.Horizon = 25
	if sentence := allOf(results)[0].Sentence; !strings.Contains(sentence, "the best is a k0=4, at 11") {
		t.Error(sentence)
	}
	results.Study.Search = true
	if sentence := allOf(results)[0].Sentence; strings.Contains(sentence, "best") {
		t.Errorf("a search has a second winner: %s", sentence)
	}
}

func TestCoincidingCurvesEachHaveMarkersOfTheirOwn(t *testing.T) {
	for _, episodes := range []int{1, 30} {
		var same []record.Series
		for i := range 12 {
			same = append(same, synthetic.Series(fmt.Sprint("arm ", i), 1, 3, episodes))
		}
		_, byKind := drawn(same...)
		var svg bytes.Buffer
		if err := byKind["training"].WriteSVG(&svg); err != nil {
			t.Fatal(err)
		}
		// Among the filled shapes, each arm must be the last to draw one at some place, besides its legend's.
		top, spots := map[string]string{}, map[string]int{}
		for _, m := range regexp.MustCompile(`class="(arm-\d+)">\n<path d="M([\d.]+,[\d.]+)[^"]*Z"`).FindAllStringSubmatch(svg.String(), -1) {
			top[m[2]] = m[1]
		}
		for _, arm := range top {
			spots[arm]++
		}
		for i := range same {
			if spots[fmt.Sprint("arm-", i)] < 2 {
				t.Errorf("with %d episodes, arm %d is hidden: %v", episodes, i, spots)
			}
		}
	}
}
