package source

import (
	"archive/zip"
	"bufio"
	"bytes"
	"encoding/binary"
	"errors"
	"fmt"
	"hash/crc32"
	"io"
	"math"
	"path"
	"strings"

	"github.com/klauspost/compress/flate"
)

// The records of a zip, from PKWARE's APPNOTE.TXT 4.3.
const (
	zipLocal      = "PK\x03\x04"
	zipDescriptor = "PK\x07\x08"
	zipDirectory  = "PK\x01\x02"
	zipEnd        = "PK\x05\x06"

	zipEncrypted  = 1 << 0
	zipSizeAtEnd  = 1 << 3
	zipHeaderSize = 30
)

var zipMethods = map[uint16]Decoder{
	zip.Store:   func(r *bufio.Reader) (io.ReadCloser, error) { return io.NopCloser(r), nil },
	zip.Deflate: func(r *bufio.Reader) (io.ReadCloser, error) { return flate.NewReader(r), nil },
	12:          openBzip2,
	93:          openZstd,
	95:          openXZ,
}

// A zipEntry decodes one member, when it is first read.
type zipEntry struct {
	header *zip.FileHeader
	raw    io.Reader
	data   io.ReadCloser
	crc    uint32
}

func (e *zipEntry) Read(p []byte) (int, error) {
	if e.data == nil {
		decode := zipMethods[e.header.Method]
		if e.header.Flags&zipEncrypted != 0 {
			return 0, errors.New("it is encrypted; unpack it first")
		} else if decode == nil {
			return 0, fmt.Errorf("zip compression method %d is not supported; unpack it first", e.header.Method)
		}
		data, err := decode(bufio.NewReaderSize(e.raw, 16<<10))
		if err != nil {
			return 0, unexpected(err)
		}
		e.data = data
	}
	n, err := e.data.Read(p)
	e.crc = crc32.Update(e.crc, crc32.IEEETable, p[:n])
	if errors.Is(err, io.EOF) {
		// In a stream, the checksum may come only after the data.
		if _, err := io.Copy(io.Discard, e.raw); err != nil {
			return n, err
		}
		if e.crc != e.header.CRC32 {
			return n, zip.ErrChecksum
		}
	}
	return n, err
}

func (e *zipEntry) Close() error {
	if e.data == nil {
		return nil
	}
	return e.data.Close()
}

