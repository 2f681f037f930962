package api

import (
	"crypto/tls"
	"fmt"
	"log/slog"
	"os"
	"sync"
)

// certificateFiles serves the certificate that the files hold now.
type certificateFiles struct {
	certificate, key, chain string
	log                     *slog.Logger

	mutex  sync.Mutex
	loaded *tls.Certificate
	// seen is how the files looked when they were last read.
	seen string
}

// current keeps the last good certificate while a renewal has replaced only one of the files.
func (c *certificateFiles) current(*tls.ClientHelloInfo) (*tls.Certificate, error) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if c.look() != c.seen {
		if err := c.load(); err != nil {
			c.log.Warn("the API keeps its earlier certificate", "cause", err)
		}
	}
	return c.loaded, nil
}

func (c *certificateFiles) look() (appearance string) {
	for _, name := range []string{c.certificate, c.key, c.chain} {
		if info, err := os.Stat(name); err == nil {
			appearance += fmt.Sprintln(info.Size(), info.ModTime().UnixNano(), info.Mode())
		}
	}
	return appearance
}

func (c *certificateFiles) load() error {
	c.seen = c.look()
	certificates, err := os.ReadFile(c.certificate)
	if err != nil {
		return fmt.Errorf("ssl_crt: %w", err)
	}
	if c.chain != "" {
		chain, err := os.ReadFile(c.chain)
		if err != nil {
			return fmt.Errorf("ssl_chain: %w", err)
		}
		certificates = append(append(certificates, '\n'), chain...)
	}
	key, err := os.ReadFile(c.key)
	if err != nil {
		return fmt.Errorf("ssl_key: %w", err)
	}
	pair, err := tls.X509KeyPair(certificates, key)
	if err != nil {
		return fmt.Errorf("ssl_crt %s and ssl_key %s: %w", c.certificate, c.key, err)
	}
	c.loaded = &pair
	return nil
}
