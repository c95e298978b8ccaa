package main

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
)

func TestRatiosAreOfMedians(t *testing.T) {
	const lines = "impl: ctlbench\nBenchmarkStep\t9\t900 ns/op\nBenchmarkStep\t9\t20 ns/op\nBenchmarkStep\t9\t40 ns/op\n" +
		"BenchmarkDQN\t1\t7e9 ns/op\nimpl: peer 1.0\nBenchmarkStep\t5\t1500.0 ns/op\n"
	const want = `
Work  By        Median CPU time  Times ctlbench's
DQN   ctlbench  7 s              1.0
Step  ctlbench  40 ns            1.0
Step  peer 1.0  1.5 µs           37.5
`
	var got strings.Builder
	if err := writeRatios(&got, lines); err != nil {
		t.Fatal(err)
	}
	if diff := cmp.Diff(want, got.String()); diff != "" {
		t.Error(diff)
	}
}
