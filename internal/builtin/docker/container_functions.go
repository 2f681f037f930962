package docker

import (
	"cmp"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	"github.com/brine-sh/brine/internal/data/glob"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/lang/module"
)

func containerFunctions() []*module.Function {
	return []*module.Function{
		declare("exists", "Tell whether a container exists.", byName, func(e engine, args nameArg) (any, error) {
			found, err := e.container(args.Name)
			return found != nil, err
		}),
		about("inspect_container", "Describe a container.", engine.container, whole),
		about("state", "Say whether a container is running, paused, restarting or stopped.", engine.container,
			func(_ engine, found *value.Dict) (any, error) { return runState(found), nil }),
		about("pid", "Return the id of a container's first process.", engine.container,
			func(_ engine, found *value.Dict) (any, error) { return found.GetDict("State").Get("Pid"), nil }),
		about("top", "List a container's processes.", engine.container, top),
		about("diff", "List the paths that a container has changed, added and deleted.", engine.container, diff),
		declare("ps", "Describe containers, by their ids.", "{all: true}", ps),
		declare("list_containers", "List containers' names.", "{all: true}", func(e engine, args allArg) (any, error) {
			return e.containerNames(args.All)
		}),
		declare("port", "Return where a container's ports are published. Its name may be a glob.", byName, port),
		declare("logs", "Return a container's output.", "{name: web, tail: 20}", func(e engine, args struct {
			nameArg
			logArgs
		}) (any, error) {
			return e.logs(args.Name, args.logArgs)
		}),
		declare("create", "Create a container.", "{image: 'nginx:1.27', name: web}", create).
			Order("image,name,start,skip_translate,ignore_collisions,validate_ip_addrs,client_timeout"),
		declare("run_container", "Run a container once, and return its output and exit code.",
			"{image: 'app:2', command: migrate}", func(e engine, args runArgs) (any, error) { return args.run(e.call) }).
			Order("image,name,skip_translate,ignore_collisions,validate_ip_addrs,client_timeout,bg,replace,force",
				"networks"),
		declare("rm", "Remove a container, and return its id in a list.", byName, remove),
		declare("rename", "Rename a container.", "{name: web, new_name: old-web}", func(e engine, args struct {
			nameArg
			New string `arg:"new_name,required" help:"Its new name."`
		}) (any, error) {
			found, err := existing(e.container, args.Name)
			if err != nil {
				return nil, err
			}
			return true, e.post(withQuery(containerPath(found.GetString("Id"))+"/rename", "name", args.New), nil)
		}),
	}
}

type allArg struct {
	All bool `arg:"all,keyword" help:"Include stopped containers, or untagged images."`
}

// byID is Salt's form for a listing. With inspect, each entry gains Info.
func byID(listed []*value.Dict, inspect func(string) (*value.Dict, error)) (*value.Dict, error) {
	found := value.NewDict()
	for _, entry := range listed {
		id, _ := entry.Delete("Id")
		dated(entry)
		found.Set(id, entry)
		if inspect != nil {
			info, err := inspect(value.Str(id))
			if err != nil {
				return nil, err
			}
			entry.Set("Info", info)
		}
	}
	return found, nil
}

func dated(entry *value.Dict) {
	created, _ := entry.Delete("Created")
	seconds, _ := created.(int)
	entry.Update(value.DictOf("Time_Created_Epoch", created,
		"Time_Created_Local", time.Unix(int64(seconds), 0).Format("2006-01-02 15:04:05 MST")))
}

type verboseArg struct {
	Verbose bool `arg:"verbose" help:"Add each one's whole description."`
}

func (a verboseArg) using(inspect func(string) (*value.Dict, error)) func(string) (*value.Dict, error) {
	if a.Verbose {
		return inspect
	}
	return nil
}

