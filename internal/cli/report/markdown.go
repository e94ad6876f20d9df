package report

import (
	"fmt"
	"io"
	"regexp"
	"strings"

	"github.com/cluster-api-berth/berth/internal/cli/plan"
	"github.com/cluster-api-berth/berth/internal/cli/terminal"
)

// Markdown writes a plan for a pull request, with what needs attention first.
func Markdown(w io.Writer, p *plan.Plan) error {
	var out strings.Builder
	fmt.Fprintf(&out, "### Berth plan\n\n%s\n\n", escape(summary(p)))
	all := findings(p)
	for _, f := range all {
		kind := "Warning"
		if f.isError {
			kind = "Error"
		}
		fmt.Fprintf(&out, "- **%s `%s`** in %s: %s\n", kind, f.Reason, escape(f.poolList()), escape(f.Message))
	}
	if len(all) > 0 {
		out.WriteString("\n")
	}
	markdownPools(&out, p)
	markdownForecast(&out, p)
	_, err := io.WriteString(w, out.String())
	return err
}

func markdownPools(out *strings.Builder, p *plan.Plan) {
	name := namer(p)
	heading := []string{"Pool", "Kind", "Strategy", "Subnets"}
	if len(p.Pools) > 0 && p.Pools[0].Change != nil {
		heading = append(heading, "Change")
	}
	markdownHeading(out, heading)
	for i := range p.Pools {
		pool := &p.Pools[i]
		var lines []string
		if pool.Error != nil {
			lines = append(lines, "**not placed**")
		}
		for _, subnet := range subnetsOf(pool) {
			text := escape(fmt.Sprintf("%s (%s, %s)", subnet.ID, orUnknown(subnet.Zone), orUnknown(subnet.Type)))
			lines = append(lines, fmt.Sprintf(map[mark]string{kept: "%s", added: "**+ %s**", removed: "~~%s~~"}[subnet.mark], text))
		}
		cells := []string{escape(name(pool)), pool.Kind, string(pool.Strategy), strings.Join(lines, "<br>"), escape(changeText(pool))}
		markdownRow(out, cells[:len(heading)])
	}
}

func markdownForecast(out *strings.Builder, p *plan.Plan) {
	forecasts, lowerBound := sized(p)
	if len(forecasts) == 0 {
		return
	}
	out.WriteString("\n<details><summary>Address forecast</summary>\n\n")
	markdownHeading(out, []string{"Subnet", "Zone", "Addresses", "At max size", "In an update", "Use"})
	for i := range forecasts {
		f := &forecasts[i]
		used := use(f)
		if f.Short {
			used = "**" + used + "**"
		}
		markdownRow(out, []string{escape(f.ID), escape(orUnknown(f.Zone)), count(f.Room), need(f, f.AtMaxSize), need(f, f.DuringUpdate), used})
	}
	if lowerBound {
		out.WriteString("\n" + lowerBoundNote + "\n")
	}
	out.WriteString("\n</details>\n")
}

func markdownHeading(out *strings.Builder, names []string) {
	markdownRow(out, names)
	out.WriteString("|" + strings.Repeat("---|", len(names)) + "\n")
}

func markdownRow(out *strings.Builder, cells []string) {
	out.WriteString("| " + strings.Join(cells, " | ") + " |\n")
}

var markup = regexp.MustCompile("[\\\\`*_\\[\\]<>|&~#$!]")

// escape keeps text from being read as markup or, on GitHub, as a mention.
func escape(text string) string {
	return strings.ReplaceAll(markup.ReplaceAllString(terminal.Printable(text), `\$0`), "@", "@&#8203;")
}
