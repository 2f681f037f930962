package power

import (
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"

	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/host/hostfs"
	"github.com/brine-sh/brine/internal/host/shell"
	"github.com/brine-sh/brine/internal/lang/module"
)

const (
	machineInfo    = "/etc/machine-info"
	descriptionKey = "PRETTY_HOSTNAME="
)

func nameFunctions() []*module.Function {
	return []*module.Function{
		module.Declare(decl.Doc{Name: "system.get_computer_name", Summary: "Give the machine's name."},
			func(*module.Call, module.NoArgs) (any, error) { return os.Hostname() }),
		module.Declare(decl.Doc{
			Name: "network.mod_hostname", Summary: "Rename the machine for good, in /etc/hosts too. It writes " +
				"/etc/hostname itself, and leaves the name localhost alone.",
			Example: "{hostname: web1.example.com}",
		}, rename),
		module.Declare(decl.Doc{
			Name: "system.set_computer_name", Summary: "Rename the machine for good, in /etc/hosts too.",
			Example: "{hostname: web1.example.com}",
		}, rename),
		module.Declare(decl.Doc{
			Name: "system.get_computer_desc", Summary: "Give the machine's description, or False.",
		}, description),
		module.Declare(decl.Doc{
			Name:    "system.set_computer_desc",
			Summary: "Set the machine's description, which systemd calls its pretty name.",
			Example: "{desc: Billing database}",
		}, describe),
	}
}

// rename writes the files that hostnamectl would, which also serves where systemd or its bus is not running.
func rename(call *module.Call, args struct {
	Name string `arg:"hostname,required" help:"The new name."`
}) (any, error) {
	if !regexp.MustCompile(`^\w[\w.-]{0,63}$`).MatchString(args.Name) {
		return nil, fmt.Errorf("'%s' is not a host name: up to 64 letters, digits, dots and dashes", args.Name)
	}
	old, err := os.Hostname()
	if err == nil {
		_, err = shell.Output(call.Context, "hostname", args.Name)
	}
	if err == nil {
		err = hostfs.WriteLines("/etc/hostname", []string{args.Name})
	}
	if err == nil {
		err = editLines("/etc/sysconfig/network", func(line string) string {
			if strings.HasPrefix(line, "HOSTNAME=") {
				return "HOSTNAME=" + args.Name
			}
			return line
		})
	}
	// The loopback address must keep that name, even on a machine that had no other.
	if err != nil || strings.HasPrefix(old+".", "localhost.") {
		return true, err
	}
	return true, editLines("/etc/hosts", func(line string) string {
		entry, _, _ := strings.Cut(line, "#")
		words := strings.Fields(entry)
		if at := slices.Index(words, old); at > 0 && old != args.Name {
			words[at] = args.Name
			return strings.TrimSpace(strings.Join(words, "\t") + " " + line[len(entry):])
		}
		return line
	})
}

// editLines leaves a file alone if no line changes, or it is missing.
func editLines(path string, change func(line string) string) error {
	lines, err := hostfs.ReadLines(path)
	changed := make([]string, len(lines))
	for i, line := range lines {
		changed[i] = change(line)
	}
	if err != nil || slices.Equal(lines, changed) {
		return err
	}
	return hostfs.WriteLines(path, changed)
}

func isDescription(line string) bool {
	return strings.HasPrefix(strings.TrimSpace(line), descriptionKey)
}

func description(*module.Call, module.NoArgs) (any, error) {
	lines, err := hostfs.ReadLines(machineInfo)
	for _, line := range slices.Backward(lines) {
		if isDescription(line) {
			text := strings.TrimPrefix(strings.TrimSpace(line), descriptionKey)
			if last := len(text) - 1; last > 0 && text[0] == text[last] && strings.ContainsAny(text[:1], `"'`) {
				text = text[1:last]
			}
			return strings.NewReplacer(`\\`, `\`, `\"`, `"`, `\$`, `$`, "\\`", "`", `\n`, "\n",
				`\t`, "\t").Replace(text), nil
		}
	}
	return false, err
}

func describe(_ *module.Call, args struct {
	Text string `arg:"desc,required" help:"The description."`
}) (any, error) {
	lines, err := hostfs.ReadLines(machineInfo)
	if err != nil {
		return nil, err
	}
	// Shell scripts source this file.
	quoted := strings.NewReplacer(`\`, `\\`, `"`, `\"`, `$`, `\$`, "`", "\\`", "\n", `\n`, "\t", `\t`).Replace(args.Text)
	return true, hostfs.WriteLines(machineInfo,
		append(slices.DeleteFunc(lines, isDescription), descriptionKey+`"`+quoted+`"`))
}
