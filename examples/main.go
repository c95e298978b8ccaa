// Lab is the whole ctlbench command line, with one more agent and one more task.
package main

import (
	"github.com/ctlbench/ctlbench/cli"

	_ "example.com/lab/climb"
	_ "example.com/lab/hover"
)

func main() { cli.Main() }
