package docker

import (
	"archive/tar"
	"cmp"
	"compress/gzip"
	"encoding/base64"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/ulikunitz/xz"

	"github.com/brine-sh/brine/internal/data/value"
	"github.com/brine-sh/brine/internal/host/fetch"
	"github.com/brine-sh/brine/internal/host/hostfs"
	"github.com/brine-sh/brine/internal/lang/module"
	"github.com/brine-sh/brine/internal/sys/atomicfile"
)

func fileFunctions() []*module.Function {
	return []*module.Function{
		declare("copy_to", "Copy a file into a container. A file that it replaces keeps its owner and mode.",
			"{name: web, source: 'salt://app.conf', dest: /etc/app.conf}", copyTo),
		declare("copy_from", "Copy a file out of a container.", "{name: web, source: /etc/app.conf, dest: /tmp}",
			copyFrom).Alias("docker.cp"),
		declare("save", "Write an image to an archive. The file is private.", "{name: 'app:2', path: /tmp/app.tar.gz}",
			func(e engine, args saveArgs) (any, error) { return args.save(e, imagePath(args.Name)+"/get") }),
		declare("export", "Write a container's files to an archive. The file is private.",
			"{name: web, path: /tmp/web.tar}",
			func(e engine, args saveArgs) (any, error) { return args.save(e, containerPath(args.Name)+"/export") }),
		declare("import", "Make an image of an archive of files.", "{source: /tmp/web.tar, repository: web}", importFiles),
	}
}

// destinationArgs say what may be done to make room for a file.
type destinationArgs struct {
	Overwrite bool `arg:"overwrite" help:"Replace a file that is there."`
	Makedirs  bool `arg:"makedirs" help:"Make missing directories."`
}

func (a destinationArgs) allow(path string, exists, hasParent bool) error {
	switch {
	case !filepath.IsAbs(path):
		return fmt.Errorf("%s is not an absolute path", path)
	case exists && !a.Overwrite:
		return fmt.Errorf("%s exists; set 'overwrite' to True to replace it", path)
	case !hasParent && !a.Makedirs:
		return fmt.Errorf("the directory of %s does not exist; set 'makedirs' to True to make it", path)
	}
	return nil
}

func (a destinationArgs) prepareHere(path string) error {
	if err := a.allow(path, hostfs.Exists(path), hostfs.IsDir(filepath.Dir(path))); err != nil {
		return err
	}
	return os.MkdirAll(filepath.Dir(path), 0o755)
}

type pathStat struct {
	Mode       fs.FileMode
	LinkTarget string
}

// stat follows links, and returns where they lead. The description is nil if nothing is there.
func (e engine) stat(id, path string) (string, *pathStat, error) {
	response, err := e.open(http.MethodHead, withQuery(containerPath(id)+"/archive", "path", path), nil, nil)
	if isMissing(err) {
		return path, nil, nil
	} else if err != nil {
		return "", nil, err
	}
	response.Body.Close()
	var found pathStat
	err = json.NewDecoder(base64.NewDecoder(base64.StdEncoding,
		strings.NewReader(response.Header.Get("X-Docker-Container-Path-Stat")))).Decode(&found)
	// The daemon gives the end of a whole chain of links.
	if err == nil && found.Mode&fs.ModeSymlink != 0 && found.LinkTarget != path {
		return e.stat(id, found.LinkTarget)
	}
	return path, &found, err
}

func (e engine) readFile(id, path string, read func(*tar.Header, io.Reader) error) error {
	response, err := e.open(http.MethodGet, withQuery(containerPath(id)+"/archive", "path", path), nil, nil)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	archive := tar.NewReader(response.Body)
	header, err := archive.Next()
	if err != nil {
		return err
	}
	return read(header, archive)
}

func (e engine) unpackInto(id, dir string, write func(*tar.Writer) error) error {
	return streamArchive(write, func(archive io.Reader) error {
		_, err := e.send(http.MethodPut,
			withQuery(containerPath(id)+"/archive", "path", dir, "noOverwriteDirNonDir", true), archive, tarHeader())
		return err
	})
}

type copyArgs struct {
	nameArg
	Source string `arg:"source,required" help:"The file."`
	Dest   string `arg:"dest,required" help:"Its new path, or a directory for it."`
}

