package cli

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/data/yaml"
)

func tokenCommand() *cobra.Command {
	command := &cobra.Command{Use: "token", Short: "Make, list and revoke API tokens"}
	command.AddCommand(
		createTokenCommand(),
		accessCommand("list", "List the API tokens", 0, tokenTable, func([]string) (string, string) {
			return http.MethodGet, "/tokens"
		}),
		accessCommand("revoke NAME", "Revoke an API token, on every server", 1, nil, func(args []string) (string, string) {
			return http.MethodDelete, "/tokens/" + url.PathEscape(args[0])
		}),
		accessCommand("end-sessions EAUTH USER", "End all of a user's sessions", 2, nil,
			func(args []string) (string, string) {
				return http.MethodDelete, "/sessions/" + url.PathEscape(args[0]) + "/" + url.PathEscape(args[1])
			}),
	)
	return command
}

func auditCommand() *cobra.Command {
	var limit int
	var user, action string
	command := accessCommand("audit", "Show who did what, newest first", 0, auditTable, func([]string) (string, string) {
		return http.MethodGet, "/audit?" + url.Values{
			"limit": {strconv.Itoa(limit)}, "user": {user}, "action": {action},
		}.Encode()
	})
	command.Flags().IntVar(&limit, "limit", 20, "how many entries to show")
	command.Flags().StringVar(&user, "by", "", "only this user's entries")
	command.Flags().StringVar(&action, "action", "", "only login, logout, run, post_hook, create_token or revoke")
	return command
}

var tokenTable = &table{
	headings: []string{"NAME", "CREATED", "BY", "EXPIRES", "LAST USED", "RULES"},
	empty:    "There are no API tokens.",
	row: func(token *value.Dict) []string {
		var rules []string
		for _, rule := range value.Listify(token.Get("perms")) {
			rules = append(rules, value.Str(rule))
		}
		return []string{
			token.GetString("name"), localTime(token.GetString("created")), token.GetString("created_by"),
			cmp.Or(localTime(token.GetString("expires")), "never"),
			cmp.Or(localTime(token.GetString("last_used")), "never"),
			strings.Join(rules, ", "),
		}
	},
}

var auditTable = &table{
	headings: []string{"TIME", "USER", "FROM", "ACTION", "OUTCOME", "JOB", "DETAIL"},
	empty:    "Nothing is recorded.",
	row: func(entry *value.Dict) []string {
		outcome := "refused"
		if value.Truth(entry.Get("allowed")) {
			outcome = "allowed"
		}
		return []string{
			localTime(entry.GetString("time")), entry.GetString("eauth") + ":" + entry.GetString("user"),
			entry.GetString("address"), entry.GetString("action"), outcome, entry.GetString("jid"),
			entry.GetString("detail"),
		}
	},
}

// accessCommand makes a command that prints the answer of one route: on a terminal as the table, if it has one.
func accessCommand(
	use, summary string, argCount int, layout *table, route func(args []string) (method, path string),
) *cobra.Command {
	var f serverFlags
	command := &cobra.Command{
		Use: use, Short: summary, Args: cobra.ExactArgs(argCount), ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(command *cobra.Command, args []string) error {
			s, err := f.connect(command.Context())
			if err != nil {
				return err
			}
			method, path := route(args)
			answer := value.NewDict()
			if err := s.client.Call(command.Context(), method, path, nil, answer); err != nil {
				return err
			}
			if layout != nil && s.wantsTable() {
				return layout.write(s.out, value.Listify(answer.Get("return")))
			}
			return s.print(answer.Get("return"), "yaml", false)
		},
	}
	f.register(command)
	return command
}

type createTokenFlags struct {
	serverFlags
	life time.Duration
}

func createTokenCommand() *cobra.Command {
	var f createTokenFlags
	command := &cobra.Command{
		Use:               "create [flags] NAME [RULE...]",
		Short:             "Make an API token and print it, this once; each rule is as in external_auth",
		Example:           "  brine token create deploy '{web*: [state.apply]}' @jobs --expire 720h",
		Args:              needs("name"),
		ValidArgsFunction: cobra.NoFileCompletions,
		RunE: func(command *cobra.Command, args []string) error {
			return f.run(command.Context(), args[0], args[1:])
		},
	}
	f.register(command)
	command.Flags().DurationVar(&f.life, "expire", 0, "how long it lasts, such as 720h; by default, until it is revoked")
	return command
}

func (f *createTokenFlags) run(ctx context.Context, name string, words []string) (err error) {
	rules := make([]any, len(words))
	for i, word := range words {
		rules[i] = word
		if word != "" && word[0] == '{' {
			if rules[i], err = yaml.Load(fmt.Sprintf("rule %d", i+1), value.Text{S: word}); err != nil {
				return usageError("%w", err)
			}
		}
	}
	s, err := f.connect(ctx)
	if err != nil {
		return err
	}
	wanted, answer := value.DictOf("name", name, "perms", value.NewList(rules...),
		"expire", f.life.Seconds()), value.NewDict()
	if err := s.client.Call(ctx, http.MethodPost, "/tokens", wanted, answer); err != nil {
		return err
	}
	_, err = fmt.Println(answer.GetDict("return").GetString("token"))
	return err
}
