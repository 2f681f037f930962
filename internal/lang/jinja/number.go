package jinja

import (
	"math"
	"math/big"
	"strconv"
	"strings"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/lang/jinja/syntax"
)

// maxIntegerBits is a little more than Python will print. It keeps each operation on integers quick.
const maxIntegerBits = 1 << 14

func isNumber(v any) bool {
	switch v.(type) {
	case int, float64, bool, *big.Int:
		return true
	}
	return false
}

func isFloat(v any) bool {
	_, is := v.(float64)
	return is
}

func bigOf(v any, what string) *big.Int {
	if n, ok := v.(*big.Int); ok {
		return n
	}
	return big.NewInt(int64(intOf(v, what)))
}

func floatOf(v any, what string) float64 {
	switch v := v.(type) {
	case float64:
		return v
	case int, bool:
		return float64(intOf(v, what))
	case *big.Int:
		f, _ := v.Float64()
		if math.IsInf(f, 0) {
			fail("the integer is too large to convert to a float")
		}
		return f
	}
	panic(wrongType(v, what, "a number"))
}

// truncated is Python's int(f).
func truncated(f float64) any {
	if math.IsNaN(f) || math.IsInf(f, 0) {
		fail("cannot convert %s to an integer", value.FormatFloat(f))
	}
	n, _ := big.NewFloat(f).Int(nil)
	return value.Integer(n)
}

func arithmetic(op string, a, b any) any {
	if (op == "/" || op == "//" || op == "%") && !value.Truth(b) {
		fail("division by zero")
	}
	if isFloat(a) || isFloat(b) || op == "**" && floatOf(b, "") < 0 {
		return floatArithmetic(op, floatOf(a, ""), floatOf(b, ""))
	}
	x, xIsInt := a.(int)
	y, yIsInt := b.(int)
	if xIsInt && yIsInt && x == int(int32(x)) && y == int(int32(y)) && op != "**" {
		return smallArithmetic(op, x, y)
	}
	return bigArithmetic(op, bigOf(a, ""), bigOf(b, ""))
}

// smallArithmetic takes operands that cannot overflow.
func smallArithmetic(op string, x, y int) any {
	switch op {
	case "+":
		return x + y
	case "-":
		return x - y
	case "*":
		return x * y
	case "/":
		return float64(x) / float64(y)
	}
	remainder := (x%y + y) % y
	if op == "%" {
		return remainder
	}
	return (x - remainder) / y
}

func bigArithmetic(op string, x, y *big.Int) any {
	result := new(big.Int)
	switch op {
	case "+":
		result.Add(x, y)
	case "-":
		result.Sub(x, y)
	case "*":
		result.Mul(x, y)
	case "/":
		quotient, _ := new(big.Rat).SetFrac(x, y).Float64()
		return quotient
	case "**":
		if x.BitLen() > 1 && (y.BitLen() > 20 || (x.BitLen()-1)*int(y.Int64()) > maxIntegerBits) {
			panic(integerTooLarge())
		}
		result.Exp(x, y, nil)
	default:
		_, remainder := result.QuoRem(x, y, new(big.Int))
		if remainder.Sign()*y.Sign() < 0 {
			result.Sub(result, big.NewInt(1))
			remainder.Add(remainder, y)
		}
		if op == "%" {
			result = remainder
		}
	}
	if result.BitLen() > maxIntegerBits {
		panic(integerTooLarge())
	}
	return value.Integer(result)
}

func integerTooLarge() failure {
	return problem("an integer is larger than the limit of %d bits", maxIntegerBits)
}

func floatArithmetic(op string, x, y float64) float64 {
	switch op {
	case "+":
		return x + y
	case "-":
		return x - y
	case "*":
		return x * y
	case "/":
		return x / y
	case "**":
		return floatPower(x, y)
	}
	remainder := math.Mod(x, y)
	if remainder != 0 && remainder < 0 != (y < 0) {
		remainder += y
	}
	if op == "%" {
		return math.Copysign(remainder, y)
	}
	return math.Copysign(math.Round((x-remainder)/y), x/y)
}

