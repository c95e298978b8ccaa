// Package lanes runs one small program on 64 values at once, with the same bits on every CPU.
//
// A planner imagines 64 futures side by side. Its model changes at run time, so it is compiled to the one
// instruction of this machine, a clamped sum of products, from which hinges, maxima and powers are all built.
package lanes

import (
	"math"
	"slices"
)

// Width is the number of lanes.
const Width = 64

// Huge is the bound of a sum that needs none. The product of two such values is finite.
const Huge = 1e18

// Column holds one value for each lane.
type Column [Width]float32

// Register names a column of a Machine.
type Register uint32

// One holds 1 in every lane.
const One Register = 0

// Product is Coefficient * A * B.
type Product struct {
	Coefficient float32
	A, B        Register
}

// Times returns the product of a coefficient and one register.
func Times(coefficient float32, a Register) Product { return Product{coefficient, a, One} }

// Mul returns the product of a coefficient and two registers.
func Mul(coefficient float32, a, b Register) Product { return Product{coefficient, a, b} }

// The kernels know this layout, and that of Product.
type instruction struct {
	dst             Register
	products        uint32
	bias, low, high float32
}

// Machine holds the registers that its programs share.
type Machine struct {
	columns []Column
	free    []Register
}

// Reset forgets every register but One, and keeps their memory. The zero Machine needs it first.
func (m *Machine) Reset() {
	m.columns, m.free = m.columns[:0], m.free[:0]
	m.Set(m.New(), 1)
}

// New returns a register that nothing has used.
func (m *Machine) New() Register {
	m.columns = append(m.columns, Column{})
	return Register(len(m.columns) - 1)
}

// Several returns n new registers.
func (m *Machine) Several(n int) []Register {
	registers := make([]Register, n)
	for i := range registers {
		registers[i] = m.New()
	}
	return registers
}

// At returns a register's column, which is valid until the next New.
func (m *Machine) At(r Register) *Column { return &m.columns[r] }

// Columns returns the columns of registers from one call of Several. They are valid until the next New.
func (m *Machine) Columns(registers []Register) []Column {
	if len(registers) == 0 {
		return nil
	}
	return m.columns[registers[0]:][:len(registers)]
}

// Set gives a register one value in every lane.
func (m *Machine) Set(r Register, value float32) {
	values := [1]float32{value}
	Fill(m.columns[r:r+1], values[:])
}

// Program is a list of instructions for one Machine.
type Program struct {
	*Machine
	instructions []instruction
	products     []Product
}

// Clear empties the program, and binds it to a machine.
func (p *Program) Clear(m *Machine) {
	p.Machine, p.instructions, p.products = m, p.instructions[:0], p.products[:0]
}

// Store appends dst = bias + the sum of the products, clamped. NaN becomes low. The products may read dst.
func (p *Program) Store(dst Register, low, high, bias float32, products ...Product) Register {
	p.instructions = append(p.instructions, instruction{dst, uint32(len(products)), bias, low, high})
	p.products = append(p.products, products...)
	return dst
}

// Assign is Store without bounds.
func (p *Program) Assign(dst Register, bias float32, products ...Product) Register {
	return p.Store(dst, -Huge, Huge, bias, products...)
}

// Clamp is Store to a register of its choice.
func (p *Program) Clamp(low, high, bias float32, products ...Product) Register {
	if n := len(p.free); n > 0 {
		dst := p.free[n-1]
		p.free = p.free[:n-1]
		return p.Store(dst, low, high, bias, products...)
	}
	return p.Store(p.New(), low, high, bias, products...)
}

// Sum is Clamp without bounds.
func (p *Program) Sum(bias float32, products ...Product) Register {
	return p.Clamp(-Huge, Huge, bias, products...)
}

// Release lets later instructions overwrite results of Clamp or Sum, which keeps the registers in the fastest cache.
func (p *Program) Release(registers ...Register) { p.free = append(p.free, registers...) }

// Raise appends dst = max(dst, bias + the sum of the products), and returns by how much dst rose.
func (p *Program) Raise(dst Register, bias float32, products ...Product) Register {
	rise := p.Clamp(0, Huge, bias, append(slices.Clip(products), Times(-1, dst))...)
	p.Assign(dst, 0, Times(1, dst), Times(1, rise))
	return rise
}

// Work estimates the time of one Run, in products.
func (p *Program) Work() int { return len(p.products) + 2*len(p.instructions) }

// Run executes the instructions in order.
func (p *Program) Run() {
	if len(p.instructions) > 0 {
		run(p.columns, p.instructions, p.products)
	}
}

// Fill gives each column its value in every lane.
func Fill(columns []Column, values []float32) { fill(columns[:len(values)], values) }

// Block divides the length of every slice that Dot and Hinge take.
const Block = 16

// Dot returns the scalar product of a and b.
func Dot(a, b []float64) float64 {
	var s [4]float64
	dot(&s, a[:len(a)&^(Block-1)], b[:len(a)])
	return (s[0] + s[1]) + (s[2] + s[3])
}

// Hinge writes src * max(slope*x + offset, floor) to dst, which may be src.
func Hinge(dst, src, x []float64, slope, offset, floor float64) {
	hinge(dst[:len(dst)&^(Block-1)], src[:len(dst)], x[:len(dst)], slope, offset, floor)
}

// Multiply writes a * b to dst.
func Multiply(dst, a, b []float64) { Hinge(dst, a, b, 1, 0, math.Inf(-1)) }

// AddScaled adds scale * x to dst.
func AddScaled(dst []float64, scale float64, x []float64) {
	addScaled(dst[:len(dst)&^(Block-1)], x[:len(dst)], scale)
}
