package file

import (
	"encoding/base64"
	"errors"
	"fmt"
	"strings"

	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/fetch"
	"github.com/brine-sh/brine/internal/host/hostfs"
	"github.com/brine-sh/brine/internal/host/state"
)

type decodeArgs struct {
	Name     string `arg:"name,required" help:"The file's path."`
	Data     string `arg:"encoded_data" help:"The encoded content."`
	Pillar   string `arg:"contents_pillar" help:"The pillar key that holds the encoded content."`
	Encoding string `arg:"encoding_type" default:"base64" help:"The encoding, which can only be base64."`
	Checksum string `arg:"checksum" default:"md5" help:"The type of the hashes in the changes."`
}

func decodeState() *state.Function {
	return state.Declare(decl.Doc{
		Name: "file.decode", Summary: "Keep a file's content the same as some base64 data.",
		Example: "{name: /etc/krb5.keytab, contents_pillar: 'kerberos:keytab'}",
	}, func(step *state.Step, args decodeArgs) (state.Plan, error) {
		data, err := args.decoded(step)
		if err != nil {
			return state.Plan{}, err
		}
		wanted, err := fetch.Hash(strings.NewReader(data), args.Checksum)
		if err != nil {
			return state.Plan{}, err
		}
		path, outcome := hostfs.ExpandUser(args.Name), done("File was updated.", "old", nil, "new", wanted.Hex)
		var predicted *value.Dict
		if present, err := fetch.HashFile(path, args.Checksum); present == wanted {
			return nothingToDo("File is in the correct state.")
		} else if err == nil {
			predicted = outcome.Changes
			predicted.Set("old", present.Hex)
		}
		return pending("File is set to be updated.", predicted, outcome, func() error { return hostfs.Rewrite(path, data) })
	})
}

func (a decodeArgs) decoded(step *state.Step) (string, error) {
	if (a.Data == "") == (a.Pillar == "") {
		return "", errors.New("give exactly one of 'encoded_data' and 'contents_pillar'")
	}
	if a.Encoding != "base64" {
		return "", fmt.Errorf("encoding_type must be base64, not '%s'", a.Encoding)
	}
	if a.Pillar != "" {
		found, err := pillarValue(step, a.Pillar)
		if err != nil {
			return "", err
		}
		a.Data = value.Str(found)
	}
	data, err := base64.StdEncoding.DecodeString(strings.Join(strings.Fields(a.Data), ""))
	return string(data), err
}

func pillarValue(step *state.Step, key string) (any, error) {
	found, err := inlineArgs{Pillar: []string{key}, Delimiter: ":"}.fromPillar(step)
	if found == nil && err == nil {
		err = fmt.Errorf("pillar %s is None", key)
	}
	return found, err
}
