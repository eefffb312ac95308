package converter_test

import (
	"encoding/binary"
	"encoding/csv"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"time"
	"unicode/utf16"
	"unicode/utf8"
)

// A logLine is a line, and the time at which it was written.
type logLine struct {
	text string
	at   time.Time
}

// A wrapper puts lines in one kind of envelope.
type wrapper func(r *rand.Rand, lines []logLine) []logLine

func each(f func(l logLine) string) wrapper {
	return func(_ *rand.Rand, lines []logLine) []logLine {
		var out []logLine
		for _, l := range lines {
			for text := range strings.SplitSeq(f(l), "\n") {
				out = append(out, logLine{text, l.at})
			}
		}
		return out
	}
}

func prefixed(prefix string) wrapper { return each(func(l logLine) string { return prefix + l.text }) }

func stamped(layout, after string) wrapper {
	return each(func(l logLine) string { return l.at.Format(layout) + after + l.text })
}

// record fills a template with the line as a JSON string, and its time.
func record(template string) wrapper {
	return each(func(l logLine) string {
		return strings.NewReplacer(
			"$LINE", quote(l.text), "$TIME", l.at.Format(time.RFC3339Nano), "$NANOS", fmt.Sprint(l.at.UnixNano()),
			"$MICROS", fmt.Sprint(l.at.UnixMicro()), "$MILLIS", fmt.Sprint(l.at.UnixMilli()),
			"$UTC", l.at.UTC().Format("2006-01-02 15:04:05.000"),
		).Replace(template)
	})
}

// split cuts some lines in pieces, as a runtime does.
func split(format func(l logLine, last bool) string) wrapper {
	return func(r *rand.Rand, lines []logLine) []logLine {
		var out []logLine
		for _, l := range lines {
			for len(l.text) > 1 && r.IntN(3) == 0 {
				n := 1 + r.IntN(len(l.text)-1)
				if utf8.RuneStart(l.text[n]) {
					out, l.text = append(out, logLine{format(logLine{l.text[:n], l.at}, false), l.at}), l.text[n:]
				}
			}
			out = append(out, logLine{format(l, true), l.at})
		}
		return out
	}
}

// runtimes split lines, so nothing outside them may change the order.
var runtimes = map[string]wrapper{
	"cri": split(func(l logLine, last bool) string {
		tag := map[bool]string{true: "F", false: "P"}[last]
		return l.at.Format(time.RFC3339Nano) + " stderr " + tag + " " + l.text
	}),
	"docker": split(func(l logLine, last bool) string {
		if last {
			l.text += "\n"
		}
		return `{"log":` + quote(l.text) + `,"stream":"stderr","time":"` + l.at.UTC().Format(time.RFC3339Nano) + `"}`
	}),
}

// lineWrappers make one line of each line.
var lineWrappers = map[string]wrapper{
	"journal short":     stamped("Jan 02 15:04:05", " cp-1 k3s[903]: "),
	"journal precise":   stamped("Jan _2 15:04:05.000000", " cp-1 k3s[903]: "),
	"journal iso":       stamped("2006-01-02T15:04:05-0700", " cp-1 k3s[903]: "),
	"journal full":      stamped("Mon 2006-01-02 15:04:05 -07", " cp-1 k3s.service[903]: "),
	"journal monotonic": prefixed("[ 8123.473942] cp-1 k3s[903]: "),
	"journal unix":      each(func(l logLine) string { return fmt.Sprintf("%d.000001 cp-1 k3s[903]: %s", l.at.Unix(), l.text) }),
	"journal json":      record(`{"MESSAGE":$LINE,"_HOSTNAME":"cp-1","__REALTIME_TIMESTAMP":"$MICROS","SYSLOG_IDENTIFIER":"k3s"}`),
	"rsyslog repeats": each(func(l logLine) string {
		return l.at.Format("Jan _2 15:04:05") + " cp-1 k3s[903]: message repeated 12 times: [ " + l.text + "]"
	}),
	"rfc5424": each(func(l logLine) string { return "<30>1 " + l.at.Format(time.RFC3339) + " cp-1 k3s 903 - - " + l.text }),
	"logrus": each(func(l logLine) string {
		return `time="` + l.at.Format(time.DateTime) + `" level=info msg=` + strconv.Quote(l.text) + " stream=stderr"
	}),
	"kubectl timestamps": stamped(time.RFC3339Nano, " "),
	"kubectl prefix":     prefixed("[pod/control-plane-1/main] "),
	"stern":              prefixed("\x1b[96mcontrol-plane-1\x1b[0m \x1b[36mmain\x1b[0m "),
	"compose":            prefixed("cp_1   | "),
	"talos":              prefixed("192.0.2.31: "),
	"grep":               prefixed("artifacts/cp-1/all.log:20417:"),
	"grep context":       prefixed("artifacts/cp-1/all.log-20418-"),
	"ci job":             prefixed("e2e\tDump logs\t2031-01-02T03:04:05.6789012Z "),
	"mail":               prefixed("> "),
	"unknown":            prefixed("(42) ~~ who knows :: "),
	"azure":              record(`{ "category": "all", "properties": {"log":$LINE,"stream":"stderr","pod":"cp-1"}, "time": "$TIME"}`),
	"fluent bit":         record(`{"date":$MILLIS,"log":$LINE,"kubernetes":{"pod_name":"cp-1","namespace_name":"kube-system"}}`),
	"logcli":             record(`{"labels":{"pod":"cp-1"},"line":$LINE,"timestamp":"$TIME"}`),
	"unknown json":       record(`{"a":{"b":[$LINE]}}`),
}

