package states

import (
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"

	"github.com/brine-sh/brine/internal/data/secret"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/lang/module"
	"github.com/brine-sh/brine/internal/sys/atomicfile"
)

// requestFunctions keep a state run on the host, for someone there to look at and then start.
func requestFunctions() []*module.Function {
	const named = "{name: default}"
	return []*module.Function{
		applying("state.request", "Try a state run dry, and keep it for state.run_request.", "{mods: nginx}", request).
			Order("mods"),
		declare("state.check_request", "Return the requests that wait, with their dry runs.", named, checkRequest),
		declare("state.clear_request", "Drop a request, or all of them.", named, clearRequest),
		applying("state.run_request", "Apply a request, and drop it. It uses today's tree and pillar. Unlike Salt's, "+
			"it honours test=True, and leaves the other requests alone.", named, runRequest),
	}
}

type requestArgs struct {
	Name     string      `arg:"name" default:"default" help:"The request's name."`
	Keywords *value.Dict `arg:"kwargs,extra" help:"Arguments for state.apply."`
}

type requestChoice struct {
	Name string `arg:"name" help:"One request's name. The default is all of them."`
}

func request(call *module.Call, args struct {
	Mods any `arg:"mods" help:"The SLS files. The default is the highstate."`
	requestArgs
}) (any, error) {
	args.Keywords.Delete("test")
	tried, err := call.Invoke("state.test", []any{args.Mods}, args.Keywords.DeepCopy())
	if err != nil {
		return nil, err
	}
	kept := value.DictOf("test_run", call.Host.Secrets.Value(tried), "mods", args.Mods, "kwargs", args.Keywords)
	return tried, editRequests(call, func(requests *value.Dict) { requests.Set(args.Name, kept) })
}

func checkRequest(call *module.Call, args requestChoice) (any, error) {
	requests, err := loadRequests(call)
	if err != nil || args.Name == "" {
		return requests, err
	}
	if !requests.Has(args.Name) {
		return nil, fmt.Errorf("there is no request named '%s'", args.Name)
	}
	return requests.Get(args.Name), nil
}

func clearRequest(call *module.Call, args requestChoice) (any, error) {
	found := true
	err := editRequests(call, func(requests *value.Dict) {
		if args.Name == "" {
			requests.Clear()
		} else {
			_, found = requests.Delete(args.Name)
		}
	})
	return found, err
}

func runRequest(call *module.Call, args requestArgs) (any, error) {
	requests, err := loadRequests(call)
	if err != nil || !requests.Has(args.Name) {
		return value.NewDict(), err
	}
	asked := requests.GetDict(args.Name)
	keywords := asked.GetDict("kwargs").DeepCopy()
	keywords.Update(args.Keywords)
	result, err := call.Invoke("state.apply", []any{asked.Get("mods")}, keywords)
	isDry := value.Truth(keywords.Get("test")) || value.Truth(call.Opts().Get("test"))
	if _, ran := result.(*value.Dict); err != nil || !ran || isDry {
		return result, err
	}
	return result, editRequests(call, func(requests *value.Dict) {
		// One that has taken its name meanwhile has not run.
		if value.Equal(requests.Get(args.Name), asked) {
			requests.Delete(args.Name)
		}
	})
}

func requestsPath(call *module.Call) string { return filepath.Join(call.Host.DataDir, "requests.json") }

// loadRequests also notes the secrets in their arguments, which another process may have been given.
func loadRequests(call *module.Call) (*value.Dict, error) {
	requests := value.NewDict()
	data, err := os.ReadFile(requestsPath(call))
	if err == nil {
		err = requests.UnmarshalJSON(data)
	}
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("%s cannot be read: %w", requestsPath(call), err)
	}
	for name := range requests.All() {
		call.Host.Secrets.Add(secret.InArguments(nil, requests.GetDict(name).GetDict("kwargs"), call.Host.Opts)...)
	}
	return requests, nil
}

func editRequests(call *module.Call, edit func(requests *value.Dict)) error {
	unlock, err := atomicfile.Lock(requestsPath(call) + ".lock")
	if err != nil {
		return err
	}
	defer unlock()
	requests, err := loadRequests(call)
	if err != nil {
		return err
	}
	edit(requests)
	data, err := value.Encode(requests)
	if err != nil {
		return err
	}
	return atomicfile.Write(requestsPath(call), data, 0o600)
}
