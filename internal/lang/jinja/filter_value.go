package jinja

import (
	"fmt"
	"math"
	"math/big"

	"github.com/brine-sh/brine/internal/data/value"
)

func addValueFilters(t table) {
	t.passing("default|d(default_value=, boolean=)", func(c *call) any {
		if isUndefined(c.self) || c.flag(1, false) && !c.truth(c.self) {
			return c.arg(0, "")
		}
		return c.self
	})
	t.passing("string()", func(c *call) any { return c.printed().Value() })
	t.passing("attr(name)", func(c *call) any {
		mustExist(c.self)
		name := c.str(c.args[0]).S
		if v, ok := c.ownAttribute(c.self, name); ok {
			return v
		}
		return c.missing(c.self, name)
	})
	t.passing("method_call(f_name, *, **)", func(c *call) any {
		mustExist(c.self)
		if method, ok := c.ownAttribute(c.self, c.textArg(0, "").S); ok {
			return c.call(method, c.rest, c.kwargs)
		}
		return nil
	})
	t.passing("int(default=, base=)", toInteger)
	t.passing("float(default=)", func(c *call) any {
		if f, ok := c.asFloat(); ok {
			return f
		}
		return c.arg(0, 0.0)
	})
	t.deriving("abs()", func(c *call) any {
		if !isNumber(c.self) {
			panic(wrongType(c.self, c.describeSelf(), "a number"))
		}
		if f, ok := c.self.(float64); ok {
			return math.Abs(f)
		}
		return value.Integer(new(big.Int).Abs(bigOf(c.self, "")))
	})
	t.deriving("round(precision=, method=)", roundFilter)
	t.deriving("filesizeformat(binary=)", fileSize)
	t.passing("to_bool()", toBool)
	t.passing("to_num|str_to_num()", func(c *call) any { return toNumber(c.self) })
	t.passing("skip()", func(*call) any { return "" })
}

// digits returns the input if it is text that may spell a number.
func (c *call) digits() (string, bool) {
	mustExist(c.self)
	c.spend(shallowSize(c.self) / stepsBytes)
	if data, ok := c.self.([]byte); ok {
		return string(data), true
	}
	return value.AsString(c.self)
}

func (c *call) asFloat() (float64, bool) {
	if s, ok := c.digits(); ok {
		return parseFloat(s)
	}
	if !isNumber(c.self) {
		return 0, false
	}
	return floatOf(c.self, ""), true
}

func toInteger(c *call) any {
	if s, ok := c.digits(); ok {
		if n, ok := parseInt(s, c.intArg(1, 10)); ok {
			return n
		}
	} else if isNumber(c.self) && !isFloat(c.self) {
		return unary("+", c.self)
	}
	if f, ok := c.asFloat(); ok && !math.IsNaN(f) {
		return truncated(f)
	}
	return c.arg(0, 0)
}

func toNumber(v any) any {
	s, isText := value.AsString(v)
	if !isText {
		if isNumber(v) && !isFloat(v) {
			return unary("+", v)
		}
		return truncated(floatOf(v, "the input of 'to_num'"))
	}
	if n, ok := parseInt(s, 10); ok {
		return n
	}
	if f, ok := parseFloat(s); ok {
		return f
	}
	return v
}

func roundFilter(c *call) any {
	number, digits := floatOf(c.self, c.describeSelf()), c.intArg(0, 0)
	method := c.textArg(1, "common").S
	if method == "common" {
		return round(c.self, digits)
	}
	towards := map[string]func(float64) float64{"ceil": math.Ceil, "floor": math.Floor}[method]
	if towards == nil {
		fail("the method of round() must be common, ceil or floor")
	}
	scale := arithmetic("**", 10, digits)
	return arithmetic("/", truncated(towards(number*floatOf(scale, ""))), scale)
}

func fileSize(c *call) any {
	size, ok := c.asFloat()
	if !ok {
		fail("%s is not a number of bytes", quoted(c.self))
	}
	base, prefixes, suffix := 1000.0, "kMGTPEZY", "B"
	if c.flag(0, false) {
		base, prefixes, suffix = 1024, "KMGTPEZY", "iB"
	}
	if size == 1 {
		return "1 Byte"
	}
	if size < base {
		return fmt.Sprint(truncated(size), " Bytes")
	}
	unit := base * base
	for ; size >= unit && len(prefixes) > 1; unit *= base {
		prefixes = prefixes[1:]
	}
	return fmt.Sprintf("%.1f %c%s", base*size/unit, prefixes[0], suffix)
}

func toBool(c *call) any {
	switch v := c.self.(type) {
	case string, value.Text:
		word := upper(shorten(value.Str(v)))
		// Salt's YAML would have made a sender's "on" true before it came here.
		return word == "YES" || word == "1" || word == "TRUE" || word == "ON" && value.HasMarks(v)
	case bool, int, *big.Int:
		return bigOf(v, "").Sign() > 0
	case *value.List, *value.Dict, *set:
		return value.Truth(v)
	}
	return false
}