// document joins records into one JSON text, pretty-printed half the time.
func document(before, template, after string) wrapper {
	return func(r *rand.Rand, lines []logLine) []logLine {
		var records []string
		for _, l := range record(template)(r, lines) {
			records = append(records, l.text)
		}
		text := before + strings.Join(records, ",") + after
		if r.IntN(2) == 0 {
			pretty, err := json.MarshalIndent(json.RawMessage(text), "", "  ")
			if err != nil {
				panic(err)
			}
			text = string(pretty)
		}
		return each(func(logLine) string { return text })(r, lines[:1])
	}
}

func table(comma rune, header ...string) wrapper {
	return func(r *rand.Rand, lines []logLine) []logLine {
		var b strings.Builder
		w := csv.NewWriter(&b)
		w.Comma = comma
		_ = w.Write(header) // a Builder never fails
		for _, l := range lines {
			_ = w.Write([]string{l.at.UTC().Format("2006-01-02 15:04:05.000"), l.text, "cp-1"})
		}
		w.Flush()
		return each(func(logLine) string { return strings.TrimSuffix(b.String(), "\n") })(r, lines[:1])
	}
}

// fileWrappers make a whole file, so each is the outermost.
var fileWrappers = map[string]wrapper{
	"cloudwatch events":   document(`{"events":[`, `{"logStreamName":"cp-1","timestamp":$MILLIS,"message":$LINE}`, `],"searchedLogStreams":[]}`),
	"cloudwatch insights": document(`{"results":[`, `[{"field":"@timestamp","value":"$UTC"},{"field":"@message","value":$LINE}]`, `],"status":"Complete"}`),
	"cloud logging":       document(`[`, `{"insertId":"x","resource":{"labels":{"pod_name":"cp-1"}},"textPayload":$LINE,"timestamp":"$TIME"}`, `]`),
	"loki":                document(`{"status":"success","data":{"result":[{"stream":{"pod":"cp-1"},"values":[`, `["$NANOS",$LINE]`, `]}]}}`),
	"elasticsearch": document(`{"took":3,"hits":{"hits":[`,
		`{"_id":"x","_source":{"@timestamp":"$TIME","message":$LINE,"host":{"name":"cp-1"}},"fields":{"message":[$LINE]}}`, `]}}`),
	"azure tables":  document(`{"tables":[{"name":"PrimaryResult","rows":[`, `["$TIME","cp-1",$LINE]`, `]}]}`),
	"csv":           table(',', "@timestamp", "@message", "@logStream"),
	"csv semicolon": table(';', "TimeGenerated [UTC]", "Message", "PodName"),
	"csv unnamed":   table(',', "when", "what", "where"),
	"journal export": each(func(l logLine) string {
		return fmt.Sprintf("__CURSOR=s=1\n__REALTIME_TIMESTAMP=%d\nPRIORITY=6\nMESSAGE=%s\n_HOSTNAME=cp-1\n", l.at.UnixMicro(), l.text)
	}),
	"journal verbose": each(func(l logLine) string {
		return l.at.Format("Mon 2006-01-02 15:04:05.000000 -07") + " [s=1;i=2]\n    PRIORITY=6\n    MESSAGE=" + l.text + "\n    _HOSTNAME=cp-1"
	}),
}

// terminal breaks lines at a column, and sometimes drops the spaces before the break.
func terminal(r *rand.Rand, lines []logLine) []logLine {
	width, trim := 80+r.IntN(140), r.IntN(2) == 0
	return each(func(l logLine) string {
		var rows []string
		for row := range slices.Chunk([]rune(l.text), width) {
			rows = append(rows, string(row))
			if trim {
				rows[len(rows)-1] = strings.TrimRight(string(row), " ")
			}
		}
		return strings.Join(rows, "\n")
	})(r, lines)
}

// encodings save text as different systems do.
var encodings = map[string]func(string) []byte{
	"utf-8":    func(s string) []byte { return []byte(s) },
	"bom crlf": func(s string) []byte { return []byte("\ufeff" + strings.ReplaceAll(s, "\n", "\r\n")) },
	"utf-16le": func(s string) []byte {
		return toUTF16(binary.LittleEndian, "\ufeff"+strings.ReplaceAll(s, "\n", "\r\n"))
	},
	"utf-16be": func(s string) []byte { return toUTF16(binary.BigEndian, "\ufeff"+s) },
}

func toUTF16(order binary.AppendByteOrder, s string) (b []byte) {
	for _, unit := range utf16.Encode([]rune(s)) {
		b = order.AppendUint16(b, unit)
	}
	return b
}

func joinLines(lines []logLine) string {
	var b strings.Builder
	for _, l := range lines {
		b.WriteString(l.text + "\n")
	}
	return b.String()
}
