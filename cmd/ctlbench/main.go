// Command ctlbench benchmarks controllers by the episodes they need.
// A binary with your own agents and tasks is this file plus their imports.
package main

import "github.com/ctlbench/ctlbench/cli"

func main() { cli.Main() }
