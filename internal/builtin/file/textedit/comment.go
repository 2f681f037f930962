package textedit

import (
	"strings"

	"github.com/brine-sh/brine/internal/data/pyre"
)

// Commenting is the edit of file.comment and file.uncomment.
type Commenting struct {
	Regex string `arg:"regex,required" help:"A regular expression for the start of the lines, without the comment character."`
	Char  string `arg:"char" default:"#" help:"What starts a comment."`
}

// within returns the pattern after a prefix, with its own flags kept first and its anchor dropped.
func (c Commenting) within(prefix string) string {
	flags, pattern := "", c.Regex
	end := strings.IndexByte(pattern, ')')
	if strings.HasPrefix(pattern, "(?") && end > 2 && strings.Trim(pattern[2:end], "aiLmsux") == "" {
		flags, pattern = pattern[:end+1], pattern[end+1:]
	}
	return flags + prefix + "(?:" + strings.TrimLeft(pattern, "^") + ")"
}

// Comment puts the comment character before each line that matches.
func (c Commenting) Comment(text string) (string, error) {
	return editMatching(text, c.within(`^(?!\s*`+pyre.Escape(c.Char)+")"), func(line string) string {
		return c.Char + line
	})
}

// Uncomment takes the comment character from the start of each line that matches after it.
func (c Commenting) Uncomment(text string) (string, error) {
	return editMatching(text, c.within("^"+pyre.Escape(c.Char)+`\s*`), func(line string) string {
		return strings.TrimLeft(line, c.Char)
	})
}

// IsCommented tells whether the pattern occurs after a comment character.
func (c Commenting) IsCommented(text string) (bool, error) {
	return searchLines(c.within(pyre.Escape(c.Char)+`[ \t]*`), text)
}

// IsActive tells whether the pattern starts a line.
func (c Commenting) IsActive(text string) (bool, error) {
	return searchLines(c.within(`^[ \t]*`), text)
}

func searchLines(pattern, text string) (bool, error) {
	return Search(pattern, pyre.Multiline, strings.ReplaceAll(text, "\r\n", "\n"))
}

func editMatching(text, pattern string, edit func(line string) string) (string, error) {
	re, err := pyre.Compile(pattern, 0)
	if err != nil {
		return "", err
	}
	lines := splitLines(text)
	for i, line := range lines {
		if match, err := re.Match(chomp(line) + "\n"); err != nil {
			return "", err
		} else if match != nil {
			lines[i] = edit(line)
		}
	}
	return strings.Join(lines, ""), nil
}
