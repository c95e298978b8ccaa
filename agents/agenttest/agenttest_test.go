package agenttest

import (
	"errors"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/ctlbench/ctlbench/agents"
	"github.com/ctlbench/ctlbench/exact"
	"github.com/ctlbench/ctlbench/gym"
	_ "github.com/ctlbench/ctlbench/gym/cartpole"
	"github.com/ctlbench/ctlbench/internal/probe"
	"github.com/ctlbench/ctlbench/settings"
)

// planted has every optional feature, and the fault that it is told to have.
type planted struct {
	fault      string
	random     *exact.Rand
	last, goal []float32
	sum        []float32 // learned, but of no effect on actions
	steps      int
}

var sharedRandom *exact.Rand

func newPlanted(fault string, seed uint64) *planted {
	sharedRandom = exact.NewRand(seed)
	return &planted{fault: fault, random: exact.NewRand(seed), last: make([]float32, 4), goal: make([]float32, 4), sum: []float32{0}}
}

func (p *planted) Act(action, obs []float32) error {
	noise := p.random.Float64()
	switch p.fault {
	case "unseeded":
		noise = rand.Float64()
	case "shared":
		noise = sharedRandom.Float64()
	case "unwritten":
		return nil
	case "writes obs":
		obs[0] *= 10
	case "panic":
		panic("planted")
	case "hang":
		time.Sleep(time.Second)
	}
	action[0] = 0
	if float32(noise)-0.5+p.last[2]-p.goal[0] > 0 {
		action[0] = 1
	}
	if p.steps == 300 && p.fault == "range" {
		action[0] = -1
	} else if p.steps == 300 && p.fault == "nan" {
		action[0] = float32(math.NaN())
	}
	return nil
}

func (p *planted) Observe(t agents.Transition) error {
	p.steps++
	p.sum[0] += t.Next[0]
	p.last = slices.Clone(t.Next)
	switch p.fault {
	case "keeps", "keeps and forgets":
		p.last = t.Next
	case "writes next":
		t.Next[0]++
	case "error":
		return errors.New("planted")
	case "slow":
		time.Sleep(time.Duration(p.steps/100) * 2 * playTime)
	}
	return nil
}

func (p *planted) Freeze(seed uint64) (agents.Agent, error) {
	frozen := &planted{fault: p.fault, random: exact.NewRand(seed), last: p.last, goal: slices.Clone(p.goal), sum: []float32{0}}
	switch p.fault {
	case "frozen learns":
		frozen.sum = p.sum
	case "frozen draws":
		frozen.random = exact.NewRand(p.random.Uint64())
	case "frozen goal":
		frozen.goal = p.goal
	case "plain":
		return nil, errors.ErrUnsupported
	}
	return frozen, nil
}

func (p *planted) SetGoal(goal []float32) error {
	copy(p.goal, goal)
	if p.fault == "keeps goal" {
		p.goal = goal
	}
	return nil
}

func (p *planted) SetCost(expression string) error {
	pull := float32(len(expression)) / 100
	switch {
	case expression == wrongCost && p.fault == "takes any cost":
	case expression == wrongCost && p.fault != "refuses late":
		return errors.New("planted")
	case p.fault == "adds costs":
		pull += p.goal[0]
	}
	if p.goal[0] = pull; expression == wrongCost && p.fault == "refuses late" {
		p.goal[0] = -9
		return errors.New("planted")
	}
	return nil
}

func (p *planted) Snapshot() ([]byte, error) {
	if p.fault == "plain" {
		return nil, errors.ErrUnsupported
	}
	return agents.Pack(&p.last, &p.sum, p.random)
}

func (p *planted) Restore(snapshot []byte) error {
	if strings.HasSuffix(p.fault, "forgets") {
		return agents.Unpack(snapshot, &p.last, &p.sum)
	}
	return agents.Unpack(snapshot, &p.last, &p.sum, p.random)
}

func (p *planted) Weights() (map[string]agents.Array, error) {
	return map[string]agents.Array{"sum": {Shape: []int{1}, Data: p.sum}}, nil
}

func (p *planted) LoadWeights(weights map[string]agents.Array) error {
	if p.fault != "no load" {
		copy(p.sum, weights["sum"].Data)
	}
	return nil
}

func check(t *testing.T, fault string) error {
	task, err := gym.Open("CartPole-v1")
	if err != nil {
		t.Fatal(err)
	}
	return Check(agents.Factory{
		Defaults: func(gym.Spec) settings.List { return nil },
		New: func(_ gym.Spec, _ settings.List, seed uint64) (agents.Agent, error) {
			return newPlanted(fault, seed), nil
		},
	}, task)
}

func TestEachPlantedFaultIsNamedAndNoOther(t *testing.T) {
	for fault, want := range map[string][]string{
		"":                  nil,
		"plain":             nil,
		"unseeded":          {"unseeded randomness"},
		"shared":            {"shared state", "evaluation is at fault", "snapshot does not restore"},
		"range":             {"[-1] is out of range"},
		"nan":               {"[NaN] is out of range"},
		"unwritten":         {"episode 1, step 1: the action [NaN]"},
		"writes obs":        {"changed by Act"},
		"writes next":       {"changed by Observe"},
		"keeps":             {"kept a borrowed slice"},
		"error":             {"in Observe: planted"},
		"panic":             {"panic: planted"},
		"frozen learns":     {"evaluation is at fault"},
		"frozen draws":      {"evaluation is at fault"},
		"frozen goal":       {"evaluation is at fault"},
		"keeps goal":        {"evaluation is at fault"},
		"takes any cost":    {"which is no cost"},
		"refuses late":      {"a cost that SetCost refused"},
		"adds costs":        {"a cost that SetCost replaced"},
		"forgets":           {"snapshot does not restore"},
		"no load":           {"weights do not load"},
		"keeps and forgets": {"kept a borrowed slice", "snapshot does not restore"},
	} {
		var lines []string
		if err := check(t, fault); err != nil {
			message, _, _ := strings.Cut(err.Error(), "\ngoroutine")
			lines = strings.Split(message, "\n")
		}
		if !slices.EqualFunc(lines, want, strings.Contains) {
			t.Errorf("the fault %q gave %q, want %q", fault, lines, want)
		}
	}
}

func TestSlowCallIsNotRepeated(t *testing.T) {
	defer func(was time.Duration) { playTime = was }(playTime)
	playTime = 100 * time.Millisecond
	// All 2,000 steps would outlast the test.
	if err := check(t, "slow"); err != nil {
		t.Error(err)
	}
}

func TestHangIsReported(t *testing.T) {
	defer func(was time.Duration) { probe.Patience = was }(probe.Patience)
	probe.Patience = 20 * time.Millisecond
	if err := check(t, "hang"); err == nil || !strings.Contains(err.Error(), "no answer within") {
		t.Errorf("got %v", err)
	}
}
