package agent

import (
	"context"
	"time"

	"github.com/brine-sh/brine/internal/sys/awsapi"
	"github.com/brine-sh/brine/internal/sys/retry"
	"github.com/brine-sh/brine/internal/wire"
)

// spotPeriod is how often AWS advises to look for a notice.
const spotPeriod = 5 * time.Second

// watchSpot tells the server of the Spot notices in the instance's metadata. They stay there, so one that could not be
// told is simply read again. It does not go as an event, which could wait behind large results.
func (a *agent) watchSpot(ctx context.Context) {
	if !a.settings.SpotNotices || a.client == nil {
		return
	}
	watch := spotWatch{metadata: awsapi.NewMetadata(), tell: a.client.TellSpot}
	failing := false
	for {
		err := watch.look(ctx)
		if err != nil && !failing && ctx.Err() == nil {
			a.log.Warn("cannot follow this instance's Spot notices; trying again", "error", err)
		}
		failing = err != nil
		if watch.onDemand || !retry.Sleep(ctx, spotPeriod) {
			return
		}
	}
}

type spotWatch struct {
	metadata awsapi.Metadata
	tell     func(context.Context, wire.SpotNotice) error
	// onDemand is known once asked is set.
	asked, onDemand bool
	told            *wire.SpotNotice
}

func (w *spotWatch) look(ctx context.Context) (err error) {
	ctx, cancel := context.WithTimeout(ctx, 2*spotPeriod)
	defer cancel()
	if !w.asked {
		w.onDemand, err = w.metadata.IsOnDemand(ctx)
		if w.asked = err == nil; err != nil || w.onDemand {
			return err
		}
	}
	notice, err := w.read(ctx)
	if err != nil {
		return err
	}
	if notice != nil && (w.told == nil || !w.told.Deadline.Equal(notice.Deadline)) {
		if err := w.tell(ctx, *notice); err != nil {
			return err
		}
	}
	w.told = notice
	return nil
}

// read returns nil if there is no notice.
func (w *spotWatch) read(ctx context.Context) (*wire.SpotNotice, error) {
	deadline, err := w.metadata.Interruption(ctx)
	if err != nil || !deadline.IsZero() {
		return &wire.SpotNotice{Deadline: deadline}, err
	}
	if recommended, err := w.metadata.RebalanceRecommended(ctx); !recommended {
		return nil, err
	}
	return &wire.SpotNotice{}, nil
}
