package settings_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/ctlbench/ctlbench/settings"
	"github.com/google/go-cmp/cmp"
)

type Inner struct {
	Penalty string `choices:"l1,l2"`
}

type example struct {
	LearningRate float32 `doc:"step size" above:"0" max:"1"`
	Hidden       []int   `key:"widths" min:"1"`
	Passes       int
	Warm         bool
	Weights      []float32
	Inner
}

var defaults = settings.Of(example{LearningRate: 0.1, Hidden: []int{8}, Inner: Inner{"l2"}})

func Example() {
	type Settings struct {
		LearningRate float64 `doc:"step size" above:"0" max:"1"`
	}
	list := settings.Of(Settings{LearningRate: 0.1})
	changed, _ := list.With("learning_rate", "1e-3")
	_, err := list.With("learning_rate", "2")
	fmt.Println(settings.Into[Settings](changed), err)
	// Output: {0.001} setting learning_rate: 2 is out of range: it must be above 0, at most 1
}

func TestTextAndDecodedValuesGiveTheSameStruct(t *testing.T) {
	want := example{LearningRate: 1, Hidden: []int{3, 4}, Passes: 2_000_000, Warm: true, Weights: []float32{0.5, 2}, Inner: Inner{"l1"}}
	for _, values := range []map[string]any{
		{"learning_rate": "1", "widths": "3, 4", "passes": "2e6", "warm": "True", "weights": "[0.5,2]", "penalty": "l1"},
		{"learning_rate": int64(1), "widths": []any{3.0, int64(4)}, "passes": 2e6, "warm": true, "weights": []any{0.5, int64(2)}, "penalty": "l1"},
	} {
		list := defaults
		for key, value := range values {
			var err error
			if list, err = list.With(key, value); err != nil {
				t.Fatal(err)
			}
		}
		if diff := cmp.Diff(want, settings.Into[example](list)); diff != "" {
			t.Error(diff)
		}
	}
	if got := defaults.Values()["learning_rate"]; got != 0.1 {
		t.Errorf("the default is now %v", got)
	}
}

func TestRefusalsNameTheCause(t *testing.T) {
	for _, test := range [][3]string{
		{"learning_rte", "1", `did you mean "learning_rate"`},
		{"learning_rate", "0", "above 0, at most 1"},
		{"learning_rate", "NaN", "not a finite number"},
		{"learning_rate", "0,5", "like 0.5"},
		{"widths", "4,0", "at least 1"},
		{"passes", "1.5", "whole number"},
		{"passes", "1e300", "whole number"},
		{"warm", "maybe", "true nor false"},
		{"penalty", "l3", "l1, l2"},
	} {
		if _, err := defaults.With(test[0], test[1]); err == nil || !strings.Contains(err.Error(), test[2]) {
			t.Errorf("%s=%s gave %v, want %q", test[0], test[1], err, test[2])
		}
	}
}

func FuzzAnAcceptedValueSurvivesFormatting(f *testing.F) {
	for i, text := range []string{"1e-3", "[1, 2]", "-7", "t", "0.1,,2", "l1"} {
		f.Add(uint8(i), text)
	}
	f.Fuzz(func(t *testing.T, field uint8, text string) {
		key := defaults[int(field)%len(defaults)].Key
		first, err := defaults.With(key, text)
		if err != nil {
			return
		}
		again, err := defaults.With(key, settings.Format(first.Values()[key]))
		if err != nil || !cmp.Equal(first, again) {
			t.Errorf("%s=%q became %v, then %v (%v)", key, text, first.Values()[key], again.Values()[key], err)
		}
	})
}
