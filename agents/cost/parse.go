package cost

import (
	"errors"
	"fmt"
	"maps"
	"math"
	"slices"
	"strings"

	"github.com/expr-lang/expr/ast"
	"github.com/expr-lang/expr/file"
	"github.com/expr-lang/expr/parser"

	"github.com/ctlbench/ctlbench/gym"
	"github.com/ctlbench/ctlbench/internal/choice"
)

// The longest expression in bytes, and the most levels in its tree. A sum has a level for each term.
const maxLength, maxDepth = 4096, 256

// Parse compiles a cost for a task. Its error quotes the expression.
func Parse(expression string, spec gym.Spec) (*Function, error) {
	if len(expression) > maxLength {
		return nil, fmt.Errorf("a cost has at most %d bytes, and this one has %d", maxLength, len(expression))
	}
	if strings.TrimSpace(expression) == "" {
		return nil, errors.New("the cost is empty: write an expression such as (obs[0] - 1)^2")
	}
	tree, err := parser.Parse(expression)
	if syntax, is := errors.AsType[*file.Error](err); is {
		err = fmt.Errorf("%s, at character %d", syntax.Message, syntax.From+1)
	}
	if err != nil {
		return nil, fmt.Errorf("cost %q: %w", expression, err)
	}
	c := compiler{
		Function: &Function{obsSize: spec.Observation.Size(), actionSize: spec.Action.Size()},
		spec:     spec, compiled: map[ast.Node]value{}, variables: map[string]value{},
	}
	c.result = c.compile(tree.Node).column
	if c.err != nil {
		return nil, fmt.Errorf("cost %q: %w", expression, c.err)
	}
	if c.t != nil {
		c.setStep(0)
	}
	return c.Function, nil
}

// variation says how often a value must be worked out.
type variation uint8

const (
	constant variation = iota
	byStep
	byRow
)

type value struct {
	*column
	varies variation
}

// compiler keeps its first error, and goes on with zero in place of the faulty part.
type compiler struct {
	*Function
	spec gym.Spec
	// compiled spares a second pass over the b that both halves of a < b < c share, which nesting would double each time.
	compiled  map[ast.Node]value
	variables map[string]value
	depth     int
	err       error
}

func (c *compiler) fail(err error) value {
	if c.err == nil {
		c.err = err
	}
	return number(0)
}

func number(x float64) value {
	v := value{column: new(column)}
	v.fill(x)
	return v
}

func (c *compiler) compile(node ast.Node) value {
	if c.depth == maxDepth {
		return c.fail(fmt.Errorf("it is nested more than %d levels deep", maxDepth))
	}
	v, known := c.compiled[node]
	if !known {
		c.depth++
		v = c.translate(node)
		c.depth--
		c.compiled[node] = v
	}
	return v
}

func (c *compiler) translate(node ast.Node) value {
	switch n := node.(type) {
	case *ast.IntegerNode:
		return number(float64(n.Value))
	case *ast.FloatNode:
		return number(n.Value)
	case *ast.BoolNode:
		return number(truth(n.Value))
	case *ast.IdentifierNode:
		return c.named(n.Value)
	case *ast.MemberNode:
		return c.indexed(n)
	case *ast.UnaryNode:
		return c.unary(n.Operator, c.compile(n.Node))
	case *ast.BinaryNode:
		return c.binary(n.Operator, c.compile(n.Left), c.compile(n.Right))
	case *ast.ConditionalNode:
		return c.emit(choose, c.compile(n.Cond), c.compile(n.Exp1), c.compile(n.Exp2))
	case *ast.BuiltinNode:
		return c.call(n.Name, n.Arguments)
	case *ast.CallNode:
		if name, is := n.Callee.(*ast.IdentifierNode); is {
			return c.call(name.Value, n.Arguments)
		}
	case *ast.VariableDeclaratorNode:
		defined, outer := c.compile(n.Value), maps.Clone(c.variables)
		defer func() { c.variables = outer }()
		c.variables[n.Name] = defined
		return c.compile(n.Expr)
	}
	return c.fail(fmt.Errorf("the part at character %d is not a number", node.Location().From+1))
}

// emit adds an instruction, or runs it at once if its operands are constants.
func (c *compiler) emit(op operation, operands ...value) value {
	out := value{column: new(column)}
	columns := [3]*column{out.column, out.column, out.column}
	for i, operand := range operands {
		columns[i], out.varies = operand.column, max(out.varies, operand.varies)
	}
	in := instruction{op, out.column, columns[0], columns[1], columns[2]}
	switch out.varies {
	case constant:
		in.runOnce()
	case byStep:
		c.perStep = append(c.perStep, in)
	case byRow:
		c.perRow = append(c.perRow, in)
	}
	return out
}