func ps(e engine, args struct {
	Filters *value.Dict `arg:"filters" help:"Docker's filters, such as label."`
	allArg
	verboseArg
	Host bool `arg:"host,keyword" help:"Add this host's network interfaces."`
}) (any, error) {
	listed, err := e.list(withQuery("/containers/json", "all", args.All, "filters", filtersOf(args.Filters)))
	if err != nil {
		return nil, err
	}
	found, err := byID(listed, args.using(e.container))
	if err != nil || !args.Host {
		return found, err
	}
	interfaces, err := e.call.Invoke("network.interfaces", nil, nil)
	found.Set("host", value.DictOf("interfaces", interfaces))
	return found, err
}

func (e engine) containerNames(all bool) (names []string, err error) {
	listed, err := e.list(withQuery("/containers/json", "all", all))
	for _, container := range listed {
		for _, name := range value.Strings(container.Get("Names")) {
			names = append(names, strings.TrimPrefix(name, "/"))
		}
	}
	slices.Sort(names)
	return names, err
}

func top(e engine, container *value.Dict) (any, error) {
	table, err := e.object(http.MethodGet, containerPath(container.GetString("Id"))+"/top", nil)
	titles, processes := value.Listify(table.Get("Titles")), value.NewList()
	for _, row := range value.Listify(table.Get("Processes")) {
		process, cells := value.NewDict(), value.Listify(row)
		for i := range min(len(titles), len(cells)) {
			process.Set(titles[i], cells[i])
		}
		processes.Append(process)
	}
	return processes, err
}

func diff(e engine, container *value.Dict) (any, error) {
	changes, err := e.list(containerPath(container.GetString("Id")) + "/changes")
	kinds, paths := map[any]string{0: "Changed", 1: "Added", 2: "Deleted"}, value.NewDict()
	for _, change := range changes {
		note(paths, cmp.Or(kinds[change.Get("Kind")], "Unknown"), change.Get("Path"))
	}
	return paths, err
}

func port(e engine, args struct {
	nameArg
	Port string `arg:"private_port" help:"Only this port of the container, such as 80 or 53/udp."`
}) (_ any, err error) {
	names, found := []string{args.Name}, value.NewDict()
	if glob.IsPattern(args.Name) {
		names, err = e.containerNames(true)
		names = slices.DeleteFunc(names, func(name string) bool { return !glob.Match(args.Name, name) })
	}
	for _, name := range names {
		container, err := existing(e.container, name)
		if err != nil {
			return nil, err
		}
		published := container.GetDict("NetworkSettings").GetDict("Ports").Clone()
		for _, key := range keysOf(published) {
			if args.Port != "" && key != args.Port && !strings.HasPrefix(key, args.Port+"/") {
				published.Delete(key)
			}
		}
		found.Set(name, published)
	}
	if glob.IsPattern(args.Name) {
		return found, err
	}
	return found.Get(args.Name), nil
}

func create(e engine, args struct {
	Image string `arg:"image,required" help:"Its image, which is pulled if it is missing."`
	Name  string `arg:"name" help:"The container's name."`
	Start bool   `arg:"start" help:"Start it too."`
	settings
}) (any, error) {
	began := time.Now()
	wanted, err := args.spec(e.call)
	if err == nil {
		_, err = args.engine(e.call).obtain(args.Image)
	}
	if err != nil {
		return nil, err
	}
	created, err := e.create(args.Name, args.Image, wanted)
	if err != nil {
		return nil, err
	}
	for _, warning := range args.idle() {
		note(created, "Warnings", warning)
	}
	if args.Start {
		err = e.post(containerPath(created.GetString("Id"))+"/start", nil)
		created.Set("Started", true)
	}
	return timed(created, began), err
}

func remove(e engine, args struct {
	nameArg
	Force   bool `arg:"force" help:"Kill it if it is running."`
	Volumes bool `arg:"volumes" help:"Remove its unnamed volumes too."`
	Stop    bool `arg:"stop,keyword" help:"Stop it first."`
	timeoutSeconds
}) (any, error) {
	container, err := existing(e.container, args.Name)
	if err != nil {
		return nil, err
	}
	stops := runState(container) != stopped && !args.Force
	if stops && !args.Stop {
		return nil, fmt.Errorf("container '%s' is running; set 'force' or 'stop' to True to remove it", args.Name)
	}
	removed := value.NewList(container.Get("Id"))
	if stops && container.GetDict("HostConfig").Get("AutoRemove") == true {
		return removed, e.retire(container, args.Timeout)
	} else if stops {
		if err := e.stop(container, args.Timeout); err != nil {
			return nil, err
		}
	}
	return removed, e.delete(withQuery(containerPath(container.GetString("Id")), "v", args.Volumes, "force", args.Force))
}

