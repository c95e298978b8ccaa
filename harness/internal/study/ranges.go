package study

import (
	"errors"
	"fmt"
	"hash/crc32"
	"maps"
	"math"
	"slices"
	"strconv"
	"strings"

	"github.com/ctlbench/ctlbench/exact"
	"github.com/ctlbench/ctlbench/harness/internal/experiment"
	"github.com/ctlbench/ctlbench/internal/choice"
)

const defaultCandidates = 30

// scales are the ways in which a range spreads its values.
var scales = []string{"linear", "log", "integer", "log_integer"}

// span is a range of numbers, with both ends included.
type span struct {
	low, high    float64
	log, integer bool
}

// spans reads the ranges of an arm, in which TOML has made the scale the last part of each key.
func spans(ranges map[string]any) (map[string]span, error) {
	const form = "a range is written as in learning_rate = { log = [1e-4, 1e-2] }"
	flat, err := flatten("", ranges)
	if err != nil || len(flat) < len(ranges) {
		return nil, errors.New(form)
	}
	all := map[string]span{}
	for _, path := range slices.Sorted(maps.Keys(flat)) {
		key, scale, found := strings.CutLast(path, ".")
		if !found {
			return nil, fmt.Errorf("the range of %s has no scale: %s", path, form)
		}
		if _, twice := all[key]; twice {
			return nil, fmt.Errorf("%s is swept twice", key)
		}
		if all[key], err = newSpan(scale, flat[path]); err != nil {
			return nil, fmt.Errorf("the range of %s: %w", key, err)
		}
	}
	return all, nil
}

func newSpan(scale string, ends []any) (span, error) {
	if !slices.Contains(scales, scale) {
		return span{}, choice.Unknown("scale", scale, scales)
	}
	if len(ends) != 2 {
		return span{}, fmt.Errorf("it needs two ends, not %d values", len(ends))
	}
	s := span{number(ends[0]), number(ends[1]), strings.HasPrefix(scale, "log"), strings.HasSuffix(scale, "integer")}
	const largest = 1e15
	switch {
	case !(math.Abs(s.low) <= largest && math.Abs(s.high) <= largest):
		return s, fmt.Errorf("its ends must be numbers from %g to %g", -largest, largest)
	case s.low >= s.high:
		return s, errors.New("its first end must be below its second")
	case s.log && s.low < 1e-300:
		return s, errors.New("a logarithmic range must start above 0")
	case s.integer && (s.low != math.Trunc(s.low) || s.high != math.Trunc(s.high)):
		return s, errors.New("its ends must be whole numbers")
	}
	return s, nil
}

func number(value any) float64 {
	switch value := value.(type) {
	case int64:
		return float64(value)
	case float64:
		return value
	}
	return math.NaN()
}

func (s span) draw(random *exact.Rand) any {
	high := s.high
	if s.integer {
		high++
	}
	value := random.Uniform(s.low, high)
	if s.log {
		value = exact.Exp(random.Uniform(exact.Log(s.low), exact.Log(high)))
	}
	if s.integer {
		return int64(min(max(math.Floor(value), s.low), s.high))
	}
	// Labels stay short with three digits of the range's width, or of the value where the scale makes that matter more.
	size := s.high - s.low
	if s.log {
		size = min(size, value)
	}
	digits := min(3+exponent(value)-exponent(size), 17)
	value, _ = strconv.ParseFloat(strconv.FormatFloat(value, 'e', max(digits, 1)-1, 64), 64) // it reads what it wrote
	return min(max(value, s.low), s.high)
}

// exponent returns a number's power of ten. Unlike math.Log10, it is the same on every CPU.
func exponent(value float64) int {
	_, text, _ := strings.Cut(strconv.FormatFloat(value, 'e', -1, 64), "e")
	power, _ := strconv.Atoi(text)
	return power
}

// drawnPoints is random search (Bergstra and Bengio, 2012). Each key has a random stream of its own,
// so that asking for more candidates keeps the earlier ones, and with them their saved runs.
func (a *Arm) drawnPoints(grid map[string][]any) (points []point, err error) {
	count := defaultCandidates
	if a.Candidates != nil {
		count = *a.Candidates
	}
	ranges, err := spans(a.Range)
	if err := errors.Join(err, experiment.Within("candidates", count, 1, MaxEntries)); err != nil {
		return nil, err
	}
	if len(a.Vary) > 0 {
		return nil, errors.New("vary cannot go with range or candidates: put its keys in grid")
	}
	draws := map[string]func() any{}
	stream := func(key string) *exact.Rand { return exact.NewRand(uint64(crc32.ChecksumIEEE([]byte(key)))) }
	for key, values := range grid {
		random := stream(key)
		draws[key] = func() any { return values[random.IntN(len(values))] }
	}
	for _, key := range slices.Sorted(maps.Keys(ranges)) {
		if draws[key] != nil {
			return nil, fmt.Errorf("%s is swept twice", key)
		}
		random := stream(key)
		draws[key] = func() any { return ranges[key].draw(random) }
	}
	if len(draws) == 0 {
		return nil, errors.New("candidates needs a range, a grid or a toggle to draw from")
	}
	// A small space has fewer points than are asked for, which shows as a long series of repeats.
	seen := map[string]bool{}
	for repeats := 0; len(points) < count && repeats < 20*len(points)+100; repeats++ {
		p := point{values: map[string]any{}}
		for key, draw := range draws {
			p.values[key] = draw()
		}
		if label := p.label(""); !seen[label] {
			seen[label], points, repeats = true, append(points, p), 0
		}
	}
	return points, nil
}
