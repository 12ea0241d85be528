// The client checks one answer of the server.
package main

import (
	"context"
	"log"

	"example.com/monorepo/api"
	"google.golang.org/grpc"
	"google.golang.org/grpc/credentials/insecure"
)

func main() {
	conn, err := grpc.NewClient("server:7000", grpc.WithTransportCredentials(insecure.NewCredentials()))
	if err != nil {
		log.Fatal(err)
	}
	out, err := api.NewSumsClient(conn).Work(context.Background(), &api.Number{Value: 10}, grpc.WaitForReady(true))
	if out.GetValue() != 2*10+1+5*2 {
		log.Fatalf("the answer is %v, %v", out, err)
	}
}