type timeoutSeconds struct {
	Timeout *int `arg:"timeout" help:"Seconds to wait for it to stop, before it is killed."`
}

func stateChangeFunctions() []*module.Function {
	plain := func(action, goal, summary string) *module.Function {
		return declare(action, summary, byName, func(e engine, args nameArg) (any, error) {
			return e.transition(args.Name, goal, func(before *value.Dict) error {
				if runState(before) == goal {
					return nil
				}
				return e.post(containerPath(before.GetString("Id"))+"/"+action, nil)
			})
		})
	}
	return []*module.Function{
		plain("start", running, "Start a container."),
		plain("kill", stopped, "Kill a container."),
		plain("pause", paused, "Freeze a container's processes.").Alias("docker.freeze"),
		plain("unpause", running, "Let a paused container go on.").Alias("docker.unfreeze"),
		declare("stop", "Stop a container.", byName, func(e engine, args struct {
			nameArg
			timeoutSeconds
			_ struct{} `ignored:"unpause"`
		}) (any, error) {
			return e.transition(args.Name, stopped, func(before *value.Dict) error { return e.stop(before, args.Timeout) })
		}),
		declare("restart", "Restart a container.", byName, restart),
		declare("signal", "Send a signal to a container.", "{name: web, signal: SIGHUP}", func(e engine, args struct {
			nameArg
			Signal string `arg:"signal,required" help:"The signal's name or number."`
		}) (any, error) {
			found, err := existing(e.container, args.Name)
			if err != nil {
				return nil, err
			}
			return true, e.signal(found.GetString("Id"), args.Signal)
		}),
		declare("wait", "Wait for a container to stop.", byName, wait),
	}
}

// transition reports whether an action brought a container to a state. One that removed itself has stopped.
func (e engine) transition(name, goal string, act func(before *value.Dict) error) (*value.Dict, error) {
	before, err := existing(e.container, name)
	if err == nil {
		err = act(before)
	}
	if err != nil {
		return nil, err
	}
	after, err := e.container(before.GetString("Id"))
	return value.DictOf("result", runState(after) == goal || after == nil && goal == stopped,
		"state", oldAndNew(runState(before), runState(after))), err
}

func restart(e engine, args struct {
	nameArg
	timeoutSeconds
}) (any, error) {
	report, err := e.transition(args.Name, running, func(before *value.Dict) error {
		return e.post(containerPath(before.GetString("Id"))+"/restart"+graceQuery(args.Timeout), nil)
	})
	if report.Get("result") == true {
		report.Set("restarted", true)
	}
	return report, err
}

func wait(e engine, args struct {
	nameArg
	AllowStopped bool `arg:"ignore_already_stopped" help:"Succeed if it has already stopped or gone."`
	CheckStatus  bool `arg:"fail_on_exit_status" help:"Fail unless its exit code is 0."`
}) (any, error) {
	if found, err := e.container(args.Name); found == nil {
		return value.DictOf("result", args.AllowStopped, "comment", "Container '"+args.Name+"' absent"), err
	}
	var code any
	report, err := e.transition(args.Name, stopped, func(before *value.Dict) (err error) {
		code, err = e.wait(before.GetString("Id"))
		return err
	})
	if err != nil {
		return nil, err
	}
	if report.GetDict("state").Get("old") == stopped {
		report.Update(value.DictOf("result", args.AllowStopped, "comment", "Container '"+args.Name+"' already stopped"))
	}
	report.Update(value.DictOf("exit_status", code,
		"result", report.Get("result") == true && (code == 0 || !args.CheckStatus)))
	return report, nil
}
