package serve

import (
	"github.com/ctlbench/ctlbench/harness/controller"
	"github.com/ctlbench/ctlbench/internal/pipe"
)

// loaded answers the requests to a saved model's controller.
type loaded struct {
	*controller.Controller
	seed uint64
}

// load replies with the task's spec and the agent's settings.
func (c *loaded) load(reply []byte, source controller.Source) (_ []byte, err error) {
	if c.Controller, err = controller.Open(source); err != nil {
		return nil, err
	}
	return c.describe(reply)
}

func (c *loaded) change(reply []byte, values map[string]any) ([]byte, error) {
	if err := c.Change(values); err != nil {
		return nil, err
	}
	return c.describe(reply)
}

func (c *loaded) describe(reply []byte) ([]byte, error) {
	return appendJSON(reply, map[string]any{"spec": c.Spec(), "settings": c.Settings()})
}

// restart begins an episode, with the given seed or else the next.
func (c *loaded) restart(reply []byte, seed *uint64) ([]byte, error) {
	if c.seed++; seed != nil {
		c.seed = *seed
	}
	return reply, c.Reset(c.seed)
}

func (c *loaded) act(reply, payload []byte) ([]byte, error) {
	action, err := c.Act(floats(payload))
	return pipe.AppendFloats(reply, action), err
}

func (c *loaded) setGoal(reply, payload []byte) ([]byte, error) {
	return reply, c.SetGoal(floats(payload))
}

func (c *loaded) setCost(reply, payload []byte) ([]byte, error) {
	return reply, c.SetCost(string(payload))
}

func floats(payload []byte) []float32 {
	values := make([]float32, len(payload)/4)
	pipe.ReadFloats(payload, values)
	return values
}

func (c *loaded) close() {
	if c.Controller != nil {
		c.Close()
	}
}