// memberPath cleans a member's name. Windows tools write backslashes.
func memberPath(name string) string { return path.Clean(strings.ReplaceAll(name, `\`, "/")) }

func isFolder(name string) bool { return strings.HasSuffix(name, "/") || strings.HasSuffix(name, `\`) }

// memberName is what messages call a member.
func memberName(archive, member string) string { return archive + "!" + member }

// zipFiles lists a zip by its directory.
func zipFiles(data *io.SectionReader, parent file) ([]file, error) {
	archive, err := zip.NewReader(data, data.Size())
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) {
		return nil, err
	}
	// A zip that was cut can end with the directory of one stored inside it.
	first := int64(math.MaxInt64)
	var files []file
	for i, z := range archive.File {
		if i == 0 {
			if first, err = z.DataOffset(); err != nil {
				return nil, err
			}
		}
		if isFolder(z.Name) || !z.Mode().IsRegular() {
			continue
		}
		p := memberPath(z.Name)
		files = append(files, file{
			name: memberName(parent.name, p), paths: []string{p}, depth: parent.depth + 1,
			stream: func() (io.ReadCloser, error) {
				raw, err := z.OpenRaw()
				return &zipEntry{header: &z.FileHeader, raw: raw}, err
			},
		})
	}
	var head [zipHeaderSize]byte
	if _, err := data.ReadAt(head[:], 0); err != nil || first != zipHeaderSize+int64(le.Uint16(head[26:]))+int64(le.Uint16(head[28:])) {
		return nil, zip.ErrFormat
	}
	return files, nil
}

var le = binary.LittleEndian

// zipMembers yields the files of a zip by their local headers, for a zip that
// is inside a stream or has lost its directory.
func zipMembers(r *bufio.Reader, yield func(member) bool) error {
	for {
		magic, err := r.Peek(len(zipLocal))
		if err != nil {
			return unexpected(err)
		}
		switch string(magic) {
		case zipLocal:
		case zipDirectory, zipEnd:
			_, err := io.Copy(io.Discard, r)
			return err
		default:
			return zip.ErrFormat
		}
		h, err := readZipHeader(r)
		if err != nil {
			return unexpected(err)
		}
		entry := &zipEntry{header: h, raw: sticky(zipData(r, h))}
		more := isFolder(h.Name) || yield(member{h.Name, entry})
		_ = entry.Close()
		if !more {
			return nil
		}
		if _, err := io.Copy(io.Discard, entry.raw); err != nil {
			return err
		}
	}
}

func readZipHeader(r io.Reader) (*zip.FileHeader, error) {
	var b [zipHeaderSize]byte
	if _, err := io.ReadFull(r, b[:]); err != nil {
		return nil, err
	}
	nameLen := int(le.Uint16(b[26:]))
	rest := make([]byte, nameLen+int(le.Uint16(b[28:])))
	if _, err := io.ReadFull(r, rest); err != nil {
		return nil, err
	}
	h := &zip.FileHeader{
		Name: string(rest[:nameLen]), Flags: le.Uint16(b[6:]), Method: le.Uint16(b[8:]),
		CRC32: le.Uint32(b[14:]), CompressedSize64: uint64(le.Uint32(b[18:])),
	}
	for extra := rest[nameLen:]; len(extra) >= 4; {
		const zip64 = 1 // its field holds both sizes, the compressed one second
		end := min(len(extra), 4+int(le.Uint16(extra[2:])))
		if le.Uint16(extra) == zip64 && end >= 20 && h.CompressedSize64 == math.MaxUint32 {
			h.CompressedSize64 = le.Uint64(extra[12:])
		}
		extra = extra[end:]
	}
	return h, nil
}

// zipData returns a member's compressed bytes.
func zipData(r *bufio.Reader, h *zip.FileHeader) io.Reader {
	if h.Flags&zipSizeAtEnd != 0 {
		return &describedData{r: r, header: h}
	}
	left := h.CompressedSize64
	return readerFunc(func(p []byte) (int, error) {
		if left == 0 {
			return 0, io.EOF
		}
		n, err := r.Read(p[:min(uint64(len(p)), left)])
		left -= uint64(n)
		return n, unexpected(err)
	})
}

// describedData reads a member whose size is told only by a descriptor after
// it. The descriptor is known by its signature and by stating the right size,
// so a member of any method can be skipped without being decoded.
type describedData struct {
	r      *bufio.Reader
	header *zip.FileHeader
	size   uint32 // so far; the low half is enough to compare
}

func (d *describedData) Read(p []byte) (int, error) {
	const short, long = 16, 24 // with 32-bit and with 64-bit sizes
	window, err := d.r.Peek(max(long+len(zipLocal), min(len(p), d.r.Buffered())))
	if len(window) >= short && string(window[:4]) == zipDescriptor && le.Uint32(window[8:]) == d.size {
		d.header.CRC32 = le.Uint32(window[4:])
		size := long
		if next := string(window[short:min(len(window), short+4)]); next == zipLocal || next == zipDirectory {
			size = short
		}
		_, _ = d.r.Discard(size) // if it is cut, the next header says so
		return 0, io.EOF
	}
	if len(window) < short && strings.HasPrefix(zipDescriptor, string(window[:min(len(window), 4)])) {
		return 0, unexpected(err)
	}
	n := max(1, len(window)-len(zipDescriptor)+1) // a signature may have begun at the end
	if i := bytes.Index(window[1:], []byte(zipDescriptor)); i >= 0 {
		n = i + 1
	}
	n, err = d.r.Read(p[:min(n, len(p))])
	d.size += uint32(n)
	return n, err
}
