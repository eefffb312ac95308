package log2spanconnector

import (
	"strings"
	"time"

	"go.opentelemetry.io/collector/pdata/pcommon"
	"go.opentelemetry.io/collector/pdata/plog"
)

// timeOf returns the time at which a record was written, or zero. The parser
// takes it as proof of the log's zone, and the time at which a Collector read
// the record proves nothing, even where a receiver has copied it.
func timeOf(record plog.LogRecord) time.Time {
	if at := record.Timestamp(); at != 0 && at != record.ObservedTimestamp() {
		return at.AsTime()
	}
	return time.Time{}
}

// numberOf returns the number of a record in its file, from 1, or 0 if the receiver does not tell it.
func numberOf(record plog.LogRecord) int {
	if number, ok := record.Attributes().Get("log.file.record_number"); ok {
		return int(number.Int())
	}
	return 0
}

// textOf returns a record as the parser reads it: the line as it was logged if
// the record still has that, and else what it was parsed into, as JSON.
func textOf(record plog.LogRecord) string {
	attrs, body := record.Attributes(), record.Body()
	var line string
	switch body.Type() {
	case pcommon.ValueTypeMap:
		return entryJSON(body.Map(), "", timeOf(record))
	case pcommon.ValueTypeSlice:
		return string(appendJSON(nil, body, 0))
	case pcommon.ValueTypeBytes:
		line = string(body.Bytes().AsRaw())
	default:
		line = body.AsString()
	}
	if line != "" && !isBareMessage(line, attrs) {
		return line
	}
	if original := text(attrs, "log.record.original"); original != "" {
		return original
	}
	return entryJSON(attrs, line, timeOf(record))
}

// isBareMessage reports whether body is only the message of an entry whose
// other keys are in attrs. Both etcd and Kubernetes give each entry a caller.
func isBareMessage(body string, attrs pcommon.Map) bool {
	if _, parsed := attrs.Get("caller"); !parsed || strings.HasPrefix(body, "{") {
		return false
	}
	message := text(attrs, "msg")
	return message == "" || message == body
}
