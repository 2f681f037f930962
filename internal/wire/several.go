package wire

import (
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/data/value"
)

// A job of several functions is stored and sent as one call. Its function is their names, each followed by a comma but
// for the last of two or more. Its arguments are a list for each, as SaltArguments gives it. No function's own name
// has a comma.

const keywordsMark = "__kwarg__"

// Call is one function with its arguments.
type Call struct {
	Function string      `json:"fun"`
	Args     *value.List `json:"args,omitempty"`
	Kwargs   *value.Dict `json:"kwargs,omitempty"`
}

// SaltArguments lists the arguments as Salt does: the keywords last, in a mapping that has __kwarg__.
func (c Call) SaltArguments() *value.List {
	list := value.NewList(slices.Clone(listItems(c.Args))...)
	if c.Kwargs.Len() > 0 || len(list.Items) > 0 && isKeywords(list.Items[len(list.Items)-1]) {
		keywords := c.Kwargs.Clone()
		keywords.Set(keywordsMark, true)
		list.Append(keywords)
	}
	return list
}

func isKeywords(argument any) bool {
	mapping, _ := argument.(*value.Dict)
	return mapping.Has(keywordsMark)
}

// Join makes one call of several.
func Join(calls []Call) Call {
	names, joined := make([]string, len(calls), len(calls)+1), Call{Args: value.NewList()}
	for i, call := range calls {
		names[i] = call.Function
		joined.Args.Append(call.SaltArguments())
	}
	if len(names) == 1 {
		names = append(names, "")
	}
	joined.Function = strings.Join(names, ",")
	return joined
}

// Split undoes Join. It returns nil for a call of one function.
func Split(function string, args *value.List) []Call {
	if !strings.Contains(function, ",") {
		return nil
	}
	names := strings.Split(strings.TrimSuffix(function, ","), ",")
	if len(names) != len(listItems(args)) {
		return nil
	}
	calls := make([]Call, len(names))
	for i, name := range names {
		own, keywords := value.Listify(args.Items[i]), value.NewDict()
		if last := len(own) - 1; last >= 0 && isKeywords(own[last]) {
			own, keywords = own[:last], own[last].(*value.Dict).Clone()
			keywords.Delete(keywordsMark)
		}
		calls[i] = Call{Function: name, Args: value.NewList(slices.Clone(own)...), Kwargs: keywords}
	}
	return calls
}

// SaltFunction is a job's fun as Salt shows it: a name, or a list of names.
func SaltFunction(function string, args *value.List) any {
	calls := Split(function, args)
	if calls == nil {
		return function
	}
	names := value.NewList()
	for _, call := range calls {
		names.Append(call.Function)
	}
	return names
}

// ForEachFunction shows each retcode of a job of several functions, in the shape of its return. For a job of one it
// returns whole.
func ForEachFunction(returned any, retcodes []int, whole any, show func(retcode int) any) any {
	if len(retcodes) == 0 {
		return whole
	}
	each := value.NewList()
	for _, retcode := range retcodes {
		each.Append(show(retcode))
	}
	returns, byName := returned.(*value.Dict)
	if !byName || returns.Len() != each.Len() {
		return each
	}
	named := value.NewDict()
	for i, name := range returns.Keys() {
		named.Set(name, each.Items[i])
	}
	return named
}
