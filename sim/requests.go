package sim

import "time"

// The functions of this file are for the workload and for finally. Each directs one fault at the next request that another
// machine sends to a node, and that matches a pattern. A * matches any text. A pattern that starts with a slash is for the
// path alone, and any other for the method and the path, a statement or a command: "POST /orders/*", "COMMIT", "SET *".
// The empty pattern matches all. StopFaults drops those that are still waiting.

// LoseAnswer lets the node handle the request, and then ends the connection in place of the answer.
func LoseAnswer(node, pattern string) {
	strikeNext(node, request{Name: pattern, Details: "lost_answer"})
}

// LoseRequest ends the connection before the node has the request.
func LoseRequest(node, pattern string) {
	strikeNext(node, request{Name: pattern, Details: "lost_request"})
}

// DelayRequest holds the request back for a while. It arrives even if its caller has given up by then.
func DelayRequest(node, pattern string, by time.Duration) {
	strikeNext(node, request{Name: pattern, Details: "late_request", Within: by})
}

// RejectRequest answers an HTTP or gRPC request with an HTTP status from 400 to 599. The node never sees it.
func RejectRequest(node, pattern string, status int) {
	strikeNext(node, request{Name: pattern, Details: "http_error", Number: int64(status)})
}

// ReplaceAnswer lets the node handle an HTTP or gRPC request, and gives the caller a status from 400 to 599 in place of the answer.
func ReplaceAnswer(node, pattern string, status int) {
	strikeNext(node, request{Name: pattern, Details: "http_error", Number: int64(status), Holds: true})
}

// The engine looks for the name of strikeNext in a program, and then reads requests from the start of the run.
//
//go:noinline
func strikeNext(node string, r request) {
	r.Do, r.Groups = "strike", [][]string{{node}}
	control(r)
}
