package enrol

import (
	"context"
	"fmt"
	"time"

	"github.com/brine-sh/brine/internal/agent/remote"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/sys/awsapi"
	"github.com/brine-sh/brine/internal/sys/retry"
	"github.com/brine-sh/brine/internal/wire"
)

// proveOnEC2 enrols by the instance's identity document, and returns the settings that follow from that.
func proveOnEC2(ctx context.Context, client *remote.Client) (*value.Dict, error) {
	document, err := identityDocument(ctx)
	if err != nil {
		return nil, fmt.Errorf("cannot get the instance's identity document: %w", err)
	}
	id, err := client.Enrol(ctx, document)
	return value.DictOf("id", id, wire.SpotNoticesSetting, true), err
}

// identityDocument waits for a metadata service that is busy, since user data runs only once.
func identityDocument(ctx context.Context) (string, error) {
	metadata, deadline := awsapi.NewMetadata(), time.Now().Add(retryLimit)
	var delay retry.Backoff
	for {
		document, err := metadata.Identity(ctx)
		if !awsapi.MetadataMayRecover(err) || time.Now().After(deadline) || !delay.Wait(ctx) {
			return document, err
		}
	}
}
