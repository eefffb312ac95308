package main

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"time"
)

// The peers select the same requests: the finished ones of 500 ms or more.
const (
	duckDBQuery = `COPY (SELECT * FROM read_ndjson('%s', columns = {auditID: 'VARCHAR', stage: 'VARCHAR', verb: 'VARCHAR',
		requestURI: 'VARCHAR', userAgent: 'VARCHAR', requestReceivedTimestamp: 'TIMESTAMP', stageTimestamp: 'TIMESTAMP'})
		WHERE stage = 'ResponseComplete' AND stageTimestamp - requestReceivedTimestamp >= INTERVAL 500 MILLISECOND)
		TO '%s' (FORMAT json)`
	jqSlow = `def t: (.[:19] + "Z" | fromdate) + ("0" + .[19:26] | tonumber);
		select(.stage == "ResponseComplete" and (.stageTimestamp | t) - (.requestReceivedTimestamp | t) >= 0.5)`
	jqAll = `select(.stage == "ResponseComplete")`
)

func (b *bench) generateAudit(size int64) (workload, error) {
	b.files++
	w := workload{paths: []string{filepath.Join(b.dir, fmt.Sprint(b.files, "-audit.log"))}, bytes: int64(float64(size) * b.scale)}
	fmt.Printf("\naudit log, 1%% slow: %d MB\n", w.bytes/mb)
	return w, writeAuditLog(w.paths[0], w.bytes)
}

func (b *bench) audit() error {
	w, err := b.generateAudit(1000 * mb)
	if err != nil {
		return err
	}
	path, selected := w.paths[0], filepath.Join(b.dir, "selected.log")
	took, err := b.race(b.convert("log2span", path),
		b.command("duckdb, read_ndjson", "duckdb", "-c", fmt.Sprintf(duckDBQuery, path, selected)))
	if err != nil {
		return err
	}
	rows, err := os.ReadFile(selected)
	if n := int64(bytes.Count(rows, []byte("\n"))); err != nil || n != b.spans {
		return errors.Join(err, fmt.Errorf("DuckDB selected %d requests, and log2span sent %d", n, b.spans))
	}
	b.atLeast("audit log, 1% slow: speed against DuckDB", ratio(took[1], took[0]), 2)
	if err := b.cores("audit log", path); err != nil {
		return err
	}

	// jq takes minutes for the whole.
	if w, err = b.generateAudit(200 * mb); err != nil {
		return err
	}
	path = w.paths[0]
	took, err = b.race(b.convert("log2span, the slow requests", path), b.discarding("jq, the slow requests", "jq", "-c", jqSlow, path),
		b.convert("log2span --api-min-duration 0", path, "--api-min-duration=0"), b.discarding("jq, every request", "jq", "-c", jqAll, path))
	if err == nil {
		b.atLeast("audit log, every request: speed against jq", ratio(took[3], took[2]), 2)
	}
	return err
}

// An auditEvent is a recorded line, cut around its ID and its two times.
type auditEvent [4][]byte

var auditParts = regexp.MustCompile(`^(.*"auditID":")[^"]+(".*"requestReceivedTimestamp":")[^"]+(","stageTimestamp":")[^"]+(".*\n)`)

// recordedRequests returns the first and the last event of each request that succeeded and was no watch.
func recordedRequests() (requests [][2]auditEvent, err error) {
	log, err := readLog("testdata/ha/k8s-1.34-default/cp-1/audit.log.gz")
	received := map[string]auditEvent{}
	for line := range bytes.Lines(log) {
		m := auditParts.FindSubmatch(line)
		if m == nil || bytes.Contains(line, []byte(`"verb":"watch"`)) {
			continue
		}
		id := string(line[len(m[1]):][:36])
		if first, ok := received[id]; !ok {
			received[id] = auditEvent(m[1:])
		} else if bytes.Contains(line, []byte(`"code":20`)) {
			requests = append(requests, [2]auditEvent{first, auditEvent(m[1:])})
		}
	}
	return requests, err
}

// writeAuditLog writes 200 requests a second in both stages. One in 100 takes from 0.5 to 2 s, and the others under 30 ms.
func writeAuditLog(path string, size int64) (err error) {
	requests, err := recordedRequests()
	if err != nil {
		return err
	}
	f, err := os.Create(path)
	if err != nil {
		return err
	}
	out := bufio.NewWriterSize(f, 1<<20)
	defer func() { err = errors.Join(err, out.Flush(), f.Close()) }()
	put := func(line []byte) {
		_, _ = out.Write(line) // Flush reports a failure
		size -= int64(len(line))
	}
	type ending struct {
		at   time.Time
		line []byte
	}
	var running []ending // by time
	r := rand.New(rand.NewPCG(1, 2))
	for now := recordingStart; size > 0 || len(running) > 0; now = now.Add(5 * time.Millisecond) {
		for ; len(running) > 0 && running[0].at.Before(now); running = running[1:] {
			put(running[0].line)
		}
		if size <= 0 {
			continue
		}
		start := now.Add(time.Duration(r.IntN(5000)) * time.Microsecond)
		end := start.Add(time.Duration(500+r.IntN(29_000)) * time.Microsecond)
		if r.IntN(100) == 0 {
			end = end.Add(time.Duration(500+r.IntN(1500)) * time.Millisecond)
		}
		request := requests[r.IntN(len(requests))]
		id := strconv.FormatUint(r.Uint64()|1<<63, 16) + strconv.FormatUint(r.Uint64()|1<<63, 16)
		id = id[:8] + "-" + id[8:12] + "-" + id[12:16] + "-" + id[16:20] + "-" + id[20:]
		put(request[0].with(id, start, start))
		i, _ := slices.BinarySearchFunc(running, end, func(e ending, at time.Time) int { return e.at.Compare(at) })
		running = slices.Insert(running, i, ending{end, request[1].with(id, start, end)})
	}
	return nil
}

func (e auditEvent) with(id string, start, end time.Time) []byte {
	const layout = "2006-01-02T15:04:05.000000Z"
	return slices.Concat(e[0], []byte(id), e[1], start.AppendFormat(nil, layout), e[2], end.AppendFormat(nil, layout), e[3])
}
