// Command animation makes the README's picture of a change of goal, from a model that was trained on Pendulum-v1.
//
//	go run ./docs/animation MODEL FILE.gif
package main

import (
	"errors"
	"log"
	"os"

	_ "github.com/ctlbench/ctlbench/cli" // the built-in tasks and agents
	"github.com/ctlbench/ctlbench/gym"
	"github.com/ctlbench/ctlbench/harness/animate"
	"github.com/ctlbench/ctlbench/harness/controller"
	"github.com/ctlbench/ctlbench/internal/files"
)

// acts follow each other in one episode. The first has no cost, so it is what the model trained for.
var acts = []struct {
	caption, cost string
	steps         int
}{
	{"trained: swing up", "", 90},
	{"new: spin left", "(theta_dot - 6)^2", 70},
	{"new: spin right", "(theta_dot + 6)^2", 130},
	{"new: hang still", "1 + cos_theta + 0.1*theta_dot^2", 110},
}

func main() {
	if len(os.Args) != 3 {
		log.Fatal("usage: animation MODEL FILE.gif")
	}
	if err := run(os.Args[1], os.Args[2]); err != nil {
		log.Fatal(err)
	}
}

func run(model, file string) error {
	c, err := controller.Load(model)
	if err != nil {
		return err
	}
	task, err := gym.Open("Pendulum-v1")
	if err != nil {
		return err
	}
	settings, err := task.Defaults.With(gym.StepLimitKey, 10_000)
	if err != nil {
		return err
	}
	env, err := task.New(settings)
	if err != nil {
		return err
	}
	env.Seed(0)
	spec := env.Spec()
	spec.Goal = nil // its marker would outlast the goal
	obs, animation := make([]float32, 3), animate.New(spec)
	err = env.Reset(obs)
	for _, act := range acts {
		if animation.Caption = act.caption; act.cost != "" {
			err = errors.Join(err, c.SetCost(act.cost))
		}
		for step := 0; err == nil && step < act.steps; step++ {
			var action []float32
			if action, err = c.Act(obs); err == nil {
				_, _, err = env.Step(obs, action)
			}
			err = errors.Join(err, animation.Add(env, obs, nil))
		}
	}
	if err != nil {
		return err
	}
	return files.Write(file, animation.Write)
}
