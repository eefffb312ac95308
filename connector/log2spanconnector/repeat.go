package log2spanconnector

import (
	"hash/maphash"

	"go.opentelemetry.io/collector/pdata/plog"

	"github.com/log2span/log2span/internal/source/rotation"
)

// A sender that missed an acknowledgement, as in a crash of either side, sends
// records again. Read twice, they would damage the open blocks, and give second
// copies of traces that have already been joined.

var fingerprintSeed = maphash.MakeSeed()

// A batchPrint identifies the records of one resource.
type batchPrint struct {
	// stream is that of the first record, and whole stands for them all.
	stream streamKey
	whole  uint64
	// numbered has a fingerprint for each record that tells its number in its
	// file. Of the others, two that are equal may both have been logged.
	numbered []uint64
}

// withoutSeen returns a copy of the records of group, less those with a fingerprint in seen.
func withoutSeen(group plog.ResourceLogs, seen map[uint64]struct{}) (plog.Logs, batchPrint) {
	type line struct {
		stream streamKey
		number int
		text   string
	}
	type chain struct {
		before, line uint64
		at           int64
	}
	logs, batch := plog.NewLogs(), batchPrint{}
	group.CopyTo(logs.ResourceLogs().AppendEmpty())
	resource := group.Resource().Attributes()
	stream, resourceFile, lastFile := streamKey{resource: identityOf(resource)}, fileOf(resource, ""), ""
	for _, scope := range logs.ResourceLogs().At(0).ScopeLogs().All() {
		scope.LogRecords().RemoveIf(func(record plog.LogRecord) bool {
			if file := fileOf(record.Attributes(), resourceFile); file != lastFile {
				stream.file, lastFile = rotation.LiveName(file), file
			}
			number := numberOf(record)
			fingerprint := maphash.Comparable(fingerprintSeed, line{stream, number, textOf(record)})
			if _, repeated := seen[fingerprint]; repeated {
				return true
			}
			if number > 0 {
				batch.numbered = append(batch.numbered, fingerprint)
			}
			if batch.whole == 0 {
				batch.stream = stream
			}
			batch.whole = maphash.Comparable(fingerprintSeed, chain{batch.whole, fingerprint, int64(record.Timestamp())})
			return false
		})
	}
	return logs, batch
}

// repeatsLast reports whether a batch is the last one of its stream over again, as in a retry.
func (c *cluster) repeatsLast(batch batchPrint) bool {
	s := c.streams[batch.stream]
	return s != nil && s.lastBatch == batch.whole
}
