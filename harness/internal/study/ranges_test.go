package study

import (
	"math"
	"reflect"
	"strings"
	"testing"
)

func drawn(t *testing.T, keys string) []point {
	t.Helper()
	s, err := Parse("s.toml", strings.NewReader("[[arm]]\n"+keys))
	if err != nil {
		t.Fatal(err)
	}
	points, err := s.Arms[0].points()
	if err != nil {
		t.Fatal(err)
	}
	return points
}

func TestRangesSpreadTheirValues(t *testing.T) {
	for span, want := range map[string]struct{ low, middle, high float64 }{
		"linear = [-1, 3]":        {-1, 1, 3},
		"linear = [0.999, 1]":     {0.999, 0.9995, 1},
		"log = [1e-6, 1e-2]":      {1e-6, 1e-4, 1e-2},
		"integer = [1, 4]":        {1, 2.5, 4},
		"log_integer = [10, 999]": {10, 99.5, 999},
	} {
		below, points := 0, drawn(t, "candidates = 1000\nrange.other.integer = [0, 1000000]\nrange.x."+span)
		for _, p := range points {
			if x := number(p.values["x"]); !(x >= want.low && x <= want.high) {
				t.Fatalf("%s gives %v", span, p.values)
			} else if x < want.middle {
				below++
			}
		}
		if len(points) != 1000 || below < 450 || below > 550 {
			t.Errorf("%s: %d of %d are in its lower half", span, below, len(points))
		}
	}
}

func TestMoreCandidatesKeepTheFirst(t *testing.T) {
	const keys = "range.x.log = [1, 10]\ngrid = {y = [1, 2, 3]}\n"
	if few, many := drawn(t, keys+"candidates = 5"), drawn(t, keys); len(many) != defaultCandidates || !reflect.DeepEqual(few, many[:5]) {
		t.Errorf("%v do not start %v", few, many)
	}
	if all := drawn(t, "range.x.integer = [1, 50]\ntoggle = ['y']\ncandidates = 500"); len(all) != 100 {
		t.Errorf("a space of 100 points gives %d", len(all))
	}
}

func FuzzADrawStaysInItsRange(f *testing.F) {
	f.Add(uint8(0), -1e15, 1e-310)
	f.Add(uint8(1), 1e-300, 1e15)
	f.Add(uint8(3), 1.0, 2.0)
	f.Add(uint8(0), 1.0, math.Nextafter(1, 2))
	f.Fuzz(func(t *testing.T, scale uint8, low, high float64) {
		arm := Arm{Range: map[string]any{"x": map[string]any{scales[int(scale)%len(scales)]: []any{low, high}}}, Candidates: new(5)}
		points, err := arm.points()
		if (err == nil) == (points == nil) {
			t.Fatalf("%v and %v", points, err)
		}
		for _, p := range points {
			if x := number(p.values["x"]); !(x >= low && x <= high) {
				t.Errorf("%v is not from %v to %v", x, low, high)
			}
		}
	})
}