func copyTo(e engine, args struct {
	copyArgs
	Driver string `arg:"exec_driver" help:"Has no effect: the daemon makes the copy."`
	destinationArgs
}) (any, error) {
	container, missing := existing(e.container, args.Name)
	source, err := fetch.Path(e.call, args.Source, fetch.Env(e.call, ""))
	if err = cmp.Or(missing, err); err != nil {
		return nil, err
	}
	id := container.GetString("Id")
	dest, there, err := e.stat(id, args.Dest)
	if there != nil && there.Mode.IsDir() {
		name, _, _ := strings.Cut(filepath.Base(args.Source), "?")
		dest, there, err = e.stat(id, filepath.Join(dest, name))
	}
	// The archive goes into the nearest directory that exists, which may be a volume under a read-only root.
	dir, parent, parentErr := e.stat(id, filepath.Dir(dest))
	if err = cmp.Or(err, parentErr, args.allow(dest, there != nil, parent != nil)); err != nil {
		return nil, err
	}
	name := filepath.Base(dest)
	for parent == nil && err == nil && dir != "/" {
		name = filepath.Join(filepath.Base(dir), name)
		dir, parent, err = e.stat(id, filepath.Dir(dir))
	}
	like := &tar.Header{Mode: 0o644}
	if there != nil && err == nil {
		// Only an archive tells a file's owner.
		err = e.readFile(id, dest, func(old *tar.Header, _ io.Reader) error {
			like = old
			return nil
		})
	}
	if err != nil {
		return nil, err
	}
	return true, e.unpackInto(id, dir, func(archive *tar.Writer) error {
		return addFileLike(archive, name, hostfs.Realpath(source), like)
	})
}

func copyFrom(e engine, args struct {
	copyArgs
	destinationArgs
}) (any, error) {
	container, err := existing(e.container, args.Name)
	if err != nil {
		return nil, err
	}
	source, there, err := e.stat(container.GetString("Id"), args.Source)
	if err != nil || there == nil || !there.Mode.IsRegular() {
		return nil, cmp.Or(err, fmt.Errorf("%s is not a regular file in the container", args.Source))
	}
	if hostfs.IsDir(args.Dest) {
		args.Dest = filepath.Join(args.Dest, filepath.Base(args.Source))
	}
	if err := args.prepareHere(args.Dest); err != nil {
		return nil, err
	}
	return true, e.readFile(container.GetString("Id"), source, func(_ *tar.Header, content io.Reader) error {
		// A container must not make a file on the host setuid, or writable by others.
		return atomicfile.WriteFrom(args.Dest, content, there.Mode&0o755)
	})
}

type saveArgs struct {
	nameArg
	Path string `arg:"path,required" help:"The archive's path."`
	destinationArgs
	Compression string   `arg:"compression" help:"gzip or xz. By default it goes by the archive's name."`
	_           struct{} `unsupported:"push"`
}

// compress copies in the wanted compression.
func (a saveArgs) compress(to io.Writer, from io.Reader) (err error) {
	var packer io.WriteCloser
	switch kind := cmp.Or(a.Compression, strings.TrimPrefix(filepath.Ext(a.Path), ".")); {
	case kind == "gzip" || kind == "gz" || kind == "tgz":
		packer = gzip.NewWriter(to)
	case kind == "xz" || kind == "txz" || kind == "lzma":
		if packer, err = xz.NewWriter(to); err != nil {
			return err
		}
	case a.Compression != "" || strings.HasSuffix(kind, "bz2"):
		return fmt.Errorf("brine compresses with gzip and xz, not %s", cmp.Or(a.Compression, "bzip2"))
	default:
		_, err = io.Copy(to, from)
		return err
	}
	_, err = io.Copy(packer, from)
	return errors.Join(err, packer.Close())
}

func (a saveArgs) save(e engine, path string) (any, error) {
	began := time.Now()
	if err := a.prepareHere(a.Path); err != nil {
		return nil, err
	}
	response, err := e.open(http.MethodGet, path, nil, nil)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	packed, pipe := io.Pipe()
	defer packed.Close()
	go func() { pipe.CloseWithError(a.compress(pipe, response.Body)) }()
	if err := atomicfile.WriteFrom(a.Path, packed, 0o600); err != nil {
		return nil, err
	}
	info, err := os.Stat(a.Path)
	if err != nil {
		return nil, err
	}
	report := value.DictOf("Path", a.Path, "Size", info.Size(), "Size_Human", humanSize(int(info.Size())))
	return timed(report, began), nil
}

func importFiles(e engine, args struct {
	Source string `arg:"source,required" help:"The archive: a path, a URL or a salt:// source."`
	referenceArgs
	Raw bool `arg:"api_response" help:"Return Docker's own messages too."`
}) (any, error) {
	began := time.Now()
	repository, tag := splitTag(args.reference())
	done, err := e.upload(withQuery("/images/create", "fromSrc", "-", "repo", repository, "tag", tag), args.Source,
		fetch.Env(e.call, ""))
	if err != nil || len(done.messages) == 0 {
		return nil, cmp.Or(err, errors.New("the import ended without an image"))
	}
	report := done.report(began, args.Raw)
	report.Update(nonEmpty(value.DictOf("Id", done.messages[len(done.messages)-1].Status, "Image", args.reference())))
	return report, nil
}
