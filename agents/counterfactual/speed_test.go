package counterfactual

import (
	"encoding/json"
	"os"
	"path/filepath"
	"testing"
)

// BenchmarkGeneration times one generation of the evolution strategy on a learned swing-up.
// For make speed it leaves the model to its twin in JAX, with the value of doing nothing as a check.
func BenchmarkGeneration(b *testing.B) {
	r := newRun(b, task("CartPoleSwingUp-v0"), "refinement=false")
	r.train(4, 60)
	p, obs := r.frozen(), make([]float32, 5)
	r.check(r.env.Reset(obs))
	r.check(p.Act([]float32{0}, obs))
	if dir := os.Getenv("CTLBENCH_SPEED_CACHE"); dir != "" {
		idle := r.frozen()
		idle.followUnits()
		copy(idle.rollout.start, p.rollout.start)
		idle.compile()
		s := idle.rollout.situation
		r.check(os.WriteFile(filepath.Join(dir, "counterfactual.json"), must(json.Marshal(map[string]any{
			"weights": must(r.agent.Weights()), "start": p.rollout.start, "horizon": p.planner.Horizon, "best_reward": s.High, "rate": s.Rate,
			"effort": s.effort(), "idle_value": idle.Simulate(p.planner.Horizon, func(int) {}, func(int) {}).Values[0],
		})), 0o600))
	}
	for b.Loop() {
		p.planner.Improve(0)
	}
}
