// Package random makes secrets, and numbers that a seed decides.
package random

import (
	"crypto/rand"
	"encoding/base64"
	"errors"
	"fmt"
	"math/big"

	"github.com/GehirnInc/crypt"
	"github.com/GehirnInc/crypt/md5_crypt"
	"github.com/GehirnInc/crypt/sha256_crypt"
	"github.com/GehirnInc/crypt/sha512_crypt"

	"github.com/brine-sh/brine/internal/builtin/hashutil"
	"github.com/brine-sh/brine/internal/data/decl"
	"github.com/brine-sh/brine/internal/data/pyrandom"
	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/lang/module"
)

// Functions returns the random functions.
func Functions() []*module.Function {
	return []*module.Function{
		module.Declare(decl.Doc{
			Name: "random.get_str", Summary: "Return random text that is fit for a secret.",
			Example: "{length: 32, punctuation: false}",
		}, getString),
		module.Declare(decl.Doc{
			Name: "random.hash", Summary: "Return a value's hash, in hex.", Example: "{value: web1, algorithm: md5}",
		}, hash),
		module.Declare(decl.Doc{
			Name: "random.str_encode", Summary: "Return text in base64.", Example: "{value: hello}",
		}, encode),
		module.Declare(decl.Doc{
			Name: "random.shadow_hash", Summary: "Return a password's hash for /etc/shadow.",
			Example: "{crypt_salt: abcdefgh, password: secret}",
		}, shadowHash),
		module.Declare(decl.Doc{
			Name: "random.rand_int", Summary: "Return a whole number between two others, both included.",
			Example: "{start: 0, end: 59, seed: web1}",
		}, integer),
		module.Declare(decl.Doc{
			Name: "random.seed", Summary: "Return a number that is always the same for this host.", Example: "{range: 60}",
		}, seeded),
		module.Declare(decl.Doc{
			Name: "random.sample", Summary: "Pick some of a list's items.", Example: "{value: [a, b, c], size: 2}",
		}, sample),
		module.Declare(decl.Doc{
			Name: "random.shuffle", Summary: "Return a list's items in another order.",
			Example: "{value: [a, b, c], seed: web1}",
		}, shuffle),
	}
}

const (
	lowercase   = "abcdefghijklmnopqrstuvwxyz"
	uppercase   = "ABCDEFGHIJKLMNOPQRSTUVWXYZ"
	digits      = "0123456789"
	punctuation = "!\"#$%&'()*+,-./:;<=>?@[\\]^_`{|}~"
	whitespace  = " \t\n\r\v\f"

	longestText = 1 << 20
)

// Text returns a secret made of the given characters.
func Text(length int, characters string) (string, error) {
	choices := []rune(characters)
	if len(choices) == 0 {
		return "", errors.New("there are no characters to choose from")
	}
	if length < 0 || length > longestText {
		return "", fmt.Errorf("'length' must be from 0 to %d", longestText)
	}
	text := make([]rune, length)
	for i := range text {
		at, err := rand.Int(rand.Reader, big.NewInt(int64(len(choices))))
		if err != nil {
			return "", err
		}
		text[i] = choices[at.Int64()]
	}
	return string(text), nil
}

func getString(_ *module.Call, args struct {
	Length      int    `arg:"length" default:"20" help:"The number of characters."`
	Chars       string `arg:"chars" help:"The characters to choose from, in place of the classes."`
	Lowercase   bool   `arg:"lowercase" default:"true" help:"Use a to z."`
	Uppercase   bool   `arg:"uppercase" default:"true" help:"Use A to Z."`
	Digits      bool   `arg:"digits" default:"true" help:"Use 0 to 9."`
	Punctuation bool   `arg:"punctuation" default:"true" help:"Use ASCII punctuation."`
	Whitespace  bool   `arg:"whitespace" help:"Use spaces, tabs and line breaks."`
	Printable   bool   `arg:"printable" help:"Use all of those, whatever else is given."`
}) (any, error) {
	if args.Chars != "" && !args.Printable {
		return Text(args.Length, args.Chars)
	}
	var characters string
	for class, wanted := range map[string]bool{
		lowercase: args.Lowercase, uppercase: args.Uppercase, digits: args.Digits, punctuation: args.Punctuation,
		whitespace: args.Whitespace,
	} {
		if wanted || args.Printable {
			characters += class
		}
	}
	return Text(args.Length, characters)
}

