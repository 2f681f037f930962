package vault

import (
	"context"
	"fmt"
	"strings"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/wire"
)

// secrets is the vault driver. Its keys are PATH/FIELD or PATH?FIELD.
type secrets func(wire.VaultRequest) (wire.VaultReply, error)

func splitField(key string) (path, field string) {
	if path, field, ok := strings.Cut(key, "?"); ok {
		return path, field
	}
	at := strings.LastIndex(key, "/")
	return key[:max(at, 0)], key[at+1:]
}

func (s secrets) read(path string) (*value.Dict, error) {
	reply, err := s(wire.VaultRequest{Action: wire.VaultRead, Path: path})
	return reply.Data, err
}

// GetSDB returns a whole secret if the key is the path of one.
func (s secrets) Get(key string) (any, error) {
	path, field := splitField(key)
	if strings.Contains(path, "/") {
		if secret, err := s.read(path); secret != nil || err != nil {
			return secret.Get(field), err
		}
	}
	whole, err := s.read(path + "/" + field)
	if whole == nil {
		return nil, err
	}
	return whole, nil
}

// Set keeps the secret's other fields, which Salt's drops.
func (s secrets) Set(key string, item any) (any, error) {
	return true, s.edit(key, func(secret *value.Dict, field string) { secret.Set(field, item) })
}

func (s secrets) Delete(key string) error {
	return s.edit(key, func(secret *value.Dict, field string) { secret.Delete(field) })
}

func (s secrets) edit(key string, change func(secret *value.Dict, field string)) error {
	path, field := splitField(key)
	secret, err := s.read(path)
	if err != nil {
		return err
	}
	secret = secret.Clone()
	request := wire.VaultRequest{Action: wire.VaultWrite, Path: path, Data: secret}
	change(secret, field)
	if secret.Len() == 0 {
		request = wire.VaultRequest{Action: wire.VaultDelete, Path: path}
	}
	_, err = s(request)
	return err
}

// SDBSetting returns a credential of this machine's own: as it is, or from Vault if it is an sdb address.
func SDBSetting(ctx context.Context, opts *value.Dict, setting string) (string, error) {
	rest, isAddress := strings.CutPrefix(setting, scheme)
	if !isAddress {
		return setting, nil
	}
	name, key, _ := strings.Cut(rest, "/")
	if opts.GetDict(name).GetString("driver") != "vault" {
		return "", fmt.Errorf("%s names no sdb profile with the driver env or vault", setting)
	}
	client, err := Open(opts)
	if err != nil {
		return "", err
	}
	found, err := secrets(func(request wire.VaultRequest) (wire.VaultReply, error) {
		return client.Vault(ctx, request)
	}).Get(key)
	text, isText := value.AsString(found)
	if err == nil && !isText {
		err = fmt.Errorf("there is no text at %s", setting)
	}
	return text, err
}
