package docker

import (
	"archive/tar"
	"bufio"
	"cmp"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/moby/patternmatcher"
	"github.com/moby/patternmatcher/ignorefile"

	"github.com/brine-sh/brine/internal/host/hostfs"
)

const (
	ignoreFile = ".dockerignore"
	// outsideDockerfile is the name in the archive of a Dockerfile from outside the directory.
	outsideDockerfile = ".dockerfile.brine"
)

// streamArchive hands send a tar while write fills it. A failure to write comes first: it is why sending failed.
func streamArchive(write func(*tar.Writer) error, send func(io.Reader) error) error {
	reader, pipe := io.Pipe()
	written := make(chan error, 1)
	go func() {
		buffer := bufio.NewWriterSize(pipe, 64<<10)
		archive := tar.NewWriter(buffer)
		err := write(archive)
		if err == nil {
			err = cmp.Or(archive.Close(), buffer.Flush())
		}
		pipe.CloseWithError(err)
		written <- err
	}()
	err := send(reader)
	reader.Close()
	if writeErr := <-written; writeErr != nil && !errors.Is(writeErr, io.ErrClosedPipe) {
		return writeErr
	}
	return err
}

func addContent(archive *tar.Writer, name, content string) error {
	if err := archive.WriteHeader(&tar.Header{Name: name, Mode: 0o644, Size: int64(len(content))}); err != nil {
		return err
	}
	_, err := io.WriteString(archive, content)
	return err
}

// addFile adds what is at path as it is, a link too, but as root's. A mode of 0 stands for its own.
func addFile(archive *tar.Writer, name, path string, mode fs.FileMode) error {
	return addFileLike(archive, name, path, &tar.Header{Mode: int64(mode.Perm())})
}

// addFileLike gives the file the owner of like, and its mode if it has one.
func addFileLike(archive *tar.Writer, name, path string, like *tar.Header) error {
	info, err := os.Lstat(path)
	if err != nil || info.Mode()&fs.ModeSocket != 0 {
		return err
	}
	target, _ := os.Readlink(path) // Only a link has one.
	header, err := tar.FileInfoHeader(info, target)
	if err != nil {
		return err
	}
	header.Name, header.Mode = name, cmp.Or(like.Mode, header.Mode)
	header.Uid, header.Gid, header.Uname, header.Gname = like.Uid, like.Gid, "", ""
	if err := archive.WriteHeader(header); err != nil || !info.Mode().IsRegular() {
		return err
	}
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	_, err = io.CopyN(archive, file, header.Size)
	return err
}

// buildContext is a directory to build from.
type buildContext struct {
	dir string
	// dockerfile is a name in the archive. outside is the file's own path, if that is not in dir.
	dockerfile, outside string
	patterns            []string
}

func openContext(dir, dockerfile string) (buildContext, error) {
	c := buildContext{dir: hostfs.Realpath(dir), dockerfile: dockerfile}
	if !hostfs.IsDir(c.dir) {
		return c, errors.New("it is not a directory")
	}
	if dockerfile != "" {
		if !filepath.IsAbs(dockerfile) {
			dockerfile = filepath.Join(c.dir, dockerfile)
		}
		if !hostfs.IsFile(dockerfile) {
			return c, fmt.Errorf("there is no Dockerfile at %s", dockerfile)
		}
		c.dockerfile, _ = filepath.Rel(c.dir, hostfs.Realpath(dockerfile))
		if !filepath.IsLocal(c.dockerfile) {
			c.dockerfile, c.outside = outsideDockerfile, hostfs.Realpath(dockerfile)
		}
	}
	rules, err := os.Open(filepath.Join(c.dir, ignoreFile))
	if errors.Is(err, fs.ErrNotExist) {
		return c, nil
	} else if err != nil {
		return c, err
	}
	defer rules.Close()
	c.patterns, err = ignorefile.ReadAll(rules)
	return c, err
}

// write leaves out what .dockerignore names. That file and the Dockerfile always go, and the daemon drops them if they
// are named.
func (c buildContext) write(archive *tar.Writer) error {
	patterns := append(slices.Clone(c.patterns), "!"+cmp.Or(c.dockerfile, "Dockerfile"), "!"+ignoreFile)
	if c.outside != "" {
		if err := c.writeOutsider(archive); err != nil {
			return err
		}
		patterns = append(patterns, ignoreFile)
	}
	ignored, err := patternmatcher.New(patterns)
	if err != nil {
		return fmt.Errorf("%s: %w", ignoreFile, err)
	}
	return filepath.WalkDir(c.dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || path == c.dir {
			return err
		}
		name, _ := filepath.Rel(c.dir, path) // Both are absolute.
		switch skip, err := ignored.MatchesOrParentMatches(name); {
		case err != nil:
			return fmt.Errorf("%s: %w", ignoreFile, err)
		case !skip:
			return addFile(archive, name, path, 0)
		case entry.IsDir() && !mayExcept(ignored, name):
			return filepath.SkipDir
		}
		return nil
	})
}

func (c buildContext) writeOutsider(archive *tar.Writer) error {
	rules := append(slices.Clone(c.patterns), outsideDockerfile)
	if !hostfs.Exists(filepath.Join(c.dir, ignoreFile)) {
		rules = append(rules, ignoreFile)
	}
	return cmp.Or(addContent(archive, ignoreFile, strings.Join(rules, "\n")+"\n"),
		addFile(archive, outsideDockerfile, c.outside, 0))
}

// mayExcept tells whether a pattern with ! could bring back something in an ignored directory.
func mayExcept(ignored *patternmatcher.PatternMatcher, dir string) bool {
	return slices.ContainsFunc(ignored.Patterns(), func(pattern *patternmatcher.Pattern) bool {
		text := pattern.String()
		return pattern.Exclusion() && (strings.HasPrefix(text, dir+"/") || strings.ContainsAny(text, `*?[\`))
	})
}
