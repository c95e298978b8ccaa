package record

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// MaxRuns is the most seeds in a list, and the most runs in a study.
const MaxRuns = 1_000_000

// Seeds is a sorted set of seeds, written like 0-99,200.
type Seeds []uint64

// Union returns the seeds that are in either set.
func (s Seeds) Union(other Seeds) Seeds {
	all := slices.Concat(s, other)
	slices.Sort(all)
	return slices.Compact(all)
}

func (s Seeds) String() string {
	var ranges []string
	for first, last := 0, 0; first < len(s); first = last + 1 {
		for last = first; last+1 < len(s) && s[last+1] == s[last]+1; {
			last++
		}
		text := strconv.FormatUint(s[first], 10)
		if last > first {
			text += "-" + strconv.FormatUint(s[last], 10)
		}
		ranges = append(ranges, text)
	}
	return strings.Join(ranges, ",")
}

// MarshalText returns the set's String.
func (s Seeds) MarshalText() ([]byte, error) { return []byte(s.String()), nil }

// UnmarshalText reads seeds and inclusive ranges, separated by commas.
func (s *Seeds) UnmarshalText(text []byte) error {
	var seeds Seeds
	for part := range strings.SplitSeq(strings.ReplaceAll(string(text), "–", "-"), ",") {
		from, to, isRange := strings.Cut(part, "-")
		if !isRange {
			to = from
		}
		first, firstErr := strconv.ParseUint(strings.TrimSpace(from), 10, 64)
		last, lastErr := strconv.ParseUint(strings.TrimSpace(to), 10, 64)
		switch {
		case firstErr != nil || lastErr != nil:
			return fmt.Errorf("%q is not a seed or a range of seeds: write them like 0-99 or 3,7,10-19", part)
		case last < first:
			return fmt.Errorf("the seed range %q runs backwards", part)
		case last-first >= uint64(MaxRuns-len(seeds)):
			return fmt.Errorf("%q is more than the limit of %d seeds", text, MaxRuns)
		}
		for i := range last - first + 1 {
			seeds = append(seeds, first+i)
		}
	}
	*s = seeds.Union(nil)
	return nil
}
