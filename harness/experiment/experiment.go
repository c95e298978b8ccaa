// Package experiment registers the built-in kinds of study. Each is a folder below this one, which holds all that is particular
// to it: its table in a study file, how a run is played, its CSV files, its metrics, and its part of the report.
package experiment

import (
	_ "github.com/ctlbench/ctlbench/harness/experiment/control"     // fit a dataset, then steer to goal images
	_ "github.com/ctlbench/ctlbench/harness/experiment/exploration" // walk without reward, and count the cells visited
	_ "github.com/ctlbench/ctlbench/harness/experiment/goals"       // learn, then minimise costs that are new
	_ "github.com/ctlbench/ctlbench/harness/experiment/learning"    // learn from episodes
	_ "github.com/ctlbench/ctlbench/harness/experiment/suite"       // learn several tasks, and be ranked across them
	_ "github.com/ctlbench/ctlbench/harness/experiment/transfer"    // learn, then follow a moving target
)
