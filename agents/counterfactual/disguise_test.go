package counterfactual

import (
	"github.com/ctlbench/ctlbench/exact"
	"github.com/ctlbench/ctlbench/gym"
)

// disguised is a task in other units, with further readings that are only noise.
type disguised struct {
	gym.Env
	scales, offsets []float32
	rewardScale     float64
	noise           int
	random          *exact.Rand
}

func (d disguised) Spec() gym.Spec {
	spec := d.Env.Spec()
	var low, high []float32
	for i, scale := range d.scales {
		l, h := spec.Observation.Low[i], spec.Observation.High[i]
		if h < gym.Unbounded {
			l, h = float32(l*scale)+d.offsets[i], float32(h*scale)+d.offsets[i]
		}
		low, high = append(low, l), append(high, h)
	}
	for range d.noise {
		low, high = append(low, -gym.Unbounded), append(high, gym.Unbounded)
	}
	spec.Observation, spec.Goal = gym.Box(low, high), nil
	return spec
}

func (d disguised) Reset(obs []float32) error {
	defer d.disguise(obs)
	return d.Env.Reset(obs[:len(d.scales)])
}

func (d disguised) Step(obs, action []float32) (float64, gym.End, error) {
	defer d.disguise(obs)
	reward, end, err := d.Env.Step(obs[:len(d.scales)], action)
	return reward * d.rewardScale, end, err
}

func (d disguised) disguise(obs []float32) {
	for i, scale := range d.scales {
		obs[i] = float32(obs[i]*scale) + d.offsets[i]
	}
	d.random.Normals(obs[len(d.scales):])
}