func hash(_ *module.Call, args struct {
	Value     string `arg:"value,required" help:"The text."`
	Algorithm string `arg:"algorithm" default:"sha512" help:"md5, sha1, sha224, sha256, sha384 or sha512."`
}) (any, error) {
	return hashutil.Digest(args.Algorithm, args.Value)
}

func encode(_ *module.Call, args struct {
	Value   value.Text `arg:"value,required" help:"The text."`
	Encoder string     `arg:"encoder" default:"base64" help:"Only base64."`
}) (any, error) {
	if args.Encoder != "base64" {
		return nil, fmt.Errorf("there is no encoder '%s', only base64", args.Encoder)
	}
	return args.Value.Derive(base64.StdEncoding.EncodeToString([]byte(args.Value.S))), nil
}

func shadowHash(_ *module.Call, args struct {
	Salt      string  `arg:"crypt_salt" help:"The salt. The default is a random one."`
	Password  *string `arg:"password" help:"The password. The default is a random one."`
	Algorithm string  `arg:"algorithm" default:"sha512" help:"sha512, sha256 or md5."`
}) (any, error) {
	scheme, ok := map[string]struct {
		prefix string
		new    func() crypt.Crypter
	}{"sha512": {
		"$6$", sha512_crypt.New,
	}, "sha256": {"$5$", sha256_crypt.New}, "md5": {"$1$", md5_crypt.New}}[args.Algorithm]
	if !ok {
		return nil, fmt.Errorf("brine has no password hash '%s', only sha512, sha256 and md5", args.Algorithm)
	}
	if args.Password == nil {
		args.Password = new(rand.Text())
	}
	if args.Salt == "" {
		args.Salt = rand.Text()
	}
	return scheme.new().Generate([]byte(*args.Password), []byte(scheme.prefix+args.Salt))
}

func below(limit int, seed any) (int, error) {
	if limit <= 0 {
		return 0, errors.New("the range has no numbers, or too many")
	}
	source, err := pyrandom.New(seed)
	if err != nil {
		return 0, err
	}
	return source.Below(limit), nil
}

type seeding struct {
	Seed any `arg:"seed" help:"A number or text that decides the outcome."`
}

func integer(_ *module.Call, args struct {
	Start int `arg:"start" default:"1" help:"The least number."`
	End   int `arg:"end" default:"10" help:"The greatest number."`
	seeding
}) (any, error) {
	drawn, err := below(args.End-args.Start+1, args.Seed)
	return args.Start + drawn, err
}

func seeded(call *module.Call, args struct {
	Range int `arg:"range" default:"10" help:"The number is at least 0, and less than this."`
	Seed  any `arg:"hash" help:"What decides it. The default is the id grain."`
}) (any, error) {
	if args.Seed == nil {
		args.Seed = call.Grains().Get("id")
	}
	return below(args.Range, args.Seed)
}

func (s seeding) sample(items []any, size int) (any, error) {
	if size < 0 || size > len(items) {
		return nil, fmt.Errorf("'size' must be from 0 to %d", len(items))
	}
	if s.Seed != nil {
		s.Seed, _ = hashutil.Digest("sha512", value.Str(s.Seed))
	}
	source, err := pyrandom.New(s.Seed)
	if err != nil {
		return nil, err
	}
	return source.Sample(items, size), nil
}

type population struct {
	Items []any `arg:"value,required" help:"The list."`
}

func sample(_ *module.Call, args struct {
	population
	Size int `arg:"size,required" help:"How many to pick."`
	seeding
}) (any, error) {
	return args.sample(args.Items, args.Size)
}

func shuffle(_ *module.Call, args struct {
	population
	seeding
}) (any, error) {
	return args.sample(args.Items, len(args.Items))
}
