package roster

import (
	"slices"

	"github.com/klauspost/compress/s2"
)

// Shorter grains are not worth packing, and would make a poor sample.
const shortestPacked = 1 << 10

// packer compresses the text of grains. A fleet's are much alike, so the first agent's are the dictionary for all.
type packer struct {
	sample *s2.Dict
}

// packedText is plain if it has no sample.
type packedText struct {
	data   []byte
	sample *s2.Dict
}

func (p *packer) pack(text []byte) packedText {
	if len(text) < shortestPacked {
		return packedText{data: text}
	}
	if p.sample == nil {
		p.sample = s2.MakeDict(text, nil)
	}
	// Encode's result has room for the whole text.
	return packedText{slices.Clone(p.sample.Encode(nil, text)), p.sample}
}

func (t packedText) unpack() ([]byte, error) {
	if t.sample == nil {
		return t.data, nil
	}
	return t.sample.Decode(nil, t.data)
}
