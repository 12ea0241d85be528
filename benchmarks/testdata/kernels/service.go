package main

import (
	"bytes"
	"compress/flate"
	"encoding/gob"
	"fmt"
	"io"
	"regexp"
	"strings"
	"text/template"
)

// This file has further code of the kind that services run. It shows whether what speeds up the other kernels is general.

func gobKernel() func() {
	var wire bytes.Buffer
	o, encoder, decoder := sampleOrder(), gob.NewEncoder(&wire), gob.NewDecoder(&wire)
	return func() {
		var back order
		check(encoder.Encode(&o))
		check(decoder.Decode(&back))
		sink += len(back.Lines)
	}
}

func templateKernel() func() {
	const text = `{{.Customer}}: {{range .Lines}}{{.Item}} x{{.Quantity}} {{printf "%.2f" .Price}}; {{end}}`
	o, t := sampleOrder(), template.Must(template.New("").Parse(text))
	return func() { check(t.Execute(io.Discard, &o)) }
}

func accessLog() string {
	var log strings.Builder
	for i := range 40 {
		fmt.Fprintf(&log, "10.0.%d.%d GET /orders/%d %d\n", i%3, random.IntN(256), random.IntN(1e6), 200+100*(i%4))
	}
	return log.String()
}

func regexpKernel() func() {
	log, failed := accessLog(), regexp.MustCompile(`(\d+\.){3}\d+ [A-Z]+ (/\S*) [45]\d\d`)
	return func() { sink += len(failed.FindAllStringSubmatch(log, -1)) }
}

func flateKernel() func() {
	var packed bytes.Buffer
	log, w := strings.Repeat(accessLog(), 4), must(flate.NewWriter(&packed, flate.DefaultCompression))
	return func() {
		w.Reset(&packed)
		must(io.WriteString(w, log))
		check(w.Close())
		sink += int(must(io.Copy(io.Discard, flate.NewReader(&packed))))
	}
}
