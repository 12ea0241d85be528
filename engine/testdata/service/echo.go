package main

import (
	"bufio"
	"fmt"
	"io"
	"log"
	"net"
	"net/http"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/seedfall/seedfall/sim"
)

const host = "api.example.com"

func init() {
	commands["echo"] = func(args []string) { flavour(args[0]).serve(http.HandlerFunc(echo)) }
	commands["ask"] = ask
	commands["pipeline"] = pipeline
	commands["direct"] = direct
	commands["noise"] = noise
}

// echo answers /N/STATUS/SIZE with its own path and then SIZE dots, in several chunks if N is odd. It logs what it does.
func echo(w http.ResponseWriter, r *http.Request) {
	var n, status, size int
	if _, err := fmt.Sscanf(r.URL.Path, "/%d/%d/%d", &n, &status, &size); err != nil {
		log.Fatal(err)
	}
	log.Println("began", r.URL.Path)
	body, err := io.ReadAll(r.Body)
	if err != nil {
		panic(http.ErrAbortHandler)
	}
	log.Println("handled", r.URL.Path, r.Method, len(body))
	if n%2 == 0 {
		w.Header().Set("Content-Length", strconv.Itoa(len(r.URL.Path)+size))
	}
	w.WriteHeader(status)
	_, _ = io.WriteString(w, r.URL.Path)
	if n%2 == 1 {
		_ = http.NewResponseController(w).Flush()
		time.Sleep(time.Millisecond)
	}
	_, _ = io.WriteString(w, strings.Repeat(".", size))
}

// newRequest varies the method, the status, the sizes and whether the body has a length.
func newRequest(base string, n int) *http.Request {
	path := fmt.Sprintf("/%d/%d/%d", n, []int{200, 201, 404}[n%3], []int{0, 10, 3000, 70000, 0}[n%5])
	method, body := http.MethodPost, io.Reader(strings.NewReader(path+strings.Repeat("x", n%4*9000)))
	switch n % 7 {
	case 0:
		method, body = http.MethodGet, nil
	case 1:
		method, body = http.MethodHead, nil
	case 2:
		body = io.MultiReader(body)
	}
	request, err := http.NewRequest(method, base+path, body)
	if err != nil {
		log.Fatal(err)
	}
	request.Header.Set("X-Number", strconv.Itoa(n))
	return request
}

// report logs an answer, or the lack of one.
func report(request *http.Request, response *http.Response, err error) {
	if err == nil {
		_, err = io.ReadAll(response.Body)
		_ = response.Body.Close()
	}
	if err != nil {
		log.Println("failed", request.URL.Path, err)
		return
	}
	log.Println("got", request.URL.Path, response.StatusCode)
}

func ask(args []string) {
	f := flavour(args[0])
	client := http.Client{Transport: f.transport(), Timeout: time.Second}
	var group sync.WaitGroup
	for worker := range 3 {
		group.Go(func() {
			for i := range 25 {
				request := newRequest(f.url(host), 100*worker+i)
				response, err := client.Do(request) //nolint:bodyclose // report does.
				report(request, response, err)
				time.Sleep(time.Duration(i%3) * 50 * time.Millisecond)
			}
		})
	}
	group.Wait()
	time.Sleep(10 * time.Second) // Late requests arrive.
}

// pipeline sends four requests at a time, before it reads any answer.
func pipeline([]string) {
	for round := range 15 {
		time.Sleep(100 * time.Millisecond)
		conn, err := net.DialTimeout("tcp", host+":80", time.Second)
		if err != nil {
			continue
		}
		_ = conn.SetDeadline(time.Now().Add(time.Second))
		var requests []*http.Request
		var all strings.Builder
		for i := range 4 {
			requests = append(requests, newRequest("http://"+host, 4*round+i))
			_ = requests[i].Write(&all)
		}
		_, err = io.WriteString(conn, all.String())
		for reader := bufio.NewReader(conn); err == nil && len(requests) > 0; requests = requests[1:] {
			var response *http.Response
			response, err = http.ReadResponse(reader, requests[0]) //nolint:bodyclose // report does.
			report(requests[0], response, err)
		}
		_ = conn.Close()
	}
	time.Sleep(10 * time.Second)
}

// direct asks for each fault in turn.
func direct(args []string) {
	f := flavour(args[0])
	client := http.Client{Transport: f.transport(), Timeout: time.Second}
	for n, order := range []func(){
		func() { sim.RejectRequest(host, "/0/*", 503) },
		func() { sim.LoseAnswer(host, "POST /2/*") },
		func() {},
		func() { sim.RejectRequest(host, "", 429) },
		func() { sim.ReplaceAnswer(host, "/4/*", 502) },
		func() { sim.DelayRequest(host, "/5/*", 2*time.Second) },
		func() {
			time.Sleep(2 * time.Second)
			sim.LoseAnswer(host, "")
			sim.StopFaults()
		},
		func() { sim.LoseRequest(host, "") },
	} {
		order()
		request, _ := http.NewRequest(http.MethodPost, fmt.Sprintf("%s/%d/201/0", f.url(host), n), nil)
		response, err := client.Do(request) //nolint:bodyclose // report does.
		report(request, response, err)
	}
}

// noise sends what is no request, or only the start of one.
func noise([]string) {
	for _, text := range []string{
		"hello\n", "\x00\x01\x02\x03\x04\x05\x06\x07\x08", "\x16\x03\x01\xff\xff", "GET /0/200/0 HTTP/1.1\r\nHost: a\r\n", "*3\r\n$3\r\nSET\r\n",
		"POST /0/200/0 HTTP/1.1\r\nHost: a\r\nContent-Length: 9\r\n\r\nhalf", "PUT key value\r\n\r\n",
	} {
		conn, err := net.Dial("tcp", host+":80")
		if err != nil {
			log.Fatal(err)
		}
		_, _ = io.WriteString(conn, text)
		_ = conn.Close()
		time.Sleep(time.Second)
	}
}
