package command

import (
	"os"

	"github.com/ctlbench/ctlbench/internal/serve"
)

type serveCommand struct{}

func (serveCommand) Run(*console) error {
	// Anything that a user's own task or agent prints must stay out of the replies.
	replies := os.Stdout
	os.Stdout = os.Stderr
	return serve.Run(os.Stdin, replies)
}
