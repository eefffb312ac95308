package source

import (
	"bufio"
	"bytes"
	"path"
	"slices"
	"strconv"
	"strings"
)

const (
	tarBlock  = 512
	sniffSize = 4 << 10
	// rescueSize is how far a file that does not look like a log is searched
	// for a sign that it is one.
	rescueSize = bufferSize
)

// peekHead returns the first bytes of r. On a live pipe it does not wait for
// more than a line of text.
func peekHead(r *bufio.Reader, live bool) ([]byte, error) {
	for want := 1; live && want < tarBlock; want = r.Buffered() + 1 {
		if _, err := r.Peek(want); err != nil {
			break
		}
		head, _ := r.Peek(min(r.Buffered(), sniffSize))
		if bytes.IndexByte(head, '\n') >= 0 && !isBinary(head) || len(head) >= tarBlock {
			return head, nil
		}
	}
	return r.Peek(sniffSize)
}

func isZip(head []byte) bool {
	return bytes.HasPrefix(head, []byte(zipLocal)) || bytes.HasPrefix(head, []byte(zipEnd))
}

// isTar goes by the header's checksum, since the oldest format has no magic.
func isTar(head []byte) bool {
	if len(head) < tarBlock {
		return len(head) > 262 && string(head[257:262]) == "ustar" && bytes.IndexByte(head, 0) >= 0
	}
	want, err := strconv.ParseInt(strings.Trim(string(head[148:156]), " \x00"), 8, 32)
	if err != nil {
		return false
	}
	sum := int64(0)
	for i, c := range head[:tarBlock] {
		if i >= 148 && i < 156 {
			c = ' '
		}
		sum += int64(c)
	}
	return sum == want
}

// opaque lists formats that may hold logs and are not read.
var opaque = []struct{ magic, text string }{
	{"LPKSHHRH", "a binary systemd journal; print it with journalctl --file"},
	{"7z\xbc\xaf\x27\x1c", "a 7z archive, which is not supported; unpack it first"},
	{"Rar!\x1a\x07", "a RAR archive, which is not supported; unpack it first"},
	{"\x04\x22\x4d\x18", "compressed with lz4, which is not supported; decompress it first"},
	{"LZIP\x01", "compressed with lzip, which is not supported; decompress it first"},
	{"\x1f\x9d", "compressed with compress (.Z), which is not supported; decompress it first"},
}

// otherText lists the extensions of text that is not a log.
var otherText = strings.Fields(`.yaml .yml .toml .ini .conf .service .pem .crt .key .html .css .js .svg .go .py .sh`)

// markers are found in any log that holds traces, in most wrappers.
var markers = []string{"Trace[", "trace[", "took too long", `{"level":"`}

// notLog says why the file that r begins is not a log, or returns nil.
func notLog(r *bufio.Reader, head []byte, name string, named bool) *Reason {
	for _, o := range opaque {
		if bytes.HasPrefix(head, []byte(o.magic)) {
			return &Reason{Text: o.text, Opaque: true}
		}
	}
	if !hasUTF16Mark(head) && isFullOfNULs(head) {
		return &Reason{Text: "full of NUL bytes, so likely UTF-16 without a byte order mark; convert it to UTF-8, as with iconv", Opaque: true}
	}
	var why *Reason
	if isBinary(head) && !hasUTF16Mark(head) {
		why = &Reason{Text: "binary data, not a log"}
	} else if ext := strings.ToLower(path.Ext(name)); !named && slices.Contains(otherText, ext) {
		why = &Reason{Text: "a " + ext + " file, not a log"}
	}
	if why == nil {
		return nil
	}
	// A log can begin with damage, or have binary framing around its lines.
	more, _ := r.Peek(rescueSize)
	for _, m := range markers {
		if bytes.Contains(more, []byte(m)) {
			return nil
		}
	}
	return why
}

// isBinary reports whether over 2% of head is control characters that text
// does not use; in random bytes it is 10%. A run of NULs counts once, since a
// crash leaves one in a log.
func isBinary(head []byte) bool {
	odd, total := 0, 0
	for i, c := range head {
		if c == 0 && i > 0 && head[i-1] == 0 {
			continue
		}
		total++
		if c < '\a' || c > '\r' && c < ' ' && c != 0x1b {
			odd++
		}
	}
	return odd*50 > total
}

func hasUTF16Mark(head []byte) bool {
	return bytes.HasPrefix(head, []byte("\xff\xfe")) || bytes.HasPrefix(head, []byte("\xfe\xff"))
}

// isFullOfNULs reports whether about every other byte of head is a NUL.
func isFullOfNULs(head []byte) bool {
	nuls := bytes.Count(head, []byte{0})
	return 5*nuls > 2*len(head) && 20*bytes.Count(head, []byte{0, 0}) < nuls
}

// skipNULs discards a run of NULs.
func skipNULs(r *bufio.Reader) error { return skipNULsWithin(r, func(int64) error { return nil }) }

// skipNULsWithin stops early if limit objects to the length so far.
func skipNULsWithin(r *bufio.Reader, limit func(int64) error) error {
	var zeros [tarBlock]byte
	for skipped := int64(0); ; {
		if err := limit(skipped); err != nil {
			return err
		}
		if _, err := r.Peek(1); err != nil {
			return err
		}
		buf, _ := r.Peek(r.Buffered())
		rest := buf
		for bytes.HasPrefix(rest, zeros[:]) {
			rest = rest[len(zeros):]
		}
		rest = bytes.TrimLeft(rest, "\x00")
		_, _ = r.Discard(len(buf) - len(rest))
		skipped += int64(len(buf))
		if len(rest) > 0 {
			return nil
		}
	}
}
