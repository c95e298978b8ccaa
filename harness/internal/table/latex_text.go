package table

import (
	"fmt"
	"strings"
	"unicode"

	"golang.org/x/text/unicode/norm"
)

// texOf spells the characters that pdflatex does not take as they are, without any package.
// A row that starts with [ or * would be read as an option of the line break before it.
var texOf = map[rune]string{
	'\\': `\textbackslash{}`, '{': `\{`, '}': `\}`, '$': `\$`, '&': `\&`, '#': `\#`, '%': `\%`, '_': `\_`, '^': `\textasciicircum{}`, '~': `\textasciitilde{}`,
	'<': `\textless{}`, '>': `\textgreater{}`, '|': `\textbar{}`, '[': "{[}", '*': "{*}", '`': `\textasciigrave{}`,
	'‘': "{`}", '’': "{'}", '“': "{``}", '”': "{''}", '„': "{,,}", '‚': ",", '–': "{--}", '—': "{---}", '…': `\ldots{}`, '°': `\textdegree{}`,
	'ß': `\ss{}`, 'æ': `\ae{}`, 'Æ': `\AE{}`, 'ø': `\o{}`, 'Ø': `\O{}`, 'œ': `\oe{}`, 'Œ': `\OE{}`, 'ł': `\l{}`, 'Ł': `\L{}`, 'ı': `\i{}`,
	'†': `\dag{}`, '‡': `\ddag{}`, '§': `\S{}`, '£': `\pounds{}`, '€': `\texteuro{}`,
}

func init() {
	const symbols = `α\alpha β\beta γ\gamma δ\delta ε\varepsilon ϵ\epsilon ζ\zeta η\eta θ\theta ϑ\vartheta ι\iota κ\kappa λ\lambda μ\mu µ\mu ν\nu ξ\xi οo π\pi ρ\rho ς\varsigma
		σ\sigma τ\tau υ\upsilon φ\varphi ϕ\phi χ\chi ψ\psi ω\omega Γ\Gamma Δ\Delta Θ\Theta Λ\Lambda Ξ\Xi Π\Pi Σ\Sigma Υ\Upsilon Φ\Phi Ψ\Psi Ω\Omega
		Α\mathrm{A} Β\mathrm{B} Ε\mathrm{E} Ζ\mathrm{Z} Η\mathrm{H} Ι\mathrm{I} Κ\mathrm{K} Μ\mathrm{M} Ν\mathrm{N} Ο\mathrm{O} Ρ\mathrm{P} Τ\mathrm{T} Χ\mathrm{X}
		−- ±\pm ×\times ÷\div ·\cdot ≤\leq ≥\geq ≈\approx ≠\neq ∞\infty →\rightarrow ←\leftarrow ↑\uparrow ↓\downarrow ∇\nabla ∂\partial √\surd ℓ\ell «\ll »\gg ′^\prime
		⁰^0 ¹^1 ²^2 ³^3 ⁴^4 ⁵^5 ⁶^6 ⁷^7 ⁸^8 ⁹^9 ⁻^- ⁺^+ ₀_0 ₁_1 ₂_2 ₃_3 ₄_4 ₅_5 ₆_6 ₇_7 ₈_8 ₉_9`
	for symbol := range strings.FieldsSeq(symbols) {
		runes := []rune(symbol)
		texOf[runes[0]] = "${" + string(runes[1:]) + "}$"
	}
}

// accents are TeX's, by their combining marks.
var accents = map[rune]string{0x300: "`", 0x301: "'", 0x302: "^", 0x303: "~", 0x304: "=", 0x306: "u", 0x307: ".", 0x308: `"`, 0x30a: "r", 0x30b: "H", 0x30c: "v", 0x323: "d", 0x327: "c"}

// glyph is one character as TeX is given it. Its width is no less than in Computer Modern at 8 points.
type glyph struct {
	tex   string
	width float64
}

const em = 8.5

func glyphOf(r, before, after rune) glyph {
	switch parts := []rune(norm.NFD.String(string(r))); {
	case r == '"' && strings.ContainsRune(" ([{=", before):
		return glyph{"{``}", em / 2}
	case r == '"':
		return glyph{"{''}", em / 2}
	case r == '-' && before == ' ' && unicode.IsDigit(after), r == '-' && before == '[' && unicode.IsDigit(after):
		return glyphOf('−', before, after)
	case r == after && strings.ContainsRune("-',", r): // which would join into a dash or a quotation mark
		return glyph{string(r) + "{}", widthOf(r)}
	case texOf[r] != "":
		return glyph{texOf[r], widthOf(r)}
	case r <= unicode.MaxASCII:
		return glyph{string(r), widthOf(r)}
	case len(parts) == 2 && accents[parts[1]] != "":
		if base := glyphOf(parts[0], 0, 0); base.width <= widthOf('W') {
			return glyph{`\` + accents[parts[1]] + "{" + base.tex + "}", base.width}
		}
	}
	// XeLaTeX and LuaLaTeX get the character, and pdflatex its number.
	number := fmt.Sprintf("U+%04X", r)
	return glyph{fmt.Sprintf(`\ifdefined\Umathcode %c\else{[}%s]\fi{}`, r, number), 0.8 * em * float64(len(number))}
}

func widthOf(r rune) float64 {
	for _, class := range [...]struct {
		letters string
		ems     float64
	}{{"il.,:;'![]|", 0.28}, {" -fj", 0.34}, {"rst()I", 0.4}, {"0123456789acegoz$*/{}\\^~`", 0.5}, {"bdhknpquvxy?", 0.56}, {"−+=<>wABCDEFGHJKLNOPQRSTUVXYZ_&@", 0.8}, {"m%#", 0.84}, {"…", 1.5}} {
		if strings.ContainsRune(class.letters, r) {
			return class.ems * em
		}
	}
	return 1.04 * em
}

// word is text that TeX keeps on one line.
type word struct {
	glyph
	// spaced says that a space comes before it.
	spaced bool
}

// words splits text at its spaces. It splits a word that is wider than the limit after a punctuation mark, or else anywhere.
func words(text string, limit float64) (all []word) {
	for field := range strings.FieldsSeq(norm.NFC.String(printable(text))) {
		runes := []rune(" " + field + " ")
		glyphs, whole := make([]glyph, len(runes)-2), 0.0
		for i := range glyphs {
			glyphs[i] = glyphOf(runes[i+1], runes[i], runes[i+2])
			whole += glyphs[i].width
		}
		all = append(all, word{spaced: len(all) > 0})
		for i, g := range glyphs {
			if last := all[len(all)-1]; i > 0 && whole > limit && (last.width+g.width > limit || strings.ContainsRune(":=_/-", runes[i]) && unicode.IsLetter(runes[i-1])) {
				all = append(all, word{})
			}
			all[len(all)-1].tex += g.tex
			all[len(all)-1].width += g.width
		}
	}
	return all
}

// typeset returns text for lines of a width, how many it takes, and the width of the widest.
func typeset(text string, width float64) (tex string, lines int, widest float64) {
	var out strings.Builder
	used := 0.0
	for i, w := range words(text, width) {
		gap := 0.0
		if w.spaced {
			out.WriteString(" ")
			gap = widthOf(' ')
		} else if i > 0 {
			out.WriteString(`\allowbreak{}`)
		}
		if used += gap + w.width; used > width || i == 0 {
			used, lines = w.width, lines+1
		}
		out.WriteString(w.tex)
		widest = max(widest, used)
	}
	return out.String(), max(lines, 1), widest
}
