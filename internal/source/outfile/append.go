package outfile

import (
	"bytes"
	"errors"
	"io"
	"os"
	"strings"
)

// An Appender adds whole lines to a file. Each write is on the disk before it returns.
type Appender struct{ file *os.File }

// Append opens path to add lines to it. Half a line at its end would spoil the
// next one too: it is removed if it begins with ours, since it was never
// acknowledged and will be written again, and else ended.
func Append(path, ours string) (a *Appender, removed int64, err error) {
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o666)
	if err != nil {
		return nil, 0, err
	}
	if info, err := file.Stat(); err == nil && info.Mode().IsRegular() && info.Size() > 0 {
		if removed, err = mendLastLine(file, info.Size(), ours); err != nil {
			return nil, 0, errors.Join(err, file.Close())
		}
	}
	return &Appender{file}, removed, nil
}

func mendLastLine(file *os.File, size int64, ours string) (removed int64, err error) {
	const longestLine = 4 << 20 // several times a request
	reader, err := os.Open(file.Name())
	if err != nil {
		return 0, err
	}
	defer reader.Close()
	end, err := io.ReadAll(io.NewSectionReader(reader, max(0, size-longestLine), longestLine))
	if err != nil {
		return 0, err
	}
	last := end[bytes.LastIndexByte(end, '\n')+1:]
	text := string(bytes.TrimRight(last, "\x00")) // a power cut can leave NULs
	switch {
	case len(last) == 0:
	case strings.HasPrefix(text, ours) || strings.HasPrefix(ours, text):
		return int64(len(last)), file.Truncate(size - int64(len(last)))
	default:
		_, err = file.WriteString("\n")
	}
	return 0, err
}

// Write takes back half a line if it fails.
func (a *Appender) Write(p []byte) (int, error) {
	info, err := a.file.Stat()
	if err != nil || !info.Mode().IsRegular() {
		return a.file.Write(p)
	}
	if _, err := a.file.Write(p); err != nil {
		return 0, errors.Join(err, a.file.Truncate(info.Size()))
	}
	return len(p), a.file.Sync()
}

// Close closes the file.
func (a *Appender) Close() error { return a.file.Close() }
