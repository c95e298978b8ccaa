package report

import (
	"cmp"
	_ "embed"
	"html/template"
	"io"
	"path/filepath"
	"slices"
	"sync"

	"github.com/ctlbench/ctlbench/harness/internal/claims"
	"github.com/ctlbench/ctlbench/internal/files"
)

var (
	//go:embed page.html
	pageSource string
	//go:embed page.css
	pageStyle string
	//go:embed page.js
	pageScript string

	pageTemplate = sync.OnceValue(func() *template.Template { return template.Must(template.New("page").Parse(pageSource)) })
)

// page is what the template shows.
type page struct {
	Style     template.CSS
	Script    template.JS
	Headlines []picture
	Sections  []*section
	Claims    []*origin
	// Unmeasured counts the claims that the table leaves out.
	Unmeasured int
	Rule       []string
}

// origin is the claims of one work, with their number by verdict.
type origin struct {
	claims.Origin
	Claims []claims.Judgement
	Tally  []tally
}

type tally struct {
	Verdict claims.Verdict
	Count   int
}

func writePage(root string, sections []*section, link bool) error {
	// Where two studies hold the same runs, a claim cites the earlier one: let that be the broader.
	slices.SortStableFunc(sections, func(a, b *section) int { return b.Runs - a.Runs })
	var measured []claims.Measurement
	for _, s := range sections {
		if err := s.resolve(root, link); err != nil {
			return err
		}
		for _, m := range s.Measurements {
			m.Study = s.Name
			measured = append(measured, m)
		}
	}
	p := page{Style: template.CSS(pageStyle), Script: template.JS(pageScript), Sections: sections, Headlines: headlines(sections), Rule: claims.Rule()}
	if measured != nil {
		p.judge(measured)
	}
	// The studies behind the headlines come first.
	for _, h := range slices.Backward(p.Headlines) {
		p.Sections = slices.Insert(slices.DeleteFunc(p.Sections, func(s *section) bool { return s == h.Section }), 0, h.Section)
	}
	for i, s := range p.Sections {
		s.Index = i
	}
	return files.Write(filepath.Join(root, PageFile), func(w io.Writer) error { return pageTemplate().Execute(w, p) })
}

// headlines gives each place on the first screen to the study that compares the most agents, among those whose main figure asks for it.
// If none asks, the main figure of that study stands alone.
func headlines(sections []*section) []picture {
	var mains []picture
	for _, s := range sections {
		mains = append(mains, s.Pictures[:min(len(s.Pictures), 1)]...)
	}
	slices.SortStableFunc(mains, func(a, b picture) int { return cmp.Or(a.Headline-b.Headline, b.Section.Agents-a.Section.Agents) })
	mains = slices.CompactFunc(mains, func(a, b picture) bool { return a.Headline == b.Headline })
	if len(mains) > 1 && mains[0].Headline == 0 {
		return mains[1:]
	}
	return mains
}

// judge fills in the claims, and puts first the study that each work's claims cite most, then the others by how often they are cited.
func (p *page) judge(measured []claims.Measurement) {
	for _, j := range claims.Judge(measured) {
		// One study measures few of the claims, and its page would be mostly gaps.
		if j.Evidence == nil && len(p.Sections) == 1 {
			p.Unmeasured++
			continue
		}
		if n := len(p.Claims); n == 0 || p.Claims[n-1].Origin != j.Origin {
			p.Claims = append(p.Claims, &origin{Origin: j.Origin})
		}
		last := p.Claims[len(p.Claims)-1]
		last.Claims = append(last.Claims, j)
	}
	cited, leads := map[string]int{}, map[string]int{}
	for i, o := range slices.Backward(p.Claims) {
		o.count()
		own := o.citations()
		for study, n := range own {
			cited[study] += n
		}
		if top := slices.MaxFunc(p.Sections, func(a, b *section) int { return own[a.Name] - own[b.Name] }); own[top.Name] > 0 {
			leads[top.Name] = len(p.Claims) - i
		}
	}
	slices.SortStableFunc(p.Sections, func(a, b *section) int { return cmp.Or(leads[b.Name]-leads[a.Name], cited[b.Name]-cited[a.Name]) })
}

// citations counts, for each study, the verdicts that rest on it: one for each task, or else one for the smallest preset.
func (o *origin) citations() map[string]int {
	cited := map[string]int{}
	for _, j := range o.Claims {
		for i, e := range j.Evidence {
			if e.Task != "" || i == len(j.Evidence)-1 {
				cited[e.Study]++
			}
		}
	}
	return cited
}

func (o *origin) count() {
	verdicts := map[claims.Verdict]int{}
	for _, j := range o.Claims {
		verdicts[j.Verdict]++
	}
	for _, verdict := range claims.Verdicts {
		if verdicts[verdict] > 0 {
			o.Tally = append(o.Tally, tally{verdict, verdicts[verdict]})
		}
	}
}