func floatPower(x, y float64) float64 {
	power := math.Pow(x, y)
	if finite := !math.IsNaN(x+y) && !math.IsInf(x+y, 0); finite && (math.IsNaN(power) || math.IsInf(power, 0)) {
		fail("%s ** %s is out of range", value.FormatFloat(x), value.FormatFloat(y))
	}
	// Go multiplies repeatedly, and its rounding errors add up: 10 ** -5 must be 1e-05.
	if y == math.Trunc(y) && math.Abs(y) <= 400 && power != 0 && !math.IsInf(power, 0) && !math.IsNaN(power) {
		exact := new(big.Float).SetPrec(256).SetInt64(1)
		for range int(math.Abs(y)) {
			exact.Mul(exact, big.NewFloat(x))
		}
		if y < 0 {
			exact.Quo(big.NewFloat(1), exact)
		}
		power, _ = exact.Float64()
	}
	return power
}

// withoutUnderscores drops the underscores that Python allows between digits, and reports any others.
func withoutUnderscores(s string) (string, bool) {
	parts := strings.Split(s, "_")
	for i, part := range parts[1:] {
		if part == "" || parts[i] == "" || strings.ContainsAny(part[:1]+parts[i][len(parts[i])-1:], "+-.") {
			return "", false
		}
	}
	return strings.Join(parts, ""), true
}

// parseInt is Python's int(s, base).
func parseInt(s string, base int) (any, bool) {
	s = strings.ToLower(strings.TrimFunc(s, syntax.IsSpace))
	digits := strings.TrimLeft(s, "+-")
	sign := s[:len(s)-len(digits)]
	if len(digits) > 2 && digits[0] == '0' {
		if named := map[byte]int{'b': 2, 'o': 8, 'x': 16}[digits[1]]; named != 0 && (base == 0 || base == named) {
			base, digits = named, strings.TrimPrefix(digits[2:], "_")
		}
	}
	if base == 0 {
		base = 10
	}
	digits, ok := withoutUnderscores(digits)
	if !ok || base < 2 || base > 36 || len(digits) > syntax.MaxDigits || strings.ContainsAny(digits, "+-") {
		return nil, false
	}
	n, ok := new(big.Int).SetString(sign+digits, base)
	if !ok {
		return nil, false
	}
	return value.Integer(n), true
}

// parseFloat is Python's float(s).
func parseFloat(s string) (float64, bool) {
	s, ok := withoutUnderscores(strings.TrimFunc(s, syntax.IsSpace))
	if !ok || strings.ContainsAny(s, "xX") {
		return 0, false
	}
	f, err := strconv.ParseFloat(s, 64)
	return f, err == nil || math.IsInf(f, 0)
}

// round is Python's round(v, digits): exact, and to the even neighbour on a tie.
func round(v any, digits int) any {
	const beyondAnyFloat = 400
	f, isFloat := v.(float64)
	exact := new(big.Rat)
	if !isFloat {
		exact.SetInt(bigOf(v, "what is rounded"))
	} else if exact.SetFloat64(f) == nil {
		return f
	}
	digits = min(max(digits, -beyondAnyFloat), beyondAnyFloat)
	scale, _ := new(big.Rat).SetString("1e" + strconv.Itoa(digits))
	exact.Mul(exact, scale)
	whole, remainder := new(big.Int).DivMod(exact.Num(), exact.Denom(), new(big.Int))
	if side := remainder.Lsh(remainder, 1).Cmp(exact.Denom()); side > 0 || side == 0 && whole.Bit(0) == 1 {
		whole.Add(whole, big.NewInt(1))
	}
	exact.Quo(exact.SetInt(whole), scale)
	if !isFloat {
		return value.Integer(exact.Num())
	}
	rounded, _ := exact.Float64()
	return math.Copysign(rounded, f)
}

func addNumberMethods(t table) {
	t.deriving("bit_length()", func(c *call) any { return bigOf(c.self, "the value").BitLen() })
	t.deriving("is_integer()", func(c *call) any {
		return !isFloat(c.self) || math.Mod(c.self.(float64), 1) == 0
	})
}
