package oracle

import (
	"math"
	"math/bits"
	"slices"

	"github.com/ctlbench/ctlbench/exact"
)

// sieve chooses the states that a beam keeps. It lays grids over their observations, and keeps one state of a cell.
// A grid's cells grow or shrink from step to step, until it keeps its share of the beam.
type sieve struct {
	candidates []candidate
	// scales holds each grid's cells to a standard deviation.
	scales [grids]float32
	size   int
	// places holds the observations in standard deviations from the centre.
	places []float32
	taken  []bool
	chosen []int
	cells  []cell
	filled []int
	part   []candidate
}

type candidate struct {
	cost     float64
	distance float32 // squared, from the centre
	row      int32
}

// cell is a slot of a hash table.
type cell struct {
	key  uint64
	best candidate
}

const (
	grids = 4
	// reach is how far the grids extend from the centre, in standard deviations.
	reach = 64
)

func (s *sieve) reset() {
	for i := range s.scales {
		s.scales[i] = 2
	}
}

// choose returns the rows to keep. If it is guided, the first candidate is kept first, and is the centre.
func (s *sieve) choose(obs []float32, size, width int, guided bool, random *exact.Rand) []int {
	s.place(obs, size, guided)
	s.chosen, s.taken = s.chosen[:0], resize(s.taken, len(obs)/size)
	clear(s.taken)
	share := width / grids
	cheaper := func(p, q candidate) bool { return p.cost < q.cost || p.cost == q.cost && p.distance > q.distance }
	if guided {
		s.take(0)
		nearer := func(c candidate) float64 { return float64(c.distance) }
		s.thin(s.candidates, 0, 2*share, cheaper, random)
		s.thin(s.lowest(0.5, share, nearer), 1, share, cheaper, random)
		s.thin(s.lowest(0.25, share, nearer), 2, share, cheaper, random)
		return s.chosen
	}
	byCost := func(c candidate) float64 { return c.cost }
	s.thin(s.candidates, 0, share, cheaper, random)
	s.thin(s.lowest(0.5, share, byCost), 1, share, cheaper, random)
	s.thin(s.lowest(0.25, share, byCost), 2, share, cheaper, random)
	// A state that spends effort to get away is seldom the cheapest of its cell.
	s.thin(s.candidates, 3, share, func(p, q candidate) bool { return p.distance > q.distance }, random)
	return s.chosen
}

func (s *sieve) place(obs []float32, size int, guided bool) {
	s.size, s.places = size, resize(s.places, len(obs))
	n := float64(len(s.candidates))
	for i := range size {
		var sum, squares float64
		for _, c := range s.candidates {
			x := float64(obs[int(c.row)*size+i]) - float64(obs[int(s.candidates[0].row)*size+i])
			sum, squares = sum+x, squares+float64(x*x)
		}
		mean := sum / n
		centre, scale := float64(obs[int(s.candidates[0].row)*size+i]), 1/math.Sqrt(max(squares/n-float64(mean*mean), 1e-60))
		if !guided {
			centre += mean
		}
		for k := range s.candidates {
			c := &s.candidates[k]
			place := float32((float64(obs[int(c.row)*size+i]) - centre) * scale)
			if !(place > -reach && place < reach) {
				place = reach
			}
			s.places[int(c.row)*size+i], c.distance = place, c.distance+float32(place*place)
		}
	}
}

// lowest returns about that part of the candidates whose values are lowest, and about no fewer than least.
func (s *sieve) lowest(part float64, least int, value func(candidate) float64) []candidate {
	const samples = 48
	var sample [samples]float64
	for i := range sample {
		sample[i] = value(s.candidates[i*7919%len(s.candidates)])
	}
	slices.Sort(sample[:])
	part = max(part, float64(least)/float64(len(s.candidates)))
	if part >= 1 {
		return s.candidates
	}
	bound := sample[int(part*samples)]
	s.part = s.part[:0]
	for _, c := range s.candidates {
		if value(c) <= bound {
			s.part = append(s.part, c)
		}
	}
	return s.part
}

func (s *sieve) take(row int) {
	s.taken[row], s.chosen = true, append(s.chosen, row)
}

// thin keeps the best of each cell of one grid.
func (s *sieve) thin(part []candidate, grid, share int, beats func(p, q candidate) bool, random *exact.Rand) {
	scale := &s.scales[grid]
	offset := float32(reach**scale) + float32(random.Float64()) // moves the borders of the cells from step to step
	for {
		s.bin(part, *scale, offset, beats)
		if len(s.filled) <= 2*share || *scale < 1e-3 {
			break
		}
		*scale /= 1.3
	}
	for _, slot := range s.filled[:min(len(s.filled), 2*share)] {
		if row := int(s.cells[slot].best.row); !s.taken[row] {
			s.take(row)
		}
	}
	if len(s.filled) > share {
		*scale /= 1.1
	} else if len(s.filled) < len(part) {
		*scale = min(*scale*1.1, 1000)
	}
}

func (s *sieve) bin(part []candidate, scale, offset float32, beats func(p, q candidate) bool) {
	const mixer = 0x9e3779b97f4a7c15
	s.cells, s.filled = resize(s.cells, 1<<bits.Len(uint(len(part)*3/2))), s.filled[:0]
	clear(s.cells)
	mask := len(s.cells) - 1
	for _, c := range part {
		key := uint64(1)
		for _, x := range s.places[int(c.row)*s.size:][:s.size] {
			key = (key ^ key>>29 + uint64(int32(float32(x*scale)+offset))) * mixer
		}
		key |= 1 // 0 marks a free slot
		slot := int(key>>33) & mask
		for s.cells[slot].key != 0 && s.cells[slot].key != key {
			slot = (slot + 1) & mask
		}
		if found := &s.cells[slot]; found.key == 0 {
			*found, s.filled = cell{key, c}, append(s.filled, slot)
		} else if beats(c, found.best) {
			found.best = c
		}
	}
}
