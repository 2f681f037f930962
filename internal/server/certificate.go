package server

import (
	"context"
	"crypto/tls"
	"sync"
	"time"

	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/lang/module"
	"github.com/brine-sh/brine/internal/wire"
	"github.com/brine-sh/brine/internal/wire/trust"
	"github.com/brine-sh/brine/store"
)

const (
	certificateSecret = "tls"
	// Another server's rotation shows here within this time.
	certificateCacheLife = time.Second
)

// certificate is the server's own. It is kept in the database, so that agents can pin one key for all servers.
type certificate struct {
	store *store.Store

	mutex  sync.Mutex
	latest *tls.Certificate
	readAt time.Time
}

func (s *server) addCertificate(ctx context.Context) error {
	s.certificate = &certificate{store: s.store}
	return s.certificate.read(ctx)
}

func (c *certificate) read(ctx context.Context) error {
	blocks, err := c.store.Secret(ctx, certificateSecret, func() ([]byte, error) { return trust.Next(nil) })
	if err != nil {
		return err
	}
	pair, err := tls.X509KeyPair(blocks, blocks)
	if err != nil {
		return err
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.latest, c.readAt = &pair, time.Now()
	return nil
}

// current serves the last one that it read while the database is away.
func (c *certificate) current(*tls.ClientHelloInfo) (*tls.Certificate, error) {
	c.mutex.Lock()
	stale := time.Since(c.readAt) > certificateCacheLife
	if stale {
		c.readAt = time.Now()
	}
	c.mutex.Unlock()
	if stale {
		ctx, cancel := context.WithTimeout(context.Background(), certificateCacheLife)
		defer cancel()
		_ = c.read(ctx) // Upkeep reports an outage.
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return c.latest, nil
}

func (c *certificate) publicKey() string {
	latest, _ := c.current(nil)
	return trust.PublicKey(latest.Leaf)
}

func (c *certificate) wheel() []*module.Function {
	return []*module.Function{module.Declare(decl.Doc{
		Name:    "key.rotate_master",
		Summary: "Give the servers a new key and certificate, which agents take up when they next connect, and return its fingerprint.",
	}, c.rotate)}
}

func (c *certificate) rotate(call *module.Call, _ module.NoArgs) (any, error) {
	err := c.store.Write(call.Context, func(tx *store.Tx) error { return tx.ReplaceSecret(call.Context, certificateSecret, trust.Next) })
	if err == nil {
		err = c.read(call.Context)
	}
	return wire.Fingerprint(c.publicKey()), err
}
