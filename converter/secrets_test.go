package converter_test

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"regexp"
	"strings"
	"testing"

	"github.com/log2span/log2span/converter"
)

// everythingRead returns all the text that the parser hands on.
func everythingRead(t *testing.T, log string) string {
	t.Helper()
	r := convert(t, log, converter.Config{Quote: true})
	text, err := json.Marshal(r.traces)
	if err != nil {
		t.Fatal(err)
	}
	return string(text) + fmt.Sprint(r.problems)
}

var recordedSecret = regexp.MustCompile(`simple_token:(\w+)|\$2a\$10\$(.{20})|(s3cret)`)

// The secrets are taken from the logs' text, not from what the program parsed.
func wantNoSecret(t *testing.T, log, read string) {
	t.Helper()
	secrets := recordedSecret.FindAllStringSubmatch(log, -1)
	if len(secrets) == 0 {
		t.Fatal("the log holds no secret")
	}
	for _, m := range secrets {
		if secret := m[1] + m[2] + m[3]; strings.Contains(read, secret) {
			at := strings.Index(read, secret)
			t.Fatalf("%s is kept, after %s", secret, read[max(0, at-300):at])
		}
	}
}

func TestEtcdWithAuthLeaksNothing(t *testing.T) {
	paths, _ := filepath.Glob("../testdata/auth/*.log")
	if len(paths) == 0 {
		t.Fatal("no recording")
	}
	for _, path := range paths {
		t.Run(filepath.Base(path), func(t *testing.T) {
			log := string(readFile(t, path))
			read := everythingRead(t, log)
			wantNoSecret(t, log, read)
			for _, kept := range []string{`name:root simple_token:\"[removed]\"`, `user:\"alice\" role:\"reader\"`, `key:\"/app/\" range_end:\"/app0\"`} {
				if !strings.Contains(read, kept) {
					t.Errorf("%s is gone", kept)
				}
			}

			// A crash can cut a line anywhere, and the next life then goes on in the same line.
			login := regexp.MustCompile(`.*simple_token.*\n`).FindString(log)
			other := regexp.MustCompile(`.*already exists.*\n`).FindString(log)
			for n := range len(other) {
				wantNoSecret(t, login, everythingRead(t, other[:n]+login))
			}
			for n := range len(login) {
				wantNoSecret(t, login, everythingRead(t, login[:n]+"\n"))
			}
		})
	}
}

func TestOnlyWhatIsHarmlessIsKeptOfARequest(t *testing.T) {
	const header = `header:<ID:1 username:"a>b" auth_revision:3 > `
	// What stands in «» must be removed.
	for _, marked := range []string{
		header + `authenticate:<name:root simple_token:«s3cret»>`,
		header + `authenticate:<name:"root" password:«"s3cret"» simple_token:«"s3cret\"."» > `,
		header + `authenticate:<name:root next_release:«s3cret»>`,
		header + `authenticate:<name:John «Doe» simple_token:«s3cret»>`,
		header + `authenticate:<name:a> simple_token:«s3cret»>`,
		header + `authenticate:<name:«"open simple_token:s3cret>»`,
		header + `auth_user_add:<name:"a" hashedPassword:«"s3cret"» options:<no_password:true > > `,
		header + `put:<key:"/a" value:«"s3cret"» > `,
		header + `put:<key:"/app/token:a auth:<b" value_size:11 >`,
		`ID:7 Method:"PUT" Path:"/1/a" Val:«"s3cret"» PrevValue:«"s3cret"» `,
		`ID:7 Method:"PUT" Path:"/0/version" Val:"3.4.0" `,
	} {
		request := strings.NewReplacer("«", "", "»", "").Replace(marked)
		want := regexp.MustCompile(`«.*?»`).ReplaceAllString(marked, `"[removed]"`)
		const zap = `"level":"warn","ts":"2026-03-04T10:00:01.35Z","caller":"a/b.go:1",`
		slow := fmt.Sprintf(zap+`"msg":"apply request took too long","took":"200ms","prefix":"","request":%q`, request)
		for form, log := range map[string]string{
			"JSON":                  "{" + slow + "}",
			"with a shipper's copy": fmt.Sprintf(`{"copy":%q,%s}`, "{"+slow+"}", slow),
			"capnslog":              fmt.Sprintf(`2020-03-04 10:00:01.350030 W | etcdserver: request %q with result "size:9" took too long (250ms) to execute`, request),
			"bracketed":             fmt.Sprintf(`[2026/03/04 10:00:01.350 +00:00] [WARN] [util.go:163] ["apply request took too long"] [took=200ms] [request=%q]`, request),
			"request stats": fmt.Sprintf(`{`+zap+`"msg":"request stats","start time":"2026-03-04T10:00:01.1Z","time spent":"250ms",`+
				`"response type":"/etcdserverpb.KV/Put","request content":%q}`, request),
		} {
			root := one(t, log).Root
			if got := root.Field("request") + root.Field("request content"); got != want {
				t.Errorf("%s:\n got %s\nwant %s", form, got, want)
			}
			if read := everythingRead(t, log+"\n"); strings.Contains(read, "s3cret") {
				t.Errorf("%s: %s", form, read)
			}
		}
	}
}

func TestContentOfAnAuthCallIsNotTrusted(t *testing.T) {
	log := `{"level":"warn","ts":"2026-03-04T10:00:01.35Z","caller":"a/b.go:1","msg":"request stats","start time":"2026-03-04T10:00:01.1Z",` +
		`"time spent":"250ms","response type":"/etcdserverpb.Auth/Authenticate","request content":"name:\"root\" proof:\"s3cret\" "}` + "\n"
	if read := everythingRead(t, log); strings.Contains(read, "s3cret") || !strings.Contains(read, "root") {
		t.Error(read)
	}
}
