// Package ctlbench is a benchmark that asks how few episodes a controller needs, and whether it survives a change of goal.
//
// Tasks are in gym, and controllers in agents and baselines. Package harness runs them over many seeds
// and judges the results, and cli is its command line. docs/code.md is a map of the whole.
package ctlbench

import "embed"

// Source is the code of the built-in tasks and agents. The harness hashes it, to tell an edited agent from the released one.
//
//go:embed gym agents baselines exact settings internal
var Source embed.FS

// Suite holds the published runs of the suite, among which `ctlbench score` ranks an agent.
//
//go:embed results/suite/manifest.json results/suite/runs.csv
var Suite embed.FS
