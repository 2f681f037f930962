package fleet

import (
	"cmp"
	"context"
	"crypto/tls"
	"sync"
	"time"

	"github.com/brine-sh/brine/internal/wire/trust"
	"github.com/brine-sh/brine/store"
)

const (
	certificateSecret = "tls"
	// Another server's rotation shows here within this time.
	certificateCacheLife = time.Second
)

// Certificate is the server's own. It is kept in the database, so that agents can pin one key for all servers.
type Certificate struct {
	store *store.Store

	mutex  sync.Mutex
	latest *tls.Certificate
	// named holds the earlier ones too, by trust.KeyName.
	named  map[string]*tls.Certificate
	readAt time.Time
}

// OpenCertificate reads the certificate. The first server of a database makes it.
func OpenCertificate(ctx context.Context, db *store.Store) (*Certificate, error) {
	c := &Certificate{store: db}
	return c, c.read(ctx)
}

func (c *Certificate) read(ctx context.Context) error {
	blocks, err := c.store.Secret(ctx, certificateSecret, func() ([]byte, error) { return trust.Next(nil) })
	if err != nil {
		return err
	}
	pair, err := tls.X509KeyPair(blocks, blocks)
	if err != nil {
		return err
	}
	named, err := trust.ByKeyName(blocks)
	if err != nil {
		return err
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.latest, c.named, c.readAt = &pair, named, time.Now()
	return nil
}

// Current is a tls.Config's GetCertificate. It serves the last one that it read while the database is away.
func (c *Certificate) Current(*tls.ClientHelloInfo) (*tls.Certificate, error) {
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

// ForAgents is Current for the agents' port, where a script from before a rotation asks for the key that it pins.
func (c *Certificate) ForAgents(hello *tls.ClientHelloInfo) (*tls.Certificate, error) {
	latest, err := c.Current(hello)
	c.mutex.Lock()
	defer c.mutex.Unlock()
	return cmp.Or(c.named[hello.ServerName], latest), err
}

// PublicKey returns the key that agents pin, as a PEM block.
func (c *Certificate) PublicKey() string {
	latest, _ := c.Current(nil)
	return trust.PublicKey(latest.Leaf)
}

// Rotate gives the servers a new key, for which the old one vouches.
func (c *Certificate) Rotate(ctx context.Context) error {
	return c.replace(ctx, trust.Next)
}

// Adopt has the Salt master's key, in a file, vouch for the servers'.
func (c *Certificate) Adopt(ctx context.Context, masterKey string) error {
	key, err := trust.ReadSaltPrivateKey(masterKey)
	if err != nil {
		return err
	}
	return c.replace(ctx, func(current []byte) ([]byte, error) { return trust.Adopt(current, key) })
}

func (c *Certificate) replace(ctx context.Context, next func(current []byte) ([]byte, error)) error {
	err := c.store.Write(ctx, func(tx *store.Tx) error { return tx.ReplaceSecret(ctx, certificateSecret, next) })
	if err != nil {
		return err
	}
	return c.read(ctx)
}
