package cost

import (
	"math"
	"strings"
	"testing"

	"github.com/ctlbench/ctlbench/exact"
	"github.com/ctlbench/ctlbench/gym"
)

var spec = gym.Spec{
	ID:          "Test-v0",
	Observation: gym.Box([]float32{-9, -9, -9}, []float32{9, 9, 9}, "x", "y", "z"),
	Action:      gym.Box([]float32{-9, -9}, []float32{9, 9}, "u", "v"),
}

// rows fills more than two blocks.
const rows = 2*block + 37

func batch() (costs, obs, actions []float32) {
	costs, obs, actions = make([]float32, rows), make([]float32, 3*rows), make([]float32, 2*rows)
	random := exact.NewRand(1)
	random.Normals(obs)
	random.Normals(actions)
	return costs, obs, actions
}

func mustParse(t testing.TB, expression string) *Function {
	t.Helper()
	f, err := Parse(expression, spec)
	if err != nil {
		t.Fatal(err)
	}
	return f
}

type row struct{ x, y, z, u, v, t float64 }

var examples = []struct {
	expression string
	want       func(row) float64
}{
	{"(obs[2] - 6)^2 + 0.1 * action[1]**2", func(r row) float64 { return (r.z-6)*(r.z-6) + 0.1*r.v*r.v }},
	{"-x^2 + y^3 - u^7 / 2", func(r row) float64 { return -r.x*r.x + r.y*r.y*r.y - math.Pow(r.u, 7)/2 }},
	{"abs(x)^0.5 + 2^y + (-2)^(t - 4) + (z + 9)^-2 + x^0", func(r row) float64 {
		return math.Sqrt(math.Abs(r.x)) + math.Pow(2, r.y) + math.Pow(-2, r.t-4) + math.Pow(r.z+9, -2) + 1
	}},
	{"(x - sin(2 * pi * t / 50))^2", func(r row) float64 { return math.Pow(r.x-math.Sin(2*math.Pi*r.t/50), 2) }},
	{"min(x, y, z) + max(u, 0) + sqrt(abs(v))", func(r row) float64 { return min(r.x, r.y, r.z) + max(r.u, 0) + math.Sqrt(math.Abs(r.v)) }},
	{"1 - exp(-x^2) + cos(y) * tanh(z) + log(1 + u^2)", func(r row) float64 {
		return 1 - math.Exp(-r.x*r.x) + math.Cos(r.y)*math.Tanh(r.z) + math.Log(1+r.u*r.u)
	}},
	{"10 * (x > 0.5) + (y <= z) + 2 * (t >= 7) + 4 * (t == 0) + 8 * (t != 3)", func(r row) float64 {
		return 10*truth(r.x > 0.5) + truth(r.y <= r.z) + 2*truth(r.t >= 7) + 4*truth(r.t == 0) + 8*truth(r.t != 3)
	}},
	{"-0.5 < x < 0.5 or y > 0 and not (z > 0)", func(r row) float64 { return truth(math.Abs(r.x) < 0.5 || r.y > 0 && r.z <= 0) }},
	{"x > 0 ? sqrt(x) : -y", func(r row) float64 {
		if r.x > 0 {
			return math.Sqrt(r.x)
		}
		return -r.y
	}},
	{"let d = x - 1; (let x = d * 2; x) + x", func(r row) float64 { return 2*(r.x-1) + r.x }},
	{"1 / 2", func(row) float64 { return 0.5 }},
	{"t", func(r row) float64 { return r.t }},
}

func TestCostsAgreeWithGo(t *testing.T) {
	costs, obs, actions := batch()
	for _, example := range examples {
		f := mustParse(t, example.expression)
		for _, step := range []int{0, 7, 3, 0} {
			f.Evaluate(costs, obs, actions, step)
			for i, got := range costs {
				o, a := obs[3*i:], actions[2*i:]
				want := example.want(row{float64(o[0]), float64(o[1]), float64(o[2]), float64(a[0]), float64(a[1]), float64(step)})
				if math.Abs(float64(got)-want) > 1e-6*(1+math.Abs(want)) {
					t.Fatalf("%s is %v in row %d at step %d, want %v", example.expression, got, i, step, want)
				}
			}
		}
		if allocations := testing.AllocsPerRun(3, func() { f.Evaluate(costs, obs, actions, 5) }); allocations != 0 {
			t.Errorf("%s allocates %v times", example.expression, allocations)
		}
	}
}

