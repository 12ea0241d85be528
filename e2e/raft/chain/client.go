package main

import (
	"bufio"
	"errors"
	"fmt"
	"net"
	"strings"
	"time"
)

// client calls one node, from one goroutine. It connects again after an error of the network.
type client struct {
	node    string
	conn    net.Conn
	answers *bufio.Reader
}

func (c *client) call(request string) ([]link, error) {
	answer, err := c.exchange(request)
	if err != nil {
		if c.conn != nil {
			_ = c.conn.Close()
		}
		c.conn = nil
		return nil, err
	}
	outcome, rest, _ := strings.Cut(strings.TrimSpace(answer), " ")
	if outcome != "ok" {
		return nil, errors.New(rest)
	}
	return parseLinks(rest)
}

func (c *client) exchange(request string) (answer string, err error) {
	if c.conn == nil {
		if c.conn, err = net.DialTimeout("tcp", net.JoinHostPort(c.node, clientPort), rpcTimeout); err != nil {
			return "", err
		}
		c.answers = bufio.NewReader(c.conn)
	}
	if err := c.conn.SetDeadline(time.Now().Add(rpcTimeout)); err != nil {
		return "", err
	}
	if _, err := fmt.Fprintln(c.conn, request); err != nil {
		return "", err
	}
	return c.answers.ReadString('\n')
}
