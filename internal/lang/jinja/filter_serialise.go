package jinja

import (
	"fmt"
	"math"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/data/yaml"
)

func addSerialisers(t table) {
	t.tracing("json(sort_keys=, indent=)", func(c *call) any {
		options := c.jsonOptions(1, c.flag(0, true))
		return c.asJSON(options, func(text string) string { return text })
	})
	t.tracing("tojson(indent=, sort_keys=, ensure_ascii=, separators=)", toJSON)
	t.tracing("yaml(flow_style=)", func(c *call) any { return c.toYAML(c.self, c.arg(0, true)) })
	t.tracing("dict_to_sls_yaml_params(flow_style=)", func(c *call) any {
		params := value.NewList()
		for key, item := range c.dict().All() {
			params.Append(value.DictOf(key, item))
		}
		return c.toYAML(params, c.arg(0, false))
	})
	t.tracing("yaml_dquote()", func(c *call) any { return c.quotedScalar(doubleQuoted) })
	t.tracing("yaml_squote()", func(c *call) any { return c.quotedScalar(singleQuoted) })
	t.tracing("yaml_encode()", func(c *call) any { return c.serialised(c.self, yamlScalar) })
	t.tracing("python|pprint()", func(c *call) any { return c.encoded(c.self, c.prettyPrint).Value() })
	t.deriving("xml()", toXML)
	t.tracing("load_yaml()", loadYAML)
	t.tracing("load_json()", loadJSON)
	t.passing("load_text()", func(c *call) any {
		if _, isModule := c.self.(*module); isModule {
			return c.printed().Value()
		}
		return c.self
	})
}

// serialised is encoded for the formats that cannot hold an undefined value.
func (r *renderer) serialised(v any, serialise func(plain any) string) any {
	for _, u := range r.survey(v).undefined {
		mustExist(u)
	}
	return r.encoded(v, serialise).Value()
}

func (c *call) jsonOptions(indentAt int, sortKeys bool) value.JSONOptions {
	options := value.JSONOptions{SortKeys: sortKeys, AllowNaN: true, Multiline: c.given(indentAt)}
	if options.Multiline {
		prefix, isText := value.AsText(c.args[indentAt])
		if !isText {
			prefix = c.pad(prefix, c.intArg(indentAt, 0), plain(" "), '<')
		}
		options.Indent = c.layout(prefix)
	}
	return options
}

// layout returns text that goes between a serialised value's parts, where no mark could follow it.
func (c *call) layout(t value.Text) string {
	const longest = 64
	if t.IsMarked() || len(t.S) > longest {
		fail("the indent and separators of %s() must be the template's own text, of at most %d characters",
			c.native.name, longest)
	}
	return t.S
}

func toJSON(c *call) any {
	options := c.jsonOptions(0, c.flag(1, false))
	options.ASCII = c.flag(2, true)
	if c.given(3) {
		pair := c.unpack(c.args[3], 2)
		options.ItemSeparator, options.KeySeparator = c.layout(c.str(pair[0])), c.layout(c.str(pair[1]))
	}
	return c.asJSON(options, func(text string) string {
		for _, unsafe := range "<>&'" {
			text = strings.ReplaceAll(text, string(unsafe), fmt.Sprintf(`\u%04x`, unsafe))
		}
		return text
	})
}

func (c *call) asJSON(options value.JSONOptions, escape func(string) string) any {
	v := c.self
	if options.SortKeys {
		v = c.inPrintedOrder(v, false)
	}
	return c.serialised(v, func(v any) string { return escape(string(must(value.ToJSON(v, options)))) })
}

// inPrintedOrder sorts the keys of a value with marks, which YAML gets in place of its printed form.
func (r *renderer) inPrintedOrder(v any, spareOrdered bool) any {
	if !r.survey(v).marked {
		return v
	}
	var sortKeys func(v any)
	sortKeys = func(v any) {
		items, _ := value.AsSlice(v)
		if dict, ok := v.(*value.Dict); ok {
			items = dict.Values()
			if !dict.Ordered || !spareOrdered {
				unsorted := dict.Clone()
				dict.Clear()
				for _, key := range slices.SortedStableFunc(slices.Values(unsorted.Keys()), value.CompareKeys) {
					dict.Set(key, unsorted.Get(key))
				}
			}
		}
		for _, item := range items {
			sortKeys(item)
		}
	}
	v = exported(v)
	sortKeys(v)
	return v
}

func (r *renderer) toYAML(v, flowStyle any) any {
	style := yaml.Block
	if flowStyle == nil {
		style = yaml.Auto
	} else if r.truth(flowStyle) {
		style = yaml.Flow
	}
	// Salt writes an undefined value as null, and trees rely on it for optional keys.
	if r.survey(v).undefined != nil {
		v = mapLeaves(exported(v), func(leaf any) any {
			if isUndefined(leaf) {
				return nil
			}
			return leaf
		})
	}
	return r.serialised(r.inPrintedOrder(v, true), func(v any) string {
		return strings.TrimSuffix(
			strings.TrimSpace(must(yaml.Dump(v, yaml.DumpOptions{Style: style, SpareOrdered: true}))), "\n...")
	})
}

func (c *call) quotedScalar(quote func(string) string) any {
	return c.encoded(c.printed().Value(), func(v any) string { return quote(value.Str(v)) }).Value()
}

// doubleQuoted writes one line of ASCII, as PyYAML does.
func doubleQuoted(s string) string {
	named := []rune("\x00\a\b\t\n\v\f\r\x1b\"\\\u0085\u00a0\u2028\u2029")
	const letters = `0abtnvfre"\N_LP`
	out := []byte{'"'}
characters:
	for _, r := range s {
		if r >= ' ' && r < 0x7f && r != '"' && r != '\\' {
			out = append(out, byte(r))
			continue
		}
		for i, special := range named {
			if r == special {
				out = append(out, '\\', letters[i])
				continue characters
			}
		}
		switch {
		case r <= 0xff:
			out = fmt.Appendf(out, `\x%02X`, r)
		case r <= 0xffff:
			out = fmt.Appendf(out, `\u%04X`, r)
		default:
			out = fmt.Appendf(out, `\U%08X`, r)
		}
	}
	return string(append(out, '"'))
}

// singleQuoted adds a line to each run of line breaks, since YAML folds the first one away.
func singleQuoted(s string) string {
	out, previous := []byte{'\''}, rune(0)
	for _, r := range s {
		if r == '\'' || r == '\n' && previous != '\n' {
			out = append(out, byte(r))
		}
		out, previous = utf8.AppendRune(out, r), r
	}
	return string(append(out, '\''))
}

func yamlScalar(v any) string {
	switch v := v.(type) {
	case string, value.Text:
		return doubleQuoted(value.Str(v))
	case nil:
		return "null"
	case float64:
		if math.IsInf(v, 0) || math.IsNaN(v) || math.Abs(v) < 1e-4 || math.Abs(v) >= 1e16 {
			return strings.Fields(must(yaml.Dump(v, yaml.DumpOptions{})))[0]
		}
	}
	if !isNumber(v) {
		fail("yaml_encode() works only with scalars, not with a %s", value.TypeName(v))
	}
	return strings.ToLower(value.Str(v))
}