func (c *compiler) named(name string) value {
	if v, is := c.variables[name]; is {
		return v
	}
	names := slices.Concat(c.spec.Observation.Names, c.spec.Action.Names, []string{"t", "pi"})
	i := slices.Index(names, name)
	switch observed := len(c.spec.Observation.Names); {
	case i < 0 && (name == "obs" || name == "action"):
		return c.fail(fmt.Errorf("%s needs an index, as in %[1]s[0]", name))
	case i < 0:
		return c.fail(choice.Unknown("name", name, append(names, "obs[i]", "action[i]")))
	case slices.Contains(names[i+1:], name):
		return c.fail(fmt.Errorf("the name %s has two meanings on %s: write obs[i] or action[i]", name, c.spec.ID))
	case name == "pi":
		return number(math.Pi)
	case name == "t":
		if c.t == nil {
			c.t = new(column)
		}
		return value{c.t, byStep}
	case i < observed:
		return c.read(false, i)
	default:
		return c.read(true, i-observed)
	}
}

func (c *compiler) indexed(n *ast.MemberNode) value {
	vector, is := n.Node.(*ast.IdentifierNode)
	if !is {
		return c.fail(errors.New("only obs and action take an index, and they take one"))
	}
	size, is := map[string]int{"obs": c.obsSize, "action": c.actionSize}[vector.Value]
	if !is {
		return c.fail(fmt.Errorf("only obs and action take an index, not %s", vector.Value))
	}
	index := c.compile(n.Property)
	i := index.column[0]
	if index.varies != constant || i != math.Trunc(i) {
		return c.fail(fmt.Errorf("an index of %s must be a fixed whole number", vector.Value))
	}
	if i < 0 || i >= float64(size) {
		return c.fail(fmt.Errorf("%s[%v] is out of range: %s has %[1]s[0] to %[1]s[%[4]d]", vector.Value, i, c.spec.ID, size-1))
	}
	return c.read(vector.Value == "action", int(i))
}

func (c *compiler) read(ofAction bool, index int) value {
	for _, in := range c.inputs {
		if in.ofAction == ofAction && in.index == index {
			return value{in.out, byRow}
		}
	}
	out := new(column)
	c.inputs = append(c.inputs, input{ofAction, index, out})
	return value{out, byRow}
}

func (c *compiler) not(a value) value { return c.emit(equal, a, number(0)) }

func (c *compiler) unary(operator string, a value) value {
	switch operator {
	case "+":
		return a
	case "-":
		return c.emit(subtract, number(0), a)
	}
	return c.not(a)
}

var operators = map[string]operation{"+": add, "-": subtract, "*": multiply, "/": divide, "<": less, "<=": atMost, "==": equal}

func (c *compiler) binary(operator string, a, b value) value {
	switch operator {
	case ">":
		return c.emit(less, b, a)
	case ">=":
		return c.emit(atMost, b, a)
	case "!=":
		return c.not(c.emit(equal, a, b))
	case "and", "&&":
		return c.not(c.emit(add, c.not(a), c.not(b)))
	case "or", "||":
		return c.not(c.emit(multiply, c.not(a), c.not(b)))
	case "^", "**":
		if n := b.column[0]; b.varies == constant && n == math.Trunc(n) && n >= 1 && n <= 64 {
			return c.wholePower(a, int(n))
		}
		return c.emit(power, a, b)
	}
	op, is := operators[operator]
	if !is {
		return c.fail(fmt.Errorf("a cost has no operator %s", operator))
	}
	return c.emit(op, a, b)
}

// wholePower squares and multiplies.
func (c *compiler) wholePower(a value, n int) value {
	if n == 1 {
		return a
	}
	if n%2 == 1 {
		return c.emit(multiply, a, c.wholePower(a, n-1))
	}
	root := c.wholePower(a, n/2)
	return c.emit(multiply, root, root)
}

var functions = map[string]operation{
	"abs": abs, "min": minimum, "max": maximum, "sqrt": sqrt, "exp": exp, "log": log, "sin": sin, "cos": cos, "tanh": tanh,
}

func (c *compiler) call(name string, arguments []ast.Node) value {
	op, is := functions[name]
	switch {
	case !is:
		return c.fail(choice.Unknown("function", name, slices.Sorted(maps.Keys(functions))))
	case op == minimum || op == maximum:
		if len(arguments) < 2 {
			return c.fail(fmt.Errorf("%s takes two or more numbers, not %d", name, len(arguments)))
		}
		result := c.compile(arguments[0])
		for _, argument := range arguments[1:] {
			result = c.emit(op, result, c.compile(argument))
		}
		return result
	case len(arguments) != 1:
		return c.fail(fmt.Errorf("%s takes one number, not %d", name, len(arguments)))
	}
	return c.emit(op, c.compile(arguments[0]))
}
