package tune

import "sort"

const (
	// reduction is the factor by which a round thins the field.
	reduction = 3
	// By default a search has a fifth of the runs of the full grid, but enough to play four candidates on all seeds.
	gridShare, fullCandidates = 5, 4
)

// round is one step of a search: the best candidates so far play until each has this many seeds.
type round struct{ candidates, seeds int }

// fields returns the number of candidates in each round. The last has at most three.
func fields(candidates int) (sizes []int) {
	for ; candidates > 1; candidates = (candidates + reduction - 1) / reduction {
		sizes = append(sizes, candidates)
	}
	return sizes
}

// spread gives each round a share of runs, but at least one new seed. It ends when the seeds are used up.
func spread(candidates, seeds, share int) (rounds []round, runs int) {
	played := 0
	for _, size := range fields(candidates) {
		if more := min(max(share/size, 1), seeds-played); more > 0 {
			played, runs = played+more, runs+more*size
			rounds = append(rounds, round{size, played})
		}
	}
	return rounds, runs
}

func fewestRuns(candidates, seeds int) int {
	_, runs := spread(candidates, seeds, 0)
	return runs
}

func defaultRuns(candidates, seeds int) int {
	return max(candidates*seeds/gridShare, fullCandidates*seeds, fewestRuns(candidates, seeds))
}

// schedule is sequential halving (Karnin et al., 2013): all rounds get the same share of runs, the largest that the budget allows.
func schedule(candidates, seeds, budget int) []round {
	share := sort.Search(candidates*seeds, func(share int) bool {
		_, runs := spread(candidates, seeds, share+1)
		return runs > budget
	})
	rounds, _ := spread(candidates, seeds, share)
	return rounds
}
