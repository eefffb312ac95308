package converter

import (
	"bytes"
	"strings"

	"github.com/log2span/log2span/converter/internal/clock"
	"github.com/log2span/log2span/converter/internal/format"
)

// A lastTime finds the time of the latest line that prints one, whatever that line says.
type lastTime struct {
	at format.LineTime
	// unseen is the part of a run of lines that has not been asked about, and offset is where it begins.
	unseen []byte
	offset int64
}

// before returns the last time that is printed before an offset. It looks at no line twice.
func (l *lastTime) before(offset int64) format.LineTime {
	n := int(min(max(0, offset-l.offset), int64(len(l.unseen))))
	lines := l.unseen[max(0, n-extentBytes):n]
	l.unseen, l.offset = l.unseen[n:], l.offset+int64(n)
	for len(lines) > 0 {
		start := bytes.LastIndexByte(lines[:len(lines)-1], '\n') + 1
		if at := timeOfLine(string(lines[start:])); at != (format.LineTime{}) {
			l.at = at
			break
		}
		lines = lines[:start]
	}
	return l.at
}

func timeOfLine(line string) format.LineTime {
	stamp, _, ok := clock.Parse(line)
	for _, key := range [...]string{`"stageTimestamp":"`, `"ts":"`, `"time":"`, "INFO[", "INFO\x1b[0m["} {
		if _, value, found := strings.Cut(line, key); found && !stamp.Zoned {
			stamp, _, ok = clock.Parse(value)
		}
	}
	if ok {
		return format.LineTime{Stamp: stamp}
	}
	if value, found := strings.CutPrefix(line, `{"ts":`); found {
		value, _, _ = strings.Cut(value, ",")
		unix, isEpoch := clock.Epoch(value)
		return format.LineTime{Stamp: clock.Stamp{Local: unix, Zoned: isEpoch}}
	}
	logged, _, _ := format.CutKlogHeader(line[max(0, format.FindKlogHeader(line)):])
	return format.LineTime{Logged: logged}
}
