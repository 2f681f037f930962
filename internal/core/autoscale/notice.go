package autoscale

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/riverqueue/river"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/sys/awsapi"
	"github.com/brine-sh/brine/store"
)

// What a message tells of, if not of a Spot notice.
const (
	toldLaunch      = "launch"
	toldTermination = "termination"
	toldLaunching   = "launching"
	toldTerminating = "terminating"
	toldTest        = "test"
	toldOther       = "other"
)

const (
	warmPool = "WarmPool"
	inGroup  = "AutoScalingGroup"
	// noticePatience is how long a message may be ahead of EC2's API. Reconciliation mends what comes later.
	noticePatience = 10 * time.Minute
)

// NoticeArgs is a message from Auto Scaling in any of its shapes, or a Spot notice.
type NoticeArgs struct {
	Told     string `json:"told"`
	Account  string `json:"account"`
	Region   string `json:"region"`
	Group    string `json:"group"`
	Instance string `json:"instance"`
	// Action has a Hook only in a lifecycle hook's message.
	Action store.LifecycleAction `json:"action"`
	Event  string                `json:"event"`
	// Sent is only in a Spot notice.
	Sent time.Time `json:"sent,omitzero"`
}

// Kind implements river.JobArgs.
func (NoticeArgs) Kind() string { return "autoscale_notice" }

// OnHook follows up a verified hook's event, in its transaction, if it is a message from Auto Scaling.
func (s *Service) OnHook(tx *store.Tx, event store.NewEvent) {
	if !s.InUse() {
		return
	}
	notice, isOurs := parseNotice(event.Data)
	switch notice.Event = event.ID; {
	case !isOurs:
		return
	case notice.Told == toldTest:
		s.log.Info("Auto Scaling's test notification has arrived", "group", notice.Group)
	case notice.Told == toldOther:
		s.log.Info("a message from Auto Scaling needs nothing done", "group", notice.Group, "event", event.ID)
	case !instanceID().MatchString(notice.Instance):
		s.ignore(notice, "it names no instance")
		return
	default:
		tx.Enqueue(notice, &river.InsertOpts{Queue: Queue})
	}
	tx.TakeUp(event.ID, "autoscaling")
}

// parseNotice reads SNS's two shapes, and EventBridge's whether it comes through SNS or by itself.
func parseNotice(data *value.Dict) (notice NoticeArgs, isOurs bool) {
	message := cmp.Or(data.GetDict("message"), data.GetDict("post"))
	details := message
	kind := cmp.Or(text(message, "Event"), text(message, "LifecycleTransition"))
	topicOrQueue := cmp.Or(text(data.GetDict("post"), "TopicArn"), text(data.GetDict("headers"), "X-Sqs-Queue"))
	if message.GetString("source") == "aws.ec2" {
		return parseSpotNotice(message)
	} else if message.GetString("source") == "aws.autoscaling" {
		details, kind = message.GetDict("detail"), text(message, "detail-type")
		notice.Account, notice.Region = text(message, "account"), text(message, "region")
	} else if via := strings.Split(topicOrQueue, ":"); strings.HasPrefix(kind, "autoscaling:") && len(via) > 3 {
		// A group can only notify a topic or queue of its own region.
		notice.Account, notice.Region = text(message, "AccountId"), via[3]
	} else {
		return notice, false
	}
	notice.Told = cmp.Or(map[string]string{
		"autoscaling:EC2_INSTANCE_LAUNCH": toldLaunch, "EC2 Instance Launch Successful": toldLaunch,
		"autoscaling:EC2_INSTANCE_TERMINATE": toldTermination, "EC2 Instance Terminate Successful": toldTermination,
		"autoscaling:EC2_INSTANCE_LAUNCHING": toldLaunching, "EC2 Instance-launch Lifecycle Action": toldLaunching,
		"autoscaling:EC2_INSTANCE_TERMINATING": toldTerminating, "EC2 Instance-terminate Lifecycle Action": toldTerminating,
		"autoscaling:TEST_NOTIFICATION": toldTest,
	}[kind], toldOther)
	notice.Group, notice.Instance = text(details, "AutoScalingGroupName"), text(details, "EC2InstanceId")
	notice.Action = store.LifecycleAction{
		Hook: text(details, "LifecycleHookName"), Token: text(details, "LifecycleActionToken"),
		Leaving: notice.Told == toldTerminating, Origin: place(details.GetString("Origin")),
		Destination: place(details.GetString("Destination")),
		Replacing:   details.GetString("Action") == "ReplaceRootVolume",
	}
	return notice, true
}

