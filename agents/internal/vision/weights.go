package vision

import (
	"errors"
	"slices"

	"github.com/ctlbench/ctlbench/agents"
	"github.com/ctlbench/ctlbench/exact"
	"github.com/ctlbench/ctlbench/internal/vector"
)

// Prefix begins the name of each of an encoder's arrays.
const Prefix = "vision."

// maxKnots bounds the side of a loaded grid.
const maxKnots = 64

var errForeign = errors.New("the arrays are not those of an encoder of these images")

// Weights returns copies of the encoder's arrays.
func (e *Encoder) Weights() map[string]agents.Array {
	arrays := map[string]agents.Array{}
	put := func(name string, values []float32) {
		arrays[Prefix+name] = agents.Array{Shape: []int{len(values)}, Data: slices.Clone(values)}
	}
	putRows := func(name string, rows ...[]float64) { put(name, vector.Converted[float32](slices.Concat(rows...))) }
	put("ages", e.ages)
	put("background", e.background)
	put("figure", []float32{e.noise, e.mass})
	switch b := e.embedding.basis.(type) {
	case grid:
		put("knots", []float32{float32(b.knots)})
	case *chain:
		put("coverage", b.coverage)
	}
	putRows("features", e.embedding.features...)
	putRows("offsets", e.embedding.offsets)
	if d := e.embedding.denoiser; d != nil {
		putRows("denoiser.scaling", d.mean, d.gain)
		putRows("denoiser.weights", d.weights...)
	}
	if f := e.finder; f != nil {
		put("finder", []float32{float32(f.corrections), float32(f.channel), f.scale, f.level, f.area, f.radius, f.kind.contrast, f.floor})
		put("finder.background", f.background)
		put("finder.profile", slices.Concat(f.usual[:], f.precision[:]))
		var runs []float32
		for i, t := range f.templates {
			for _, r := range t.layers[0] {
				runs = append(runs, float32(i), float32(r.row), float32(r.from), float32(r.to))
			}
		}
		put("finder.templates", runs)
	}
	return arrays
}

// archive reads arrays, and remembers whether any was amiss.
type archive struct {
	arrays map[string]agents.Array
	amiss  bool
}

func (a *archive) length(name string) int { return len(a.arrays[Prefix+name].Data) }

func (a *archive) require(holds bool) { a.amiss = a.amiss || !holds }

// get returns a copy of an array, or zeros unless that has n finite values.
func (a *archive) get(name string, n int) []float32 {
	values := a.arrays[Prefix+name].Data
	if a.require(len(values) == n && vector.Finite(values)); a.amiss {
		return make([]float32, n)
	}
	return slices.Clone(values)
}

func (a *archive) matrix(name string, rows, columns int) exact.Matrix {
	return slices.Collect(slices.Chunk(vector.Converted[float64](a.get(name, rows*columns)), columns))
}

// Load undoes Weights, for observations of a shape. It ignores arrays whose names lack the Prefix.
func Load(shape []int, arrays map[string]agents.Array) (*Encoder, error) {
	a := &archive{arrays: arrays}
	frames, width, figure := a.length("ages"), a.length("offsets"), a.get("figure", 2)
	if frames == 0 || shape[0]%frames != 0 || width == 0 || width > MaxFeatures {
		return nil, errForeign
	}
	e := &Encoder{size: size{shape[1], shape[2]}, ages: a.get("ages", frames)}
	for age := range frames {
		a.require(slices.Contains(e.ages, float32(age)))
	}
	e.still = still{a.get("background", shape[0]/frames*e.area()), figure[0], figure[1]}
	b := a.basis(e.size)
	e.embedding = &embedding{size: e.size, basis: b, features: a.matrix("features", width, b.inputs()), offsets: a.matrix("offsets", 1, width)[0]}
	if a.length("denoiser.weights") > 0 {
		scaling := a.matrix("denoiser.scaling", 2, width+spreadTerms)
		e.embedding.denoiser = &denoiser{scaling[0], scaling[1], a.matrix("denoiser.weights", width, cubicTerms(width+spreadTerms))}
	}
	if a.length("finder") > 0 {
		e.finder = a.finder(e.size, shape[0]/frames)
	}
	if a.amiss {
		return nil, errForeign
	}
	return e, nil
}

func (a *archive) basis(s size) basis {
	if a.length("coverage") > 0 {
		return &chain{s, a.get("coverage", s.area())}
	}
	return grid{s, int(min(max(a.get("knots", 1)[0], 2), maxKnots))}
}

func (a *archive) finder(s size, channels int) *finder {
	v := a.get("finder", 8)
	f := &finder{
		view:    &view{size: s, corrections: int(min(max(v[0], asTaken), registered)), background: a.get("finder.background", s.area()), scale: v[2]},
		channel: int(min(max(v[1], 0), float32(channels-1))), kind: kind{v[3], v[4], v[5], v[6]}, floor: v[7],
	}
	profile := a.get("finder.profile", len(f.usual)+len(f.precision))
	copy(f.precision[:], profile[copy(f.usual[:], profile):])
	var library []shape
	for r := range slices.Chunk(a.get("finder.templates", a.length("finder.templates")/4*4), 4) {
		if r[0] == float32(len(library)) {
			library = append(library, nil)
		}
		a.require(len(library) > 0 && r[1] >= 0 && r[1] < float32(s.rows) && r[2] >= 0 && r[2]+1 <= r[3] && r[3] <= float32(s.columns))
		if !a.amiss {
			library[len(library)-1] = append(library[len(library)-1], run{int32(r[1]), int32(r[2]), int32(r[3])})
		}
	}
	if a.require(f.unit() != 0 && f.scale > 0 && len(library) <= maxTemplates); !a.amiss {
		f.prepare()
		f.setTemplates(library)
	}
	return f
}
