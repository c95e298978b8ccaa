package vision

import (
	"cmp"
	"errors"
	"slices"

	"github.com/ctlbench/ctlbench/agents/nn"
	"github.com/ctlbench/ctlbench/exact"
	"github.com/ctlbench/ctlbench/internal/vector"
)

const (
	// surveySteps is the most steps in which kinds of blob are looked for, and trialSteps the most on which a kind is tried.
	surveySteps, trialSteps = 120, 5000
	// A kind needs to be the only one in every frame of leastSupport of the steps. At most maxKinds are tried, and only
	// usualKinds once there is sureEvidence for one.
	leastSupport, maxKinds, usualKinds, sureEvidence = 0.1, 18, 6, 90
	// At each level, kindsPerLevel are looked for among surveyBlobs typical blobs.
	kindsPerLevel, surveyBlobs = 3, 100
	// A trial has at most trialKnots knots a side. If an object has passed its own, that of the whole picture takes only wholeSteps.
	trialKnots, wholeSteps = 13, 1500
	// profileFrames is the most frames from which an object's profile is learned.
	profileFrames = 500
	// leastEvidence is the evidence of the actions' effect that chance does not give.
	leastEvidence = 30
	// An object is preferred to the whole picture if it has objectShare of that one's evidence for each step.
	objectShare = 0.6
	// A chain is preferred to a grid if it has chainShare of that one's evidence.
	chainShare = 1.25
	// Pictures are clean if cleanShare of them differ from the background in one blob at most, and that is no larger than cleanArea of the frame.
	cleanShare, cleanArea = 0.98, 0.25
)

// levels are the contrasts at which blobs are cut out. Of equal kinds, the first is taken.
var levels = []float32{0.5, -0.5, 0.65, -0.65, 0.35, -0.35, 0.8, -0.8, 0.2, -0.2}

var errNothingMoves = errors.New("no step of the data differs from the median image both before and after, so there is no motion to learn")

// trial is what became of one guess at the figure.
type trial struct {
	*embedding
	*motion
	evidence float64
}

func (t *trial) perStep() float64 { return t.evidence / float64(len(t.inliers)) }

// try learns an embedding of the clips, and weighs the evidence that the actions move it.
func (e *Encoder) try(clips []clip, b basis, s Settings) (t trial, err error) {
	if len(clips) == 0 {
		return t, errNothingMoves
	}
	if t.embedding, t.motion, err = learnEmbedding(clips, e.size, b, s); err != nil {
		return t, err
	}
	evidence, err := t.motion.evidence()
	for _, v := range evidence {
		t.evidence += v
	}
	return t, err
}

// tryBases returns the trial of a grid or, if that is clearly better, of a chain.
func (e *Encoder) tryBases(clips []clip, s Settings) (trial, error) {
	t, err := e.try(clips, grid{e.size, s.Knots}, s)
	// A root is no fixed place if the camera shakes, and a signed figure or a template's has no depth worth measuring.
	if err != nil || e.finder != nil || e.mass > 0 || t.denoiser != nil {
		return t, err
	}
	chained, err := e.try(clips, newChain(clips, e.size), s)
	if err == nil && chained.evidence >= max(chainShare*t.evidence, leastEvidence) {
		t = chained
	}
	return t, err
}

// frames returns those of a step, oldest first.
func (e *Encoder) frames(s Step) (frames [][]float32) {
	for age := e.Order() - 1; age >= 0; age-- {
		frames = append(frames, e.Frame(s.Obs, age))
	}
	return append(frames, e.Frame(s.Next, 0))
}

// clipsOf returns the steps whose every frame has a figure.
func (e *Encoder) clipsOf(steps []Source, figureOf func(frame []float32) (nn.Sparse, bool)) (clips []clip) {
	for _, source := range steps {
		s := source()
		c := clip{source: source, action: s.Action}
		for _, frame := range e.frames(s) {
			if figure, seen := figureOf(frame); seen {
				c.figures = append(c.figures, figure)
			}
		}
		if len(c.figures) > e.Order() {
			clips = append(clips, c)
		}
	}
	return clips
}

