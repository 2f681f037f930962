package notify

import (
	"cmp"
	"context"
	"crypto/tls"
	"errors"
	"fmt"
	"io"
	"mime"
	"mime/quotedprintable"
	"net"
	"net/mail"
	"net/smtp"
	"net/textproto"
	"os"
	"strings"
	"time"
)

// Encoded, a subject of this length stays within the 998 bytes of a header's line.
const longestSubject = 200

func emailFormat() format {
	return format{
		send: sendEmail, schemes: []string{"smtp", "smtps"}, kinds: allKinds, usualKinds: usualKinds,
		settings: []string{"from", "to"},
		check: func(d *destination) error {
			_, _, err := d.addresses()
			return err
		},
	}
}

func (d *destination) addresses() (from *mail.Address, to []*mail.Address, err error) {
	if from, err = mail.ParseAddress(d.From); err != nil {
		return nil, nil, fmt.Errorf("'from' must be an e-mail address: %w", err)
	}
	if to, err = mail.ParseAddressList(strings.Join(d.To, ",")); err != nil {
		return nil, nil, fmt.Errorf("'to' must list e-mail addresses: %w", err)
	}
	return from, to, nil
}

func sendEmail(ctx context.Context, to endpoint, m *message) error {
	port := cmp.Or(to.url.Port(), map[string]string{"smtp": "25", "smtps": "465"}[to.url.Scheme])
	conn, err := new(net.Dialer).DialContext(ctx, "tcp", net.JoinHostPort(to.url.Hostname(), port))
	if err != nil {
		return err
	}
	defer conn.Close()
	defer context.AfterFunc(ctx, func() { _ = conn.Close() })()
	session, err := greet(conn, to)
	if err == nil {
		err = handOver(session, to, m)
	}
	if answer, ok := errors.AsType[*textproto.Error](err); ok {
		return &refusal{error: err, final: answer.Code >= 500}
	}
	return err
}

// greet logs in if the address has a user. The library sends a password only over TLS, or to this host.
func greet(conn net.Conn, to endpoint) (*smtp.Client, error) {
	secure := &tls.Config{ServerName: to.url.Hostname(), MinVersion: tls.VersionTLS12}
	if to.url.Scheme == "smtps" {
		conn = tls.Client(conn, secure)
	}
	session, err := smtp.NewClient(conn, secure.ServerName)
	if err != nil {
		return nil, err
	}
	ownName, _ := os.Hostname()
	if err := session.Hello(cmp.Or(ownName, "localhost")); err != nil {
		return nil, err
	}
	// A relay on this host seldom has a certificate that can be verified, and needs none.
	peer, _ := conn.RemoteAddr().(*net.TCPAddr)
	if offered, _ := session.Extension("STARTTLS"); offered && (!peer.IP.IsLoopback() || to.url.User != nil) {
		if err := session.StartTLS(secure); err != nil {
			return nil, err
		}
	}
	if to.url.User == nil {
		return session, nil
	}
	password, _ := to.url.User.Password()
	if len(to.keys) > 0 {
		password = to.keys[0]
	}
	return session, session.Auth(smtp.PlainAuth("", to.url.User.Username(), password, secure.ServerName))
}

// handOver lets those have the mail whose addresses the relay takes, and then reports the others.
func handOver(session *smtp.Client, to endpoint, m *message) error {
	sender, recipients, err := to.addresses()
	if err != nil {
		return err
	}
	if err := session.Mail(sender.Address); err != nil {
		return err
	}
	var taken []string
	var refused error
	for _, each := range recipients {
		if err := session.Rcpt(each.Address); err != nil {
			refused = errors.Join(refused, fmt.Errorf("%s: %w", each.Address, err))
		} else {
			taken = append(taken, each.String())
		}
	}
	if len(taken) == 0 {
		return refused
	}
	data, err := session.Data()
	if err != nil {
		return err
	}
	if err := errors.Join(writeEmail(data, sender, taken, m), data.Close()); err != nil {
		return err
	}
	_ = session.Quit() // The relay has the mail already.
	return refused
}

func writeEmail(out io.Writer, from *mail.Address, to []string, m *message) error {
	// A reader would decode what looks like an encoded word, line breaks included.
	subject := strings.ReplaceAll("[brine] "+oneLine(disarm(m.Summary), longestSubject), "=?", "= ?")
	_, headErr := io.WriteString(out, strings.Join([]string{
		"From: " + from.String(),
		"To: " + strings.Join(to, ",\r\n "),
		"Subject: " + mime.BEncoding.Encode("utf-8", subject),
		"Date: " + m.Time.Format(time.RFC1123Z),
		"Message-ID: <" + m.ID + from.Address[strings.LastIndex(from.Address, "@"):] + ">",
		"Auto-Submitted: auto-generated",
		"MIME-Version: 1.0",
		"Content-Type: text/plain; charset=utf-8",
		"Content-Transfer-Encoding: quoted-printable",
	}, "\r\n")+"\r\n\r\n")
	body := quotedprintable.NewWriter(out)
	_, bodyErr := io.WriteString(body, disarm(strings.TrimSpace(m.Summary+"\n\n"+m.details()))+"\n\n"+m.Link+"\n")
	return errors.Join(headErr, bodyErr, body.Close())
}
