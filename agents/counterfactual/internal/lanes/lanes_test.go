package lanes

import (
	"math"
	"slices"
	"testing"

	"github.com/ctlbench/ctlbench/exact"
)

func randomProgram(random *exact.Rand, instructions int) *Program {
	var m Machine
	m.Reset()
	registers := m.Several(12)
	for _, r := range registers {
		random.Normals(m.At(r)[:])
	}
	m.At(registers[0])[3], m.At(registers[1])[40] = float32(math.NaN()), float32(math.Inf(1))
	var p Program
	p.Clear(&m)
	for range instructions {
		products := make([]Product, random.IntN(6))
		for i := range products {
			products[i] = Mul(float32(random.Normal()), Register(random.IntN(13)), Register(random.IntN(13)))
		}
		p.Store(registers[random.IntN(12)], -float32(random.IntN(3)), 2, float32(random.Normal()), products...)
	}
	return &p
}

// make test-bits runs this with each set of kernels.
func TestKernelsArePinnedToThePortableOnes(t *testing.T) {
	random := exact.NewRand(1)
	for range 100 {
		p := randomProgram(random, 20)
		want := slices.Clone(p.columns)
		runPortable(want, p.instructions, p.products)
		p.Run()
		for r := range want {
			for lane, v := range want[r] {
				if got := p.columns[r][lane]; math.Float32bits(got) != math.Float32bits(v) {
					t.Fatalf("register %d has %v in lane %d, want %v", r, got, lane, v)
				}
			}
		}

		n := Block * random.IntN(5)
		a, b := make([]float64, n), make([]float64, n)
		for i := range a {
			a[i], b[i] = random.Normal(), random.Normal()
		}
		var s [4]float64
		if dotPortable(&s, a, b); Dot(a, b) != (s[0]+s[1])+(s[2]+s[3]) {
			t.Fatalf("Dot of %d values differs", n)
		}
		got, portable := make([]float64, n), make([]float64, n)
		Hinge(got, a, b, -0.7, 0.3, 0)
		AddScaled(got, 0.3, b)
		hingePortable(portable, a, b, -0.7, 0.3, 0)
		if addScaledPortable(portable, b, 0.3); !slices.Equal(got, portable) {
			t.Fatalf("Hinge and AddScaled give %v, want %v", got, portable)
		}
	}
}

func TestRaiseKeepsTheMaximum(t *testing.T) {
	var m Machine
	var p Program
	m.Reset()
	p.Clear(&m)
	x, most := m.New(), m.New()
	rise := p.Raise(most, 1, Times(2, x))
	for _, step := range [][3]float32{{1, 3, 3}, {0, 3, 0}, {2, 5, 2}} {
		m.Set(x, step[0])
		if p.Run(); m.At(most)[63] != step[1] || m.At(rise)[0] != step[2] {
			t.Errorf("after %v the maximum is %v and rose by %v", step, m.At(most)[63], m.At(rise)[0])
		}
	}
}

func BenchmarkRun(b *testing.B) {
	p := randomProgram(exact.NewRand(1), 100)
	for b.Loop() {
		p.Run()
	}
	b.ReportMetric(float64(b.Elapsed())/float64(b.N*p.Work()), "ns/work")
}
