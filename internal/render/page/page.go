// Package page writes a report as one HTML file that needs no network.
//
// Text from a log reaches the page only inside one JSON block, and the script
// shows it only as text nodes. Should that ever fail, the page's policy lets
// nothing run but the script itself, and lets nothing load.
package page

import (
	"crypto/sha256"
	"embed"
	"encoding/base64"
	"encoding/json"
	"errors"
	"io"
	"regexp"
	"strings"

	"github.com/klauspost/compress/gzip"

	"github.com/log2span/log2span/internal/render"
)

// Prefix is how every page begins.
const Prefix = "<!doctype html><!-- log2span report -->"

//go:embed assets/*.js assets/page.*
var assets embed.FS

// modules are run as one, in this order, without their imports. So no two may declare the same name.
var modules = []string{
	"dom.js", "format.js", "data.js", "state.js", "search.js", "query.js", "colors.js", "names.js", "summary.js", "findings.js",
	"canvas.js", "lanes.js", "bars.js", "traffic.js", "timeline.js", "trend.js", "filters.js", "totals.js", "top.js", "compare.js",
	"selection.js", "table.js", "story.js", "quotes.js", "waterfall.js", "request.js", "detail.js", "markdown.js", "main.js",
}

var importsAndExports = regexp.MustCompile(`(?m)^import .*\n|^export `)

// plainUpTo is the size beyond which the data is compressed.
const plainUpTo = 2 << 20

// Options vary a page.
type Options struct {
	// UI is the http or https URL of a Jaeger UI, with no final slash, or empty.
	UI      string
	Version string
	// Rows is the length of each list in the Markdown that the page copies.
	Rows int
	// Warnings are what the terminal was told of the input.
	Warnings []string
	Redacted bool
}

// Write writes the page.
func Write(w io.Writer, doc *render.Document, requests *Requests, opts Options) error {
	script, style := importsAndExports.ReplaceAllString(asset(modules...), ""), asset("page.css")
	policy := "default-src 'none'; script-src " + hash(script) + "; style-src " + hash(style) +
		"; img-src data:; base-uri 'none'; form-action 'none'; require-trusted-types-for 'script'"
	fill := strings.NewReplacer("{{policy}}", policy, "{{style}}", style, "{{script}}", script)
	before, after, _ := strings.Cut(asset("page.html"), "{{data}}")

	if _, err := fill.WriteString(w, Prefix+"\n"+before); err != nil {
		return err
	}
	if err := writeData(w, newData(doc, requests, opts)); err != nil {
		return err
	}
	_, err := fill.WriteString(w, after)
	return err
}

// writeData writes JSON, or the base64 of its gzip. The encoder escapes <, so no text can end the block.
func writeData(w io.Writer, d *data) error {
	text, err := json.Marshal(d)
	if err != nil {
		return err
	}
	if len(text) <= plainUpTo {
		_, err = w.Write(text)
		return err
	}
	encoded := base64.NewEncoder(base64.StdEncoding, w)
	packed := gzip.NewWriter(encoded)
	_, err = packed.Write(text)
	return errors.Join(err, packed.Close(), encoded.Close())
}

// asset returns the files one after another, with the line ends that a browser will hash.
func asset(names ...string) string {
	var b strings.Builder
	for _, name := range names {
		text, err := assets.ReadFile("assets/" + name)
		if err != nil {
			panic(err) // the names are fixed, and the files are compiled in
		}
		b.Write(text)
	}
	return strings.ReplaceAll(b.String(), "\r\n", "\n")
}

func hash(text string) string {
	sum := sha256.Sum256([]byte(text))
	return "'sha256-" + base64.StdEncoding.EncodeToString(sum[:]) + "'"
}
