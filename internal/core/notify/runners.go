package notify

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/output"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/lang/module"
	"github.com/brine-sh/brine/store"
)

const mostListed = 1000

type sendArgs struct {
	To   decl.CommaList `arg:"to,required" help:"The destinations."`
	Text any            `arg:"text,required" help:"What to say. Its first line is the summary."`
}

type testArgs struct {
	To         string `arg:"to,required" help:"The destination."`
	Repository string `arg:"repository" help:"For the format github, a repository such as acme/shop."`
	Commit     string `arg:"commit" help:"For the format github, the whole hash of a commit in it."`
}

type logArgs struct {
	To     string `arg:"to" help:"Only this destination's messages."`
	Status string `arg:"status" help:"Only those that are pending, delivered or given_up."`
	ID     string `arg:"id" help:"Only this message."`
	Limit  int    `arg:"limit" default:"20" help:"How many to show, up to 1,000."`
}

type redeliverArgs struct {
	ID string `arg:"id" help:"A message, whatever its status."`
	To string `arg:"to" help:"A destination, for all of its messages that were given up on."`
}

// Runners returns the runners notify.*.
func (s *Service) Runners() []*module.Function {
	doc := func(name, summary, example string) decl.Doc {
		return decl.Doc{Name: "notify." + name, Summary: summary, Example: example}
	}
	return []*module.Function{
		module.Declare(doc("send",
			"Store a message for destinations, and return its ids. It is delivered in the background.",
			"{to: chat, text: The release has begun}"), s.send),
		module.Declare(doc("test", "Send a destination a test message, once, and fail unless it is taken.",
			"to: oncall"), s.test),
		module.Declare(doc("log", "List messages with their tries, newest first.", "status: given_up"), s.log),
		module.Declare(doc("redeliver", "Deliver messages again, under the same ids.", "to: oncall"), s.redeliver),
	}
}

func (s *Service) send(call *module.Call, args sendArgs) (any, error) {
	secrets, err := s.Store.Secrets(call.Context)
	if err != nil {
		return nil, err
	}
	text := strings.TrimSpace(secrets.Text(value.Str(secrets.Value(args.Text))))
	if text == "" || len(args.To) == 0 {
		return nil, errors.New("neither 'to' nor 'text' may be empty")
	}
	m := message{Kind: kindNote, Time: time.Now(), Link: s.link("jobs/" + call.Job.JID)}
	if call.Job.RunJID != "" {
		m.Link = s.link("runs/" + call.Job.RunJID)
	}
	if m.Summary, m.Text, _ = strings.Cut(text, "\n"); len(m.Summary) > longestSummary {
		m.Text = text
	}
	m.Text = output.Harmless(value.Shorten(m.Text, longestText))
	ids := value.NewDict()
	return ids, s.write(call.Context, nil, func(b *book) error {
		for _, name := range slices.Compact(slices.Sorted(slices.Values(args.To))) {
			d, err := s.Settings.find(name)
			if err != nil {
				return err
			} else if d.format.needsCommit {
				return fmt.Errorf("%s sets the statuses of commits, and takes no other message", name)
			}
			stored, err := b.post(d, "", m)
			if err != nil {
				return err
			} else if stored.Status == store.MessageGivenUp {
				return fmt.Errorf("nothing was sent, since for %s %s", name, stored.Log[0].Error)
			}
			ids.Set(name, stored.ID)
		}
		return nil
	})
}

func (s *Service) test(call *module.Call, args testArgs) (any, error) {
	d, err := s.Settings.find(args.To)
	if err != nil {
		return nil, err
	}
	m := message{Kind: kindTest, Time: time.Now(), Summary: "A test of the destination " + d.name, Link: s.link("")}
	if d.format.needsCommit {
		if m.Commit = (&commit{args.Repository, args.Commit}); !m.Commit.isWellFormed() {
			return nil, fmt.Errorf("a test of %s needs a repository, such as acme/shop, and the whole hash of a commit",
				d.name)
		}
	}
	m.seal()
	if fault := d.try(call.Context, &m); fault != nil {
		return nil, fmt.Errorf("%s did not take the message: %w", d.name, fault)
	}
	return value.DictOf("to", d.name, "id", m.ID, "status", store.MessageDelivered), nil
}

func (s *Service) log(call *module.Call, args logArgs) (any, error) {
	if !slices.Contains([]string{"", store.MessagePending, store.MessageDelivered, store.MessageGivenUp}, args.Status) {
		return nil, errors.New("'status' must be pending, delivered or given_up")
	} else if args.Limit < 1 || args.Limit > mostListed {
		return nil, fmt.Errorf("'limit' must be from 1 to %d", mostListed)
	}
	found, err := s.Store.Messages(call.Context,
		store.MessageFilter{ID: args.ID, Destination: args.To, Status: args.Status, Limit: args.Limit})
	listed := value.NewList()
	for _, stored := range found {
		var m message
		if err := json.Unmarshal([]byte(stored.Body), &m); err != nil {
			return nil, err
		}
		tries := value.NewList()
		for _, try := range stored.Log {
			outcome := try.Error
			if outcome == "" {
				outcome = store.MessageDelivered
			}
			tries.Append(try.At.UTC().Format(time.RFC3339) + " " + outcome)
		}
		listed.Append(value.DictOf("id", m.ID, "to", stored.Destination, "kind", m.Kind, "status", stored.Status,
			"time", stored.CreatedAt.UTC().Format(time.RFC3339), "summary", m.Summary, "link", m.Link, "tries", tries))
	}
	return listed, err
}

func (s *Service) redeliver(call *module.Call, args redeliverArgs) (any, error) {
	if (args.ID == "") == (args.To == "") {
		return nil, errors.New("give either the id of a message, or a destination as 'to'")
	}
	filter := store.MessageFilter{ID: args.ID}
	if args.To != "" {
		if _, err := s.Settings.find(args.To); err != nil {
			return nil, err
		}
		filter = store.MessageFilter{Destination: args.To, Status: store.MessageGivenUp, Limit: mostPending}
	}
	found, err := s.Store.Messages(call.Context, filter)
	if err != nil {
		return nil, err
	} else if len(found) == 0 && args.ID != "" {
		return nil, fmt.Errorf("there is no message %.60q", args.ID)
	}
	var pending, outdated []string
	err = s.Store.Write(call.Context, func(tx *store.Tx) error {
		pending, outdated = nil, nil
		for _, stored := range slices.Backward(found) {
			d, err := s.Settings.find(stored.Destination)
			if err != nil {
				return err
			}
			stored.Round, err = tx.ReopenMessage(call.Context, stored.ID, d.GiveUpAfter, d.format.keepsState)
			if errors.Is(err, store.ErrNotFound) {
				outdated = append(outdated, stored.ID)
				continue
			} else if err != nil {
				return err
			}
			enqueue(tx, d, stored)
			pending = append(pending, stored.ID)
		}
		return nil
	})
	return value.DictOf("pending", pending, "outdated", outdated), err
}
