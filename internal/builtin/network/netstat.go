package network

import (
	"fmt"
	"strings"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/shell"
	"github.com/brine-sh/brine/internal/lang/module"
)

// netstat reads ss, which comes with every Linux that has ip, and gives netstat's words for its states.
func netstat(call *module.Call, _ module.NoArgs) (any, error) {
	out, err := shell.Output(call.Context, "ss", "--tcp", "--udp", "--all", "--numeric", "--processes",
		"--extended", "--no-header")
	sockets := value.NewList()
	for line := range strings.Lines(out) {
		fields := strings.Fields(line)
		if len(fields) < 6 {
			continue
		}
		socket := value.DictOf("proto", fields[0], "recv-q", fields[2], "send-q", fields[3],
			"local-address", fields[4], "remote-address", fields[5],
			"user", between(line, " uid:", " ", "0"), "inode", between(line, " ino:", " ", "0"), "program", "-")
		if fields[0] == "tcp" {
			socket.Set("state", strings.NewReplacer("ESTAB", "ESTABLISHED", "WAIT-", "WAIT", "-", "_").Replace(fields[1]))
		}
		if name := between(line, `users:(("`, `"`, ""); name != "" {
			socket.Set("program", fmt.Sprintf("%s/%s", between(line, ",pid=", ",", ""), name))
		}
		sockets.Append(socket)
	}
	return sockets, err
}

func between(text, before, after, otherwise string) string {
	_, rest, ok := strings.Cut(text, before)
	if !ok {
		return otherwise
	}
	found, _, _ := strings.Cut(rest, after)
	return strings.TrimSpace(found)
}
