package fleet

import (
	"bytes"
	"errors"
	"math"
	"math/big"
	"unicode/utf8"

	"github.com/vmihailenco/msgpack/v5"
	"github.com/vmihailenco/msgpack/v5/msgpcode"

	"github.com/brine-sh/brine/internal/data/value"
)

const deepest = 200

// unpacker reads MessagePack into values, and keeps the order of keys.
type unpacker struct {
	*msgpack.Decoder
	source *bytes.Reader
}

func unpack(data []byte) (any, error) {
	source := bytes.NewReader(data)
	item, err := unpacker{msgpack.NewDecoder(source), source}.item(0)
	if err == nil && source.Len() > 0 {
		err = errors.New("it is not one MessagePack value")
	}
	return item, err
}

func (u unpacker) item(depth int) (any, error) {
	code, err := u.PeekCode()
	switch {
	case err != nil:
		return nil, err
	case depth > deepest:
		return nil, errors.New("it is nested too deeply")
	case msgpcode.IsFixedMap(code) || code == msgpcode.Map16 || code == msgpcode.Map32:
		return u.mapping(depth + 1)
	case msgpcode.IsFixedArray(code) || code == msgpcode.Array16 || code == msgpcode.Array32:
		return u.list(depth + 1)
	case msgpcode.IsExt(code):
		return u.extension()
	}
	scalar, err := u.DecodeInterfaceLoose()
	switch scalar := scalar.(type) {
	case int64:
		return int(scalar), err
	case uint64:
		if scalar > math.MaxInt {
			return new(big.Int).SetUint64(scalar), err
		}
		return int(scalar), err
	case string:
		if !utf8.ValidString(scalar) {
			return []byte(scalar), err
		}
	}
	return scalar, err
}

func (u unpacker) mapping(depth int) (any, error) {
	count, err := u.DecodeMapLen()
	mapping := value.NewDict()
	for range count {
		key, err := u.item(depth)
		if err != nil {
			return nil, err
		}
		switch key.(type) {
		case *value.Dict, *value.List, []byte:
			key = value.Str(key)
		}
		item, err := u.item(depth)
		if err != nil {
			return nil, err
		}
		mapping.Set(key, item)
	}
	return mapping, err
}

func (u unpacker) list(depth int) (any, error) {
	count, err := u.DecodeArrayLen()
	list := value.NewList()
	for range count {
		item, err := u.item(depth)
		if err != nil {
			return nil, err
		}
		list.Append(item)
	}
	return list, err
}

// extension returns the text in which Salt packs a date.
func (u unpacker) extension() (any, error) {
	_, size, err := u.DecodeExtHeader()
	if err != nil || size > u.source.Len() {
		return nil, errors.Join(errors.New("it ends too soon"), err)
	}
	text := make([]byte, size)
	err = u.ReadFull(text)
	return string(text), err
}
