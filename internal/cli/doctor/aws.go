package doctor

import (
	"context"
	"fmt"
	"log/slog"

	"github.com/brine-sh/brine/internal/core/autoscale"
	"github.com/brine-sh/brine/internal/data/config"
	"github.com/brine-sh/brine/internal/sys/awsapi"
	"github.com/brine-sh/brine/webhooks"
)

// ExamineAWS asks AWS about the queues and groups of the server whose config is in dir. It is apart from the server's
// own examination, which health checks repeat every few seconds.
func ExamineAWS(ctx context.Context, dir string) []Finding {
	e := &examination{ctx: ctx, log: slog.New(slog.DiscardHandler)}
	var err error
	if e.cfg, err = config.Load(config.Server, dir); err != nil {
		e.badConfig(err)
		return e.findings
	}
	e.checkQueues()
	e.checkAutoscale()
	return e.findings
}

func (e *examination) checkQueues() {
	settings, err := webhooks.ReadSettings(e.cfg, e.log)
	if err != nil {
		e.badConfig(err)
		return
	}
	for _, address := range settings.Queues() {
		queue, err := awsapi.OpenQueue(e.ctx, address)
		if err == nil {
			err = queue.Check(e.ctx)
		}
		if err != nil {
			e.note(Fault, "queue", fmt.Sprintf("%s cannot be read: %v", address.Name, err),
				"check that the queue exists, and allow that action to the server's role")
		} else {
			e.pass("queue", "%s can be read", address.Name)
		}
	}
}

func (e *examination) checkAutoscale() {
	settings, err := autoscale.ReadSettings(e.ctx, e.cfg)
	if err != nil {
		e.badConfig(err)
		return
	}
	for _, finding := range settings.Diagnose(e.ctx) {
		level := OK
		if finding.Fatal {
			level = Fault
		} else if finding.Remedy != "" {
			level = Warning
		}
		e.note(level, "autoscale", finding.Message, finding.Remedy)
	}
}
