package vision

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/ctlbench/ctlbench/exact"
	"github.com/ctlbench/ctlbench/internal/vector"
)

const (
	// maxTemplates bounds the silhouettes that a frame is compared with.
	maxTemplates = 6000
	// Blobs of one kind differ from its typical one by at most these factors.
	sizeFactor, contrastFactor = 1.2, 1.35
	// maxMatches is the most places in a frame that are weighed against each other.
	maxMatches = 4
	// A match has at least this share of the object's usual sharpness.
	leastSharpness = 0.4
	// A blob's own outline is always sharp, even where it has merged with something else, so it loses this much sharpness.
	blobHandicap = 0.1
	// A wholly hidden silhouette would lose hiddenSharpness, and gain the cost hiddenCost.
	hiddenSharpness, hiddenCost = 0.25, 8
	// profileNoise is the least deviation of a profile's values.
	profileNoise = 0.06
)

// kind describes the blobs that an object makes when nothing touches it. Their mean contrast is in units of the level that cuts them out.
type kind struct{ level, area, radius, contrast float32 }

func within(x, typical, factor float32) bool { return x*factor >= typical && x <= typical*factor }

func (k kind) fits(b blob) bool {
	return within(b.contrast, k.contrast, contrastFactor) && within(b.kind.area, k.area, sizeFactor) && within(b.kind.radius, k.radius, sizeFactor)
}

// only returns the blob of this kind, or nil unless there is just one.
func (k kind) only(blobs []blob) shape {
	if i := slices.IndexFunc(blobs, k.fits); i >= 0 && !slices.ContainsFunc(blobs[i+1:], k.fits) {
		return blobs[i].shape
	}
	return nil
}

// profile is the mean contrast in a silhouette, in the ring of pixels around it, and in the ring around that, in units of the object's.
type profile [3]float32

// finder locates one object among other things, by template matching with the silhouettes that it showed when nothing touched it.
type finder struct {
	*view
	channel int
	kind
	// floor is the background's usual shade under the object.
	floor float32
	// usual is the object's mean profile, and precision the inverse of its covariance.
	usual     profile
	precision [len(profile{}) * len(profile{})]float32
	templates []template

	// cover is 1 where the scenery has the object's own shade, and so hides it.
	cover     []float32
	coverSums sums
}

// template is a silhouette, prepared for matching.
type template struct {
	// layers are the silhouette, grown by 0, 1 and 2 pixels.
	layers [len(profile{})]shape
	// weights turn the sum over each ring into a mean over the pixels that can show the object.
	weights profile
	hidden  float32
	// probes are a few pixels in sight. If most are blank, the template needs no closer look.
	probes [4]int32
}

// unit is the object's contrast, with its sign.
func (f *finder) unit() float32 { return f.level * f.kind.contrast }

// newFinder takes the silhouettes that the object showed in the frames. They are also tried one pixel to each side, which fills gaps between them.
func newFinder(v *view, channel int, k kind, silhouettes []shape) *finder {
	f := &finder{view: v, channel: channel, kind: k}
	var under sums
	under.load(v.background, v.size)
	floors := make([]float32, len(silhouettes))
	for i, s := range silhouettes {
		floors[i] = under.over(s) / float32(s.area())
	}
	f.floor = vector.UpperMedian(floors)
	var library []shape
	known := map[string]bool{}
	add := func(s shape) {
		if key := fmt.Sprint(s); len(s) > 0 && len(library) < maxTemplates && !known[key] {
			known[key], library = true, append(library, s)
		}
	}
	for _, s := range silhouettes {
		add(s)
	}
	for _, s := range slices.Clone(library) {
		for i := range int32(9) {
			if moved := s.moved(v.size, i/3-1, i%3-1); moved.area() == s.area() {
				add(moved)
			}
		}
	}
	f.setTemplates(library)
	return f
}

func (f *finder) setTemplates(library []shape) {
	f.cover = make([]float32, f.view.area())
	for p, b := range f.background {
		if (b-f.floor)*f.scale/f.unit() > 0.5 {
			f.cover[p] = 1
		}
	}
	f.coverSums.load(f.cover, f.size)
	for _, s := range library {
		if t, inSight := f.newTemplate(s); inSight {
			f.templates = append(f.templates, t)
		}
	}
}

