// The server's answer needs each kind of dependency.
package main

import (
	"context"
	_ "embed"
	"fmt"
	"log"
	"net"

	"example.com/monorepo/api"
	"example.com/monorepo/double"
	"github.com/google/go-jsonnet"
	"google.golang.org/grpc"
)

var (
	//go:embed written.txt
	written string
	//go:embed generated.txt
	generated string
)

type sums struct{}

func (sums) Work(_ context.Context, in *api.Number) (*api.Number, error) {
	text, err := jsonnet.MakeVM().EvaluateAnonymousSnippet("sum", fmt.Sprint(double.Of(int(in.Value))+offset, written, generated))
	if err != nil {
		return nil, err
	}
	out := new(api.Number)
	_, err = fmt.Sscan(text, &out.Value)
	return out, err
}

func main() {
	listener, err := net.Listen("tcp", ":7000")
	if err != nil {
		log.Fatal(err)
	}
	server := grpc.NewServer()
	api.RegisterSumsServer(server, sums{})
	log.Fatal(server.Serve(listener))
}
