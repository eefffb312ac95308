package render

import (
	"fmt"
	"path/filepath"
	"regexp"
	"strconv"
	"strings"
	"time"
)

// escaper makes text from a log stay text in Markdown. Mentions and mail addresses are
// found after entities are decoded, so "@" is followed by a word joiner, which is invisible.
var escaper = strings.NewReplacer(
	`\`, `\\`, "`", "\\`", "*", `\*`, "_", `\_`, "[", `\[`, "]", `\]`, "|", `\|`, "~", `\~`, "#", `\#`, "$", `\$`,
	"<", "&lt;", ">", "&gt;", "&", "&amp;", "@", "&#64;&#8288;", "://", "&#58;//",
)

// www is the start of a link that has no scheme.
var www = regexp.MustCompile(`(?i)(www)\.`)

func escape(s string) string { return www.ReplaceAllString(escaper.Replace(s), "$1&#46;") }

type markdown struct{ strings.Builder }

// line writes one line, with each value escaped.
func (m *markdown) line(format string, values ...string) {
	args := make([]any, len(values))
	for i, v := range values {
		args[i] = escape(v)
	}
	fmt.Fprintf(m, format+"\n", args...)
}

// advice writes a task, with its commands as code. A command holds no backtick, so it cannot end its span.
func (m *markdown) advice(advice string) {
	m.WriteString("- [ ] ")
	for part, isCommand := range commandsIn(advice) {
		if isCommand {
			m.WriteString("`" + part + "`")
		} else {
			m.WriteString(escape(part))
		}
	}
	m.WriteString("\n")
}

func (m *markdown) table(title string, rows [][]string) {
	if len(rows) < 2 {
		return
	}
	m.line("\n## %s\n", title)
	for i, row := range rows {
		m.line("|"+strings.Repeat(" %s |", len(row)), row...)
		if i == 0 {
			m.line("|" + strings.Repeat("---|", len(row)))
		}
	}
}

// Markdown returns a draft of a post-mortem. rows is as for [Document.Text], but a ticket has more room than a screen.
func (d *Document) Markdown(rows int) string {
	m, folder, before := new(markdown), d.commonFolder(), printed{}
	title := "Control plane report"
	if len(d.Findings) > 0 {
		title = d.Findings[0].Title
	}
	m.line("# %s\n\n**%s**\n\n%s\n\nA draft, from the logs alone. All times are UTC.", title, d.verdict(), d.Headline())
	cluster := d.ClusterRows()
	cluster[0][0], cluster[0][1] = "service", "name"
	m.table("Cluster", cluster)

	happened, all := d.story(10 * rows)
	story := [][]string{{"time", "what happened"}}
	for _, b := range happened {
		story = append(story, []string{b.at.Format(time.DateTime), b.text})
	}
	m.table(headingOf("Timeline", len(happened), all), story)

	if len(d.Findings) > 0 {
		m.line("\n## Causes")
	}
	for _, f := range d.Findings {
		m.line("\n### %s\n\n%s\n", heading(f), strings.TrimSpace(afterTitle(f)+" "+before.once(f.Detail)))
		for _, e := range pick(f.Evidence, rows) {
			where, what := cite(e, folder)
			m.line("- At %s: %s", where, what)
		}
	}
	unknown := [][]string{{"lines", "error", "when", "first at"}}
	groups := d.SignificantErrors()
	for _, g := range groups[:min(3*rows, len(groups))] {
		unknown = append(unknown, []string{strconv.Itoa(g.Count), ErrorsText(g), spanOf(g, d.clock()), fmt.Sprintf("%s:%d", strings.TrimPrefix(g.File, folder), g.Line)})
	}
	m.table("Errors that log2span does not know", unknown)
	m.traffic(d, 3*rows)
	if d.Baseline != nil {
		m.table("What changed", d.Baseline.rows(10*rows))
		for _, regression := range d.Baseline.Regressions {
			m.line("\n%s", regression)
		}
	}
	if len(d.Findings) > 0 {
		m.line("\n## Follow-up\n")
	}
	for _, f := range d.Findings {
		if next := before.whole(f.Next); next != "" {
			m.advice(next)
		}
	}
	remarks := d.Remarks()
	if folder != "" { // the rest of it is of the writer's machine, and nothing for a ticket
		remarks = append(remarks, "Paths are in "+filepath.Base(strings.TrimSuffix(folder, "!"))+".")
	}
	if len(remarks) > 0 {
		m.line("\n## Limits of this draft\n")
	}
	for _, remark := range remarks {
		m.line("- %s", remark)
	}
	return m.String()
}
