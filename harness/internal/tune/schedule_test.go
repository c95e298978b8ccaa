package tune

import "testing"

func TestAScheduleKeepsItsBudgetAndThinsTheField(t *testing.T) {
	for _, candidates := range []int{2, 3, 4, 10, 27, 28, 100, 10_000} {
		for _, seeds := range []int{1, 2, 5, 10, 100} {
			fewest, all := fewestRuns(candidates, seeds), candidates*seeds
			for _, budget := range []int{fewest, fewest + 1, defaultRuns(candidates, seeds), all} {
				rounds, runs, before := schedule(candidates, seeds, budget), 0, round{candidates + 1, 0}
				for _, r := range rounds {
					if r.candidates >= before.candidates || r.seeds <= before.seeds || r.seeds > seeds {
						t.Errorf("%d candidates, %d seeds, %d runs: %v", candidates, seeds, budget, rounds)
					}
					runs, before = runs+r.candidates*(r.seeds-before.seeds), r
				}
				if rounds[0].candidates != candidates || runs > budget || budget == all && runs != all {
					t.Errorf("%d candidates, %d seeds, %d runs: %v takes %d", candidates, seeds, budget, rounds, runs)
				}
			}
		}
	}
}
