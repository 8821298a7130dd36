// Command report sums up the output of go test -json: failures in full, and each skipped test with its reason.
//
// With BOQD_TEST_STRICT=1 a skip is a failure, unless the test needs Docker or the samples in ../shared.
package main

import (
	"bufio"
	"encoding/json"
	"fmt"
	"io"
	"os"
	"strings"
)

type event struct{ Action, Package, Test, Output string }

func main() {
	if !report(os.Stdin, os.Stdout, os.Getenv("BOQD_TEST_STRICT") == "1") {
		os.Exit(1)
	}
}

func report(events io.Reader, out io.Writer, strict bool) (ok bool) {
	output, count := map[event][]string{}, map[string]int{}
	lines := bufio.NewScanner(events)
	lines.Buffer(nil, 64<<20)
	for ok = true; lines.Scan(); {
		var e event
		if json.Unmarshal(lines.Bytes(), &e) != nil {
			fmt.Fprintln(out, lines.Text())
			continue
		}
		test := event{Package: e.Package, Test: e.Test}
		switch {
		case e.Action == "build-output", e.Action == "output" && e.Test == "" && e.Output != "PASS\n" && !strings.HasPrefix(e.Output, "?"):
			fmt.Fprint(out, e.Output)
		case e.Action == "output" && e.Test != "" && !strings.HasPrefix(e.Output, "=== "):
			output[test] = append(output[test], e.Output)
		case e.Action == "fail":
			ok = false
			// A package that dies, as by a timeout, leaves tests that never reported.
			for unfinished, said := range output {
				if unfinished == test || e.Test == "" && unfinished.Package == e.Package {
					fmt.Fprint(out, strings.Join(said, ""))
				}
			}
		case e.Action == "skip" && e.Test != "":
			said := strings.Join(output[test], "")
			fmt.Fprintf(out, "SKIPPED in %s:\n%s", e.Package, said)
			ok = ok && (!strict || strings.Contains(said, "../shared") || strings.Contains(said, "Docker"))
		}
		if e.Test != "" && (e.Action == "pass" || e.Action == "fail" || e.Action == "skip") {
			count[e.Action]++
			delete(output, test)
		}
	}
	fmt.Fprintf(out, "%d passed, %d failed, %d skipped\n", count["pass"], count["fail"], count["skip"])
	return ok && count["pass"] > 0 && lines.Err() == nil
}
