package network

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strconv"
	"time"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/shell"
	"github.com/brine-sh/brine/internal/lang/module"
)

type connectArgs struct {
	Host     string        `arg:"host,required" help:"A name or an address."`
	Port     string        `arg:"port,required" help:"The port."`
	Protocol string        `arg:"proto,keyword" default:"tcp" help:"tcp, or udp for a service that answers any datagram."`
	Timeout  time.Duration `arg:"timeout,keyword" default:"5" help:"How many seconds to wait."`
	Family   string        `arg:"family,keyword" help:"ipv4 or ipv6. The default is either."`
	// Salt's firewall.check hands on test.
	_ struct{} `ignored:"test"`
}

func connect(call *module.Call, args connectArgs) (any, error) {
	if args.Protocol != "tcp" && args.Protocol != "udp" || args.Host == "" {
		return nil, errors.New("'host' must not be empty, and 'proto' must be tcp or udp")
	}
	where := fmt.Sprintf("on %s port %s", args.Protocol, args.Port)
	reached, err := args.reach(call.Context)
	if err != nil {
		return value.DictOf("result", false,
			"comment", fmt.Sprintf("Unable to connect to %s %s: %v", args.Host, where, err)), nil
	}
	return value.DictOf("result", true,
		"comment", fmt.Sprintf("Successfully connected to %s (%s) %s", args.Host, reached, where)), nil
}

func (a connectArgs) reach(ctx context.Context) (address string, err error) {
	dialer := net.Dialer{Deadline: time.Now().Add(a.Timeout)}
	version := map[string]string{"ipv4": "4", "ipv6": "6"}[a.Family]
	connection, err := dialer.DialContext(ctx, a.Protocol+version, net.JoinHostPort(a.Host, a.Port))
	if err != nil {
		return "", err
	}
	defer connection.Close()
	address, _, _ = net.SplitHostPort(connection.RemoteAddr().String())
	if a.Protocol == "tcp" {
		return address, nil
	}
	if err := connection.SetDeadline(dialer.Deadline); err != nil {
		return "", err
	}
	if _, err = connection.Write([]byte("brine\n")); err == nil {
		_, err = connection.Read(make([]byte, 1))
	}
	return address, err
}

func ping(call *module.Call, args struct {
	Host    string `arg:"host,required" help:"A name or an address."`
	Timeout any    `arg:"timeout" help:"How many seconds to wait for each answer."`
	Boolean bool   `arg:"return_boolean" help:"Return whether it answered, in place of ping's output."`
}) (any, error) {
	argv := []string{"ping", "-c", "4"}
	if value.Truth(args.Timeout) {
		if _, err := strconv.ParseFloat(value.Str(args.Timeout), 64); err != nil {
			return nil, errors.New("'timeout' must be a number")
		}
		argv = append(argv, "-W", value.Str(args.Timeout))
	}
	result, err := shell.Run(call.Context, shell.Command{Argv: append(argv, "--", args.Host)})
	if args.Boolean {
		return result.Code == 0, err
	}
	if result.Code != 0 {
		call.SetRetcode(result.Code)
	}
	return result.Stdout + result.Stderr, err
}
