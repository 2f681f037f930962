package check

import (
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/cli/check/sketch"
	"github.com/brine-sh/brine/internal/data/glob"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/shell"
	"github.com/brine-sh/brine/internal/wire"
)

func checkEventText(s *Subject, report reporter) {
	for _, file := range s.Files {
		for _, d := range file.Declarations {
			if !d.isReaction(file) {
				for _, command := range commandsOf(d) {
					checkCommand(command, d.Holding, report)
				}
			}
		}
		for _, call := range file.Calls {
			checkCommand(call.command(), call.Holding, report)
			checkTarget(call, report)
		}
	}
}

func commandsOf(d *Declaration) []any {
	commands := slices.Concat(value.Listify(d.Args.Get("onlyif")), value.Listify(d.Args.Get("unless")),
		value.Listify(d.Args.Get("check_cmd")))
	switch {
	case d.Module != "cmd":
	case d.Args.Has("names"):
		commands = append(commands, value.Listify(d.Args.Get("names"))...)
	case strings.HasSuffix(d.Function, "script"):
		commands = append(commands, d.Args.Get("name"), scriptLine(d.Args.Get("args")))
	default:
		commands = append(commands, d.Name())
	}
	return commands
}

// scriptLine puts a script's arguments where they will stand, after a command word.
func scriptLine(args any) any {
	text, _ := value.AsText(args)
	var line value.Builder
	line.Add("script ")
	line.AddText(text)
	return line.Text().Value()
}

// command returns the line that a call gives to a shell, if any.
func (c *Call) command() any {
	switch {
	case c.Kind == wire.KindRunner && c.Function == "salt.cmd" && len(c.Args) > 0:
		return (&Call{Kind: wire.KindModule, Function: value.Str(c.Args[0]), Args: c.Args[1:], Kwargs: c.Kwargs}).command()
	case c.Kind != wire.KindModule:
	case strings.HasPrefix(c.Function, "cmd.script"):
		return scriptLine(c.Arg(1, "args"))
	case strings.HasPrefix(c.Function, "cmd.run"), strings.HasPrefix(c.Function, "cmd.shell"), c.Function == "cmd.retcode":
		return c.Arg(0, "cmd")
	}
	return nil
}

func checkCommand(command any, holding func(string) Place, report reporter) {
	line, _ := value.AsText(command)
	if !line.IsMarked() || shell.CheckLine(line) == nil {
		return
	}
	advice, blamed := "is quoted where that has no effect: `| quote` counts only outside your own quotes, "+
		"and not for the command's name", line.Spans[0]
	if at := slices.IndexFunc(line.Spans, func(span value.Span) bool { return span.Mark == value.Raw }); at >= 0 {
		advice, blamed = "reaches a shell unquoted, so brine refuses the command unless that text is a plain word; "+
			"pass it through `| quote`", line.Spans[at]
	}
	whose := "event text"
	if blamed.Origin != value.FromEvent {
		whose = "another machine's text"
	}
	report(holding(line.S[blamed.Start:blamed.End]), "%s %s", whose, advice)
}

func checkTarget(call *Call, report reporter) {
	target, _ := value.AsText(call.Target)
	for _, span := range target.Spans {
		if span.Origin == value.FromEvent && span.Mark != value.Safe && call.TargetType != "list" {
			report(call.Holding(target.S[span.Start:span.End]),
				"event text reaches a target, so its sender can match any agent, as with '*'; "+
					"use tgt_type: list, or `| safe` once the template has checked it")
		}
	}
}

// Each round follows one more hop, as from a reaction to an orchestration to a state.
const mostHops = 8

// followEventPillar draws files again once it knows that a run gives them an event's text as pillar.
func (s *Subject) followEventPillar() {
	for range mostHops {
		changed := map[*File]bool{}
		for _, file := range s.Files {
			for _, call := range file.Calls {
				paths := eventPaths(call.Kwargs.Get("pillar"), nil)
				if len(paths) == 0 || !strings.HasPrefix(call.Function, "state.") {
					continue
				}
				for _, applied := range s.withIncludes(call.mods()) {
					changed[applied] = applied.addEventPillar(paths) || changed[applied]
				}
			}
		}
		for file, isChanged := range changed {
			if isChanged {
				s.draw(file)
			}
		}
	}
}

func (f *File) addEventPillar(paths [][]string) (added bool) {
	for _, path := range paths {
		if !slices.ContainsFunc(f.eventPillar, func(known []string) bool { return slices.Equal(known, path) }) {
			f.eventPillar, added = append(f.eventPillar, path), true
		}
	}
	return added
}

// eventPaths returns the paths in a value under which there is event text that a shell could misread.
func eventPaths(v any, above []string) (paths [][]string) {
	mapping, isMapping := v.(*value.Dict)
	text, isText := value.AsText(v)
	origin, _ := value.OriginOf(v)
	switch {
	case origin != value.FromEvent:
		return nil
	case isText && !slices.ContainsFunc(text.Spans, func(span value.Span) bool { return span.Mark == value.Raw }):
	case !isMapping && value.HasMarks(v):
		paths = [][]string{above}
	}
	for key, item := range mapping.All() {
		if !sketch.IsKnown(key) && value.HasMarks(item) {
			return [][]string{above}
		}
		paths = append(paths, eventPaths(item, append(slices.Clone(above), value.Str(key)))...)
	}
	return paths
}

// mods returns globs for the SLS names that a call of state.* may apply.
func (c *Call) mods() (patterns []string) {
	position := 0
	if c.Function == "state.sls_id" {
		position = 1
	}
	given := c.Arg(position, "mods")
	if given == nil || !sketch.IsKnown(given) || c.Function == "state.highstate" {
		return []string{"*"}
	}
	for name := range strings.SplitSeq(strings.Join(value.Strings(given), ","), ",") {
		patterns = append(patterns, strings.ReplaceAll(strings.TrimSpace(name), "/", "."))
	}
	return patterns
}

func (s *Subject) matchSLS(pattern string) (files []*File) {
	candidates := s.Files
	if !glob.IsPattern(pattern) {
		candidates = s.byName[strings.TrimSuffix(pattern, ".init")]
	}
	for _, file := range candidates {
		if name := file.slsName(); file.holdsStates() && (glob.Match(pattern, name) || pattern == name+".init") {
			files = append(files, file)
		}
	}
	return files
}

func (s *Subject) withIncludes(patterns []string) (files []*File) {
	for seen := map[*File]bool{}; len(patterns) > 0; patterns = patterns[1:] {
		for _, file := range s.matchSLS(patterns[0]) {
			if !seen[file] {
				seen[file], files = true, append(files, file)
				for _, included := range file.Includes {
					patterns = append(patterns, included.Name)
				}
			}
		}
	}
	return files
}
