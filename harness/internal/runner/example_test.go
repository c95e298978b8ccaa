package runner_test

import (
	"context"
	"fmt"
	"log"
	"os"

	"github.com/ctlbench/ctlbench/harness/internal/runner"
	"github.com/ctlbench/ctlbench/harness/internal/store"
	"github.com/ctlbench/ctlbench/harness/internal/study"
	"github.com/ctlbench/ctlbench/harness/record"
)

type printer struct{}

func (printer) Note(text string)                    { fmt.Println(text) }
func (printer) Planned(reused, toRun int)           { fmt.Println(reused, "reused,", toRun, "to run") }
func (printer) Finished(*record.Entry, *record.Run) {}

func runStudy(dir, seeds string) (*record.Results, error) {
	s := study.Study{Seeds: seeds, Episodes: new(5), Arms: []study.Arm{{Agent: "lqr"}}}
	plan, err := s.Resolve(&study.Flags{})
	if err != nil {
		return nil, err
	}
	if err := runner.Run(context.Background(), plan, dir, runner.Options{Observer: printer{}}); err != nil {
		return nil, err
	}
	return store.Export(dir)
}

// A study goes into a folder, and a larger one computes only what is new.
func Example() {
	dir, err := os.MkdirTemp("", "study")
	if err != nil {
		log.Fatal(err)
	}
	defer os.RemoveAll(dir)
	for _, seeds := range []string{"0", "0-1"} {
		results, err := runStudy(dir, seeds)
		if err != nil {
			fmt.Println(err)
			return
		}
		series := results.Series[0]
		for _, run := range series.Runs {
			fmt.Println("seed", run.Seed, "first succeeded in episode", run.Episodes.FirstSuccess(series.Spec.Success))
		}
	}
	// Output:
	// 0 reused, 1 to run
	// seed 0 first succeeded in episode 2
	// 1 reused, 1 to run
	// seed 0 first succeeded in episode 2
	// seed 1 first succeeded in episode 3
}
