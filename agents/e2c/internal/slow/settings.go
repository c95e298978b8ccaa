package slow

import (
	"fmt"
	"slices"

	"github.com/ctlbench/ctlbench/agents/ilqr"
	"github.com/ctlbench/ctlbench/gym"
)

// Settings are the keys of e2c, and most of those of e2c:fast.
type Settings struct {
	Features   int     `key:"latent" doc:"most slow features that make up a position" min:"1" max:"64"`
	Knots      int     `doc:"side of the grid on which the pixels' embeddings are learned" min:"2" max:"32"`
	Smoothness float64 `doc:"cost of curvature in those embeddings; a large one makes the position a plain centroid" min:"0" max:"1e6"`
	Landmarks  int     `doc:"most stored images that the decoder blends" min:"1" max:"20000"`

	Hidden       []int   `key:"transition" doc:"widths of the transition net's hidden layers" min:"1" max:"4096"`
	Updates      int     `key:"train_steps" doc:"Adam steps in all; 0 scores loaded weights as they are" min:"0" max:"100000000"`
	Batch        int     `doc:"transitions in an update" min:"1" max:"65536"`
	LearningRate float64 `doc:"Adam's first step size, which falls evenly to 0" above:"0" max:"1"`
	WeightDecay  float64 `doc:"cost of the transition net's squared weights; it leaves a linear model where that is accurate enough" min:"0" max:"1"`
	Jitter       float64 `doc:"largest noise on the positions that the transition net trains on, in standard deviations of the data" min:"0" max:"10"`

	Horizon    int     `doc:"steps that a plan looks ahead" min:"1" max:"1000"`
	Effort     float64 `doc:"cost of a squared action at its limits" min:"0" max:"1e9"`
	Candidates int     `doc:"plans that are improved side by side at each step" min:"1" max:"256"`
	Iterations int     `doc:"most iLQR iterations on a plan at each step" min:"1" max:"1000"`
	Detours    bool    `doc:"for the rest of an episode, avoid where the agent got stuck (on tasks that show one frame)"`
}

// search has its Effort in units of an action at its limits.
func (s *Settings) search() ilqr.Settings {
	search := ilqr.Defaults()
	search.Horizon, search.Effort, search.Candidates, search.Iterations = s.Horizon, s.Effort, s.Candidates, s.Iterations
	search.SmallestStep = 1.0 / 32 // if a step this short fails, the secant is wrong, and shorter steps gain nothing
	return search
}

// Check refuses settings that would take too much memory or time on a task.
func (s *Settings) Check(spec gym.Spec) error {
	const maxValues = 1 << 27 // a few gigabytes, with their gradients and moments
	widths := append([]int{2*s.Features + spec.Action.Size()}, s.Hidden...)
	perRow := 2 * spec.Observation.Size()
	for _, width := range widths {
		perRow += width
	}
	if perRow*(s.Batch+slices.Max(widths)) > maxValues {
		return fmt.Errorf("the model would hold more than %d values: lower batch or transition", maxValues)
	}
	return s.search().Validate()
}