// search decides what the figure is: all that differs from the background, or one object. The actions must move it.
func (e *Encoder) search(steps []Source, s Settings) error {
	var some [][]float32
	for _, step := range vector.Spaced(steps, backgroundFrames) {
		some = append(some, e.Frame(step().Obs, 0))
	}
	e.still = newStill(some)
	mass, clean, lingers := e.inspect(some)
	if s.Figure == Signed || s.Figure == Search && clean && lingers {
		e.mass = max(mass, faintest)
	}
	if clean || s.Figure != Search {
		return nil
	}
	steps, s.Knots = vector.Spaced(steps, trialSteps), min(s.Knots, trialKnots)
	object, err := e.bestObject(steps, some, s)
	if err != nil {
		return err
	}
	// A picture that differs everywhere is slow to pool, and a few steps show that the actions explain little of it.
	if object.evidence >= leastEvidence {
		steps = vector.Spaced(steps, wholeSteps)
	}
	var whole trial
	for _, try := range []still{e.still, {e.background, e.noise, max(mass, faintest)}} {
		t, err := e.try(e.clipsOf(steps, try.figure), grid{e.size, s.Knots}, s)
		if errors.Is(err, errNothingMoves) {
			continue
		} else if err != nil {
			return err
		}
		if whole.motion == nil || t.evidence > whole.evidence {
			whole, e.still = t, try
		}
	}
	if object.evidence >= leastEvidence && (whole.evidence < leastEvidence || object.perStep() >= objectShare*whole.perStep()) {
		e.finder = e.newFinder(&object)
	}
	return nil
}

// inspect returns the mean absolute difference of a frame from the background, and whether the pictures are clean.
// A thing that lingers is part of the background, so that frames differ from that in both directions.
func (e *Encoder) inspect(frames [][]float32) (mass float32, clean, lingers bool) {
	var signed float32
	count, differs := 0.0, make([]float32, e.area())
	for _, frame := range frames {
		d, sum := e.difference(frame)
		clear(differs)
		for _, p := range d.Index {
			// Its neighbours count too, since a pivot that is part of the median parts the blob.
			row, column := int(p)/e.columns%e.rows, int(p)%e.columns
			for i := range 9 {
				differs[min(max(row+i/3-1, 0), e.rows-1)*e.columns+min(max(column+i%3-1, 0), e.columns-1)] = 1
			}
		}
		if blobs := blobsOf(differs, e.size, 0.5); len(blobs) == 0 || len(blobs) == 1 && float64(blobs[0].kind.area) <= cleanArea*float64(e.area()) {
			count++
		}
		mass += sum / float32(len(frames))
		for _, v := range d.Value {
			signed += v / float32(len(frames))
		}
	}
	return mass, e.noise == leastNoise && count >= cleanShare*float64(len(frames)), abs(signed) < mass/2
}

// proposal is a kind of blob that many frames show just once.
type proposal struct {
	view    *view
	channel int
	kind
	support int
}

// object is a proposal that has been tried.
type object struct {
	proposal
	trial
	// silhouettes holds those of each clip.
	silhouettes [][]shape
}

// outclasses reports whether a proposal need not be tried, since it is far rarer than an object that the actions surely move.
func (o *object) outclasses(p proposal) bool {
	const rarer = 0.6
	return o.evidence >= sureEvidence && float64(p.support) < rarer*float64(o.support) && (p.view.corrections != registered || o.view.corrections == registered)
}

// newFinder leaves out the clips that jump.
func (e *Encoder) newFinder(o *object) *finder {
	var silhouettes []shape
	for _, i := range o.inliers {
		silhouettes = append(silhouettes, o.silhouettes[i]...)
	}
	f := newFinder(o.view, o.channel, o.kind, silhouettes)
	var w workspace
	var profiles exact.Matrix
	for _, i := range vector.Spaced(o.inliers, profileFrames) {
		t, _ := f.newTemplate(o.silhouettes[i][0])
		f.load(&w, e.frames(o.clips[i].source())[0])
		p := t.profile(&w.sums, len(t.layers))
		profiles = append(profiles, vector.Converted[float64](p[:]))
	}
	f.learnProfile(profiles)
	return f
}

