package auth

import (
	"context"
	"fmt"
	"net"
	"net/http"
	"os"

	"github.com/brine-sh/brine/internal/core/auth/acl"
	"github.com/brine-sh/brine/internal/core/dispatch"
	"github.com/brine-sh/brine/internal/data/config"
	"github.com/brine-sh/brine/internal/host/shell"
	"github.com/brine-sh/brine/internal/sys/unixsock"
	"github.com/brine-sh/brine/internal/wire/stream"
)

const (
	eauthSocket  = "socket"
	publisherACL = "publisher_acl"
)

// socketPolicy says who may do what by the server's own socket.
type socketPolicy struct {
	publishers acl.Table
	// namesSudoers has root go by sudo_NAME under sudo, as it does in Salt, where some setting can speak of that name.
	namesSudoers bool
}

func (p *policy) compileSocket(cfg *config.Config) error {
	blacklist, err := dispatch.ReadBlacklist(cfg)
	if err != nil {
		return err
	}
	if p.publishers, err = p.compileTable(publisherACL, p.PublisherACL); err != nil {
		return fmt.Errorf("%s: %s: %w", cfg.Where(publisherACL), publisherACL, err)
	}
	p.publishers.Permissive = true
	p.namesSudoers = p.HasPublishers() || len(blacklist.Users) > 0
	return nil
}

// HasPublishers tells whether other users than the server's own need to reach its socket.
func (p *policy) HasPublishers() bool { return len(p.publishers.Entries) > 0 }

type (
	peerKey     struct{}
	identityKey struct{}
)

// WithPeer is an http.Server's ConnContext. It notes who has opened a unix socket.
func WithPeer(ctx context.Context, conn net.Conn) context.Context {
	if local, ok := conn.(*net.UnixConn); ok {
		if uid, err := unixsock.PeerUID(local); err == nil {
			return context.WithValue(ctx, peerKey{}, uid)
		}
	}
	return ctx
}

// AdmitPeer returns a request of the server's own socket with its caller, or an error that wraps dispatch.ErrForbidden.
func (s *Service) AdmitPeer(r *http.Request) (*http.Request, error) {
	uid, known := r.Context().Value(peerKey{}).(int)
	if !known {
		return nil, fmt.Errorf("%w: the system does not say who has opened the socket", dispatch.ErrForbidden)
	}
	who, err := s.identifyPeer(r.Context(), uid, r.Header.Get(stream.SudoHeader))
	if err != nil {
		return nil, err
	}
	return r.WithContext(context.WithValue(r.Context(), identityKey{}, who)), nil
}

// identifyPeer believes a sudoer's name only from a user who may do everything anyway.
func (p *policy) identifyPeer(ctx context.Context, uid int, sudoer string) (*Identity, error) {
	who, name := Root(), sudoer
	if uid != 0 && uid != os.Geteuid() {
		var err error
		if name, err = shell.UserName(ctx, uid); err != nil {
			return nil, fmt.Errorf("%w: the uid %d has no name", dispatch.ErrForbidden, uid)
		}
		who.User = name
	} else if sudoer == "" || !p.namesSudoers {
		return who, nil
	} else if who.User = "sudo_" + sudoer; !p.SudoACL || !p.HasPublishers() {
		return who, nil
	}
	var listed bool
	if who.rules, listed = p.publishers.For(name, nil); !listed {
		return nil, fmt.Errorf("%w: %s has no entry for the user %s", dispatch.ErrForbidden, publisherACL, name)
	}
	return who, nil
}

// SocketCaller returns nil unless a request came by the server's own socket.
func SocketCaller(r *http.Request) *Identity {
	who, _ := r.Context().Value(identityKey{}).(*Identity)
	return who
}
