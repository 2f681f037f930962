package schema_test

import (
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/brine-sh/brine/internal/data/schema"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/data/yaml"
)

func load(t *testing.T, text string) any {
	loaded, err := yaml.Load("test", value.Text{S: text})
	require.NoError(t, err)
	return loaded
}

const restart = `
required: [service]
additionalProperties: false
$defs:
  service: {enum: [api, worker], description: What to restart}
properties:
  service: {$ref: '#/$defs/service', title: Service}
  count: {type: integer, minimum: 1, default: 2}
  a/b: {type: string, pattern: '^x+$'}
  zones: {type: array, items: {enum: [a, b]}, uniqueItems: true}
  hosts: {type: array, items: {required: [port], properties: {port: {allOf: [{maximum: 9}]}}}}
`

func TestAMisfitNamesItsFieldAndNotItsValue(t *testing.T) {
	compiled, err := schema.Compile(load(t, restart).(*value.Dict))
	require.NoError(t, err)
	for body, want := range map[string]string{
		`{}`:                                  "'service' is required",
		`text`:                                "the body does not fit the schema's 'type'",
		`{service: "db: validating /x"}`:      "'service' must be one of api, worker",
		`{service: api, count: 0}`:            "'count' must be at least 1",
		`{service: api, count: "2"}`:          "'count' must be of the type integer",
		`{service: api, count: .nan}`:         "the body holds a value that JSON does not have",
		`{service: api, a/b: "x\n"}`:          "'a/b' must match ^x+$",
		`{service: api, 'o"dd': 1}`:           `'o"dd' is not a field that the schema allows`,
		`{service: api, zones: [a, a]}`:       "'zones' does not fit the schema's 'uniqueItems'",
		`{service: api, hosts: [{}]}`:         "'hosts[].port' is required",
		`{service: api, hosts: [{port: 10}]}`: "'hosts[].port' must be at most 9",
	} {
		assert.EqualError(t, compiled.Apply(load(t, body)), want, body)
	}

	body := load(t, `{service: api}`)
	assert.Nil(t, compiled.Apply(body))
	assert.Equal(t, "{'service': 'api', 'count': 2}", value.Repr(body))
	assert.Equal(t, []schema.Field{
		{Name: "service", Title: "Service", Description: "What to restart", Required: true, Choices: []any{"api", "worker"}},
		{Name: "count", Type: "integer", Default: 2},
		{Name: "a/b", Type: "string"},
		{Name: "zones", Type: "array", Choices: []any{"a", "b"}},
		{Name: "hosts", Type: "array"},
	}, compiled.Fields())
}

func TestASchemaThatWouldCheckLessThanItSaysIsRefused(t *testing.T) {
	for written, want := range map[string]string{
		`{requierd: [a]}`: "'requierd' is not a keyword",
		`{properties: {a: {items: {type: strng}}}}`:            "not 'strng'",
		`{anyOf: [{format: email}]}`:                           "use 'pattern'",
		`{properties: {a: {required: true}}}`:                  "required",
		`{properties: {a: {pattern: '('}}}`:                    "missing closing )",
		`{properties: {a: {enum: [x], default: y}}}`:           "does not equal",
		`{$ref: 'https://schemas.invalid/a.json'}`:             "cannot resolve remote schemas",
		`{$ref: '#/$defs/missing'}`:                            "missing",
		`{$schema: 'http://json-schema.org/draft-04/schema#'}`: "supported versions",
	} {
		_, err := schema.Compile(load(t, written).(*value.Dict))
		assert.ErrorContains(t, err, want, written)
	}
}
