// Command brine is the server, the agent and the command lines. Through a link it is also each of Salt's commands.
package main

import (
	"os"

	"github.com/brine-sh/brine/internal/cli"
)

func main() {
	os.Exit(cli.Main(os.Args))
}