// bestObject returns the object with the most evidence, which is 0 if there is none.
func (e *Encoder) bestObject(steps []Source, some [][]float32, s Settings) (best object, err error) {
	for i, p := range e.propose(vector.Spaced(steps, surveySteps), some) {
		if i >= usualKinds && best.evidence >= sureEvidence || best.outclasses(p) {
			continue
		}
		o, contrast := object{proposal: p}, make([]float32, e.area())
		var clips []clip
		for _, source := range steps {
			step := source()
			c, frames := clip{source: source, action: step.Action}, e.frames(step)
			var silhouettes []shape
			for _, frame := range frames {
				p.view.contrast(contrast, frame[p.channel*e.area():][:e.area()])
				silhouette := p.only(blobsOf(contrast, e.size, p.level))
				if silhouette == nil {
					break
				}
				silhouettes, c.figures = append(silhouettes, silhouette), append(c.figures, silhouette.figure(e.size))
			}
			if len(silhouettes) == len(frames) {
				clips, o.silhouettes = append(clips, c), append(o.silhouettes, silhouettes)
			}
		}
		if o.trial, err = e.try(clips, grid{e.size, s.Knots}, s); err != nil {
			return best, err
		}
		if o.evidence > best.evidence {
			best = o
		}
	}
	return best, nil
}

// figure weighs a silhouette's pixels alike.
func (s shape) figure(frame size) nn.Sparse { return s.pixels(frame, 1/float32(s.area())) }

// propose returns the kinds with the most support in any view of any channel, without those that cut out the same thing.
func (e *Encoder) propose(steps []Source, some [][]float32) (distinct []proposal) {
	var all []proposal
	for channel := range len(some[0]) / e.area() {
		planes := make([][]float32, len(some))
		for i, frame := range some {
			planes[i] = frame[channel*e.area():][:e.area()]
		}
		for _, v := range newViews(planes, e.size) {
			all = append(all, e.survey(steps, v, channel)...)
		}
	}
	slices.SortStableFunc(all, func(a, b proposal) int { return cmp.Compare(b.support, a.support) })
	for _, p := range all {
		same := func(q proposal) bool {
			// Only a registered view tells where a thing is, if the camera shakes.
			return (p.view.corrections == registered) == (q.view.corrections == registered) && p.channel == q.channel &&
				p.level*q.level > 0 && within(p.area, q.area, sizeFactor) && within(p.radius, q.radius, sizeFactor) &&
				within(abs(p.level)*p.contrast, abs(q.level)*q.contrast, sizeFactor)
		}
		if len(distinct) < maxKinds && !slices.ContainsFunc(distinct, same) {
			distinct = append(distinct, p)
		}
	}
	return distinct
}

// survey returns the best supported kinds at each level of one view.
func (e *Encoder) survey(steps []Source, v *view, channel int) (proposals []proposal) {
	blobs, contrast := make([][][]blob, len(levels)), make([]float32, e.area()) // by level and frame
	for _, step := range steps {
		for _, frame := range e.frames(step()) {
			v.contrast(contrast, frame[channel*e.area():][:e.area()])
			for i, level := range levels {
				blobs[i] = append(blobs[i], blobsOf(contrast, e.size, level))
			}
		}
	}
	for i := range levels {
		var candidates []proposal
		for _, b := range vector.Spaced(slices.Concat(blobs[i]...), surveyBlobs) {
			p := proposal{view: v, channel: channel, kind: b.kind}
			for frames := range slices.Chunk(blobs[i], e.Order()+1) {
				if !slices.ContainsFunc(frames, func(blobs []blob) bool { return p.only(blobs) == nil }) {
					p.support++
				}
			}
			if float64(p.support) >= leastSupport*float64(len(steps)) {
				candidates = append(candidates, p)
			}
		}
		for range kindsPerLevel {
			if len(candidates) > 0 {
				best := slices.MaxFunc(candidates, func(a, b proposal) int { return cmp.Compare(a.support, b.support) })
				proposals, candidates = append(proposals, best), slices.DeleteFunc(candidates, func(p proposal) bool {
					return within(p.area, best.area, sizeFactor*sizeFactor) && within(p.radius, best.radius, sizeFactor) && within(p.contrast, best.contrast, contrastFactor)
				})
			}
		}
	}
	return proposals
}