func parseSpotNotice(message *value.Dict) (notice NoticeArgs, isOurs bool) {
	notice = NoticeArgs{
		Told: map[string]string{
			"EC2 Spot Instance Interruption Warning": interruption, "EC2 Instance Rebalance Recommendation": rebalance,
		}[message.GetString("detail-type")],
		Account: text(message, "account"), Region: text(message, "region"),
		Instance: text(message.GetDict("detail"), "instance-id"), Sent: time.Now(),
	}
	if sent, err := time.Parse(time.RFC3339, message.GetString("time")); err == nil && sent.Before(notice.Sent) {
		notice.Sent = sent
	}
	return notice, notice.Told != ""
}

// text is fit for a job's arguments. Anything else would fail the transaction that other hooks share.
func text(from *value.Dict, key string) string {
	return store.CleanText(fmt.Sprintf("%.255s", from.GetString(key)))
}

// place keeps a message's own text out of what orchestrations are told.
func place(text string) string {
	if slices.Contains([]string{"EC2", inGroup, warmPool}, text) {
		return text
	}
	return ""
}

func (s *Service) ignore(notice NoticeArgs, cause string) {
	s.log.Warn("a message from Auto Scaling is ignored", "event", notice.Event, "instance", notice.Instance,
		"group", notice.Group, "cause", cause)
}

// Notice looks at the instance that a message names. It returns how soon to look again, or 0.
func (s *Service) Notice(ctx context.Context, notice NoticeArgs, age time.Duration) (again time.Duration, err error) {
	doubt, err := s.followUp(ctx, notice)
	switch {
	case store.Unavailable(err) || ctx.Err() != nil:
		return 0, cmp.Or(err, ctx.Err())
	case errors.Is(err, awsapi.ErrPutOff) && age < time.Hour:
	case err != nil && age < time.Hour:
		s.log.Warn("a message from Auto Scaling waits", "event", notice.Event, "instance", notice.Instance, "cause", err)
	case err != nil:
		s.ignore(notice, err.Error())
		return 0, nil
	case doubt == "":
		return 0, nil
	case age > noticePatience:
		s.ignore(notice, doubt)
		return 0, nil
	case age < time.Second:
		s.log.Info("a message from Auto Scaling waits for EC2 to bear it out", "event", notice.Event,
			"instance", notice.Instance, "cause", doubt)
	}
	return around(min(max(age/2, time.Second), 30*time.Second)), nil
}

// followUp returns a doubt if EC2 does not, or not yet, agree with the message.
func (s *Service) followUp(ctx context.Context, notice NoticeArgs) (doubt string, err error) {
	if notice.Told == interruption || notice.Told == rebalance {
		return "", s.followUpSpot(ctx, notice)
	}
	r, err := s.ruleFor(ctx, notice.Account, notice.Region, notice.Group)
	if err != nil {
		return "", err
	} else if r == nil {
		s.ignore(notice, fmt.Sprintf("autoscale lists no such group in the account %q and the region %q",
			notice.Account, notice.Region))
		return "", nil
	}
	known, err := s.store.Instance(ctx, notice.Instance)
	if err != nil && !errors.Is(err, store.ErrNotFound) {
		return "", err
	} else if known.Phase == store.InstanceTerminated {
		s.log.Info("a message from Auto Scaling is about an instance that is terminated", "event", notice.Event,
			"instance", notice.Instance)
		return "", nil
	}
	hold := func(c *change) error {
		if notice.Told == toldLaunching || notice.Told == toldTerminating {
			c.hold(r, notice.Action)
		}
		return nil
	}
	seen, err := r.api.Instance(ctx, notice.Instance)
	if err != nil && notice.Told == toldTerminating && known.Group == notice.Group {
		// EC2 may not describe an instance while its zone is disrupted, which is when a group lets it go.
		_, err = s.update(ctx, known.ID, hold)
		return "", err
	} else if err != nil || seen == nil {
		return "EC2 lists no such instance", err
	}
	if group := cmp.Or(seen.Tag(awsapi.GroupTag), known.Group); group != notice.Group {
		return "EC2 does not list the instance in that group", nil
	}
	launched := notice.Told == toldLaunch || notice.Told == toldLaunching
	_, err = s.observe(ctx, sighting{Instance: *seen, rule: r, launched: launched, event: notice.Event}, hold)
	if notice.Told == toldTermination && notice.Action.Destination != warmPool && !seen.Ended() {
		doubt = "EC2 says that the instance is " + seen.State
	}
	return doubt, err
}