func (f *finder) newTemplate(s shape) (t template, inSight bool) {
	var inner float32
	for i := range t.layers {
		if t.layers[i] = s; i > 0 {
			t.layers[i] = t.layers[i-1].grown(f.size)
		}
		visible := float32(t.layers[i].area()) - f.coverSums.over(t.layers[i])
		t.weights[i], inner = 1/(max(visible-inner, 1)*f.unit()), visible
	}
	pixels := slices.DeleteFunc(s.pixels(f.size, 1).Index, func(p int32) bool { return f.cover[p] > 0 })
	if len(pixels) == 0 {
		return t, false
	}
	for i := range t.probes {
		t.probes[i] = pixels[(2*i+1)*len(pixels)/(2*len(t.probes))]
	}
	t.hidden = 1 - float32(len(pixels))/float32(s.area())
	return t, true
}

// workspace holds the buffers of one goroutine.
type workspace struct {
	contrast      []float32
	sums          sums
	bright        []uint8
	matches       []match
	depths, queue []int32
}

// load prepares a frame's channel for matching.
func (f *finder) load(w *workspace, frame []float32) {
	w.contrast, w.bright = vector.Resized(w.contrast, f.view.area()), vector.Zeros(w.bright, f.view.area())
	f.view.contrast(w.contrast, frame[f.channel*f.view.area():][:f.view.area()])
	inverse := 1 / f.unit()
	for p, c := range w.contrast {
		if f.cover[p] > 0 {
			w.contrast[p] = 0
		} else if c*inverse > leastSharpness {
			w.bright[p] = 1
		}
	}
	w.sums.load(w.contrast, f.size)
}

// profile fills in the first layers of a template's profile.
func (t *template) profile(contrast *sums, layers int) (p profile) {
	var inner float32
	for i, layer := range t.layers[:layers] {
		sum := contrast.over(layer)
		p[i], inner = (sum-inner)*t.weights[i], sum
	}
	return p
}

func (f *finder) learnProfile(rows exact.Matrix) {
	mean := make([]float64, len(f.usual))
	for _, row := range rows {
		vector.AddScaled(mean, 1/float64(len(rows)), row)
	}
	for _, row := range rows {
		vector.AddScaled(row, -1, mean)
	}
	covariance := exact.Identity(len(mean), profileNoise*profileNoise).Plus(1/float64(len(rows)), rows.T().Times(rows))
	precision, _ := exact.Solve(covariance, exact.Identity(len(mean), 1)) // profileNoise makes it regular
	copy(f.usual[:], vector.Converted[float32](mean))
	copy(f.precision[:], vector.Converted[float32](slices.Concat(precision...)))
}

// match is a place where the object may be.
type match struct {
	*template
	// sharpness is the step in contrast at the outline. Among silhouettes that overlap, the sharpest fits best.
	sharpness float32
	// cost is the squared Mahalanobis distance from the object's usual profile. It tells the object from other things.
	cost float32
}

// find returns the places that may show the object, the likeliest first. The slice is borrowed.
func (f *finder) find(w *workspace, frame []float32) []match {
	f.load(w, frame)
	all, least := w.matches[:0], leastSharpness*(f.usual[0]-f.usual[1])
	try := func(t *template, handicap float32) {
		p := t.profile(&w.sums, 2)
		if sharpness := min(p[0], contrastFactor) - p[1] - float32(hiddenSharpness*t.hidden) - handicap; sharpness > least {
			all = append(all, match{template: t, sharpness: sharpness})
		}
	}
	for i := range f.templates {
		if p := &f.templates[i].probes; w.bright[p[0]]+w.bright[p[1]]+w.bright[p[2]]+w.bright[p[3]] >= 3 {
			try(&f.templates[i], 0)
		}
	}
	if s := f.only(blobsOf(w.contrast, f.size, f.level)); s != nil {
		t, _ := f.newTemplate(s)
		try(&t, blobHandicap)
	}
	w.matches = all
	var best []match
	for len(all) > 0 && len(best) < maxMatches {
		m := slices.MaxFunc(all, func(a, b match) int { return cmp.Compare(a.sharpness, b.sharpness) })
		m.cost = f.costOf(m.profile(&w.sums, len(m.layers))) + float32(hiddenCost*m.hidden)
		best, all = append(best, m), slices.DeleteFunc(all, func(other match) bool { return m.layers[0].overlaps(other.layers[0]) })
	}
	slices.SortStableFunc(best, func(a, b match) int { return cmp.Compare(a.cost, b.cost) })
	return best
}

func (f *finder) costOf(p profile) (cost float32) {
	vector.AddScaled(p[:], -1, f.usual[:])
	for i, d := range p {
		cost += float32(d * vector.Dot(p[:], f.precision[i*len(p):]))
	}
	return cost
}