func TestCostsArePinned(t *testing.T) {
	costs, obs, actions := batch()
	hash := uint32(0)
	for _, example := range examples {
		mustParse(t, example.expression).Evaluate(costs, obs, actions, 7)
		for _, c := range costs {
			hash = hash*31 + math.Float32bits(c)
		}
	}
	if want := uint32(0x564da3b2); hash != want {
		t.Errorf("the hash is %#x, want %#x", hash, want)
	}
}

func TestCostsAreAlwaysFinite(t *testing.T) {
	for expression, want := range map[string]float32{
		"1 / x": Max, "-1 / x": Max, "x / x": Max, "sqrt(x - 1)": Max, "min(log(x - 1), 3)": Max, "sin(1e300)": Max, "1e99": Max, "-1e99": -Max,
	} {
		var got [1]float32
		if mustParse(t, expression).Evaluate(got[:], []float32{0, 0, 0}, []float32{0, 0}, 0); got[0] != want {
			t.Errorf("%s is %v, want %v", expression, got[0], want)
		}
	}
}

func TestFaultsAreNamed(t *testing.T) {
	for expression, want := range map[string]string{
		" ":                             "empty",
		"x +":                           "unexpected token EOF, at character 3",
		"xx":                            `unknown name "xx" (did you mean "x"?)`,
		"obs[3]":                        "obs[3] is out of range: Test-v0 has obs[0] to obs[2]",
		"action[-1]":                    "action[-1] is out of range",
		"obs[t]":                        "a fixed whole number",
		"obs[0.5]":                      "a fixed whole number",
		"obs^2":                         "obs needs an index",
		"x[0]":                          "only obs and action take an index",
		"tan(x)":                        `unknown function "tan"`,
		"floor(x)":                      `unknown function "floor"`,
		"sin(x, y)":                     "sin takes one number, not 2",
		"max(x)":                        "max takes two or more",
		"x % 2":                         "no operator %",
		`x + "a"`:                       "the part at character 5 is not a number",
		"(let d = 1; d) + d":            `unknown name "d"`,
		strings.Repeat("- ", 300) + "x": "more than 256 levels deep",
		strings.Repeat("(", 1<<20):      "at most 4096 bytes",
	} {
		if _, err := Parse(expression, spec); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.40s: got %v, want %q", expression, err, want)
		}
	}
	clock := gym.Spec{ID: "Clock-v0", Observation: gym.Box([]float32{0}, []float32{1}, "t"), Action: gym.Discrete(2)}
	if _, err := Parse("t", clock); err == nil || !strings.Contains(err.Error(), "two meanings") {
		t.Errorf("a value named t gave %v", err)
	}
}

// A cost must not depend on the other rows of its batch.
func FuzzParse(f *testing.F) {
	for _, example := range examples {
		f.Add(example.expression)
	}
	f.Add(strings.Repeat("0 < (", 60) + "x" + strings.Repeat(") < 1", 60))
	costs, obs, actions := batch()
	f.Fuzz(func(t *testing.T, expression string) {
		function, err := Parse(expression, spec)
		if err != nil {
			return
		}
		function.Evaluate(costs, obs, actions, 3)
		var alone [1]float32
		last := rows - 1
		mustParse(t, expression).Evaluate(alone[:], obs[3*last:], actions[2*last:], 3)
		if alone[0] != costs[last] || !(math.Abs(float64(alone[0])) <= float64(float32(Max))) {
			t.Errorf("%q is %v alone and %v in a batch", expression, alone[0], costs[last])
		}
	})
}

func BenchmarkEvaluate(b *testing.B) {
	costs, obs, actions := batch()
	for name, expression := range map[string]string{
		"square": "(z - 6)^2", "quadratic": "(x - 1)^2 + 0.1 * y^2 + 0.01 * u^2",
		"moving": "abs(x - sin(t / 20)) + 10 * (y > 1)", "saturating": "1 - exp(-(x^2 + y^2) / 0.125)",
	} {
		b.Run(name, func(b *testing.B) {
			f, step := mustParse(b, expression), 0
			for b.Loop() {
				f.Evaluate(costs, obs, actions, step)
				step++
			}
			b.ReportMetric(float64(b.Elapsed().Nanoseconds())/float64(b.N*rows), "ns/row")
		})
	}
}
