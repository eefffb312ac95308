package main

import (
	"encoding/csv"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
)

// duckDBGroups has the figures of top. It counts last stages, and does not look for a request that is there twice.
const duckDBGroups = `COPY (SELECT "user".username, verb, count(*), count(*) FILTER (responseStatus.code >= 500),
	count(*) FILTER (responseStatus.code = 429), approx_quantile(took, 0.5), approx_quantile(took, 0.99), max(took), sum(took)
	FROM (SELECT *, epoch_us(stageTimestamp) - epoch_us(requestReceivedTimestamp) AS took
		FROM read_ndjson('%s', columns = {stage: 'VARCHAR', verb: 'VARCHAR', "user": 'STRUCT(username VARCHAR)',
			responseStatus: 'STRUCT(code INTEGER)', requestReceivedTimestamp: 'TIMESTAMP', stageTimestamp: 'TIMESTAMP'}))
	WHERE stage = 'ResponseComplete' GROUP BY ALL) TO '%s' (FORMAT csv)`

// counting is top by user and verb, into a file.
func (b *bench) counting(name, path, output string) contender {
	return b.command(name, "sh", "-c", `exec "$0" top "$1" --by user,verb -n 0 --csv >"$2"`, b.binary, path, output)
}

func (b *bench) top() error {
	w, err := b.generateAudit(1000 * mb)
	if err != nil {
		return err
	}
	path, ours, theirs := w.paths[0], filepath.Join(b.dir, "top.csv"), filepath.Join(b.dir, "duckdb.csv")
	took, err := b.race(b.counting("log2span top", path, ours),
		b.command("duckdb, group by", "duckdb", "-c", fmt.Sprintf(duckDBGroups, path, theirs)))
	if err != nil {
		return err
	}
	got, gotErr := countsIn(ours)
	want, wantErr := countsIn(theirs)
	if err := errors.Join(gotErr, wantErr); err != nil || !maps.Equal(got, want) {
		return errors.Join(err, fmt.Errorf("DuckDB counted %v, and log2span %v", want, got))
	}
	b.atLeast("top: speed against DuckDB", ratio(took[1], took[0]), 1.5)
	b.atMost("top: peak MB", took[0].rss, 100)

	if took, err = b.race(b.convert("log2span convert", path), b.convertWith(b.release, "the last release", path)); err != nil {
		return err
	}
	b.atMost("audit log: time of convert against the last release", ratio(took[0], took[1]), 1.5)

	large, err := b.generateAudit(10_000 * mb)
	if err != nil {
		return err
	}
	took, err = b.race(b.counting("log2span top", path, ours), b.counting("log2span top, ten times as much", large.paths[0], ours))
	if err == nil {
		b.atMost("top: time for ten times the input", ratio(took[1], took[0]), 11)
		b.atMost("top: peak MB for ten times the input", took[1].rss, 100)
	}
	return err
}

// countsIn returns the third column of a table by its first two.
func countsIn(path string) (map[[2]string]string, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	rows, err := csv.NewReader(f).ReadAll()
	counts := map[[2]string]string{}
	for _, row := range rows[min(1, len(rows)):] {
		counts[[2]string{row[0], row[1]}] = row[2]
	}
	return counts, errors.Join(err, f.Close())
}
