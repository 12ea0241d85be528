package network

import (
	"encoding/binary"
	"slices"
	"strings"
)

// This file has as much of the format of DNS (RFC 1035, section 4) as the Resolver needs.

const (
	dnsHeaderSize = 12
	// countsOffset is where the header has the sizes of the four sections.
	countsOffset = 4

	isResponse, recursionAvailable = 0x80, 0x80

	noError, formatError, serverFailure, nameError = 0, 1, 2, 3

	typeA, typePTR, classInternet = 1, 12, 1
	maxLabel, maxDomainName       = 63, 255
	// recordTTL is in seconds.
	recordTTL = 5
)

// question is a query with one question.
type question struct {
	// message is the query up to the end of that.
	message []byte
	// name is in lower case, and has no dot at its end.
	name        string
	kind, class uint16
}

func isQuery(message []byte) bool { return len(message) >= dnsHeaderSize && message[2]&isResponse == 0 }

func parseQuestion(query []byte) (q question, ok bool) {
	var labels []string
	at := dnsHeaderSize
	for at < len(query) && query[at] != 0 {
		end := at + 1 + int(query[at])
		if query[at] > maxLabel || end > min(len(query), dnsHeaderSize+maxDomainName) {
			return q, false
		}
		labels, at = append(labels, string(query[at+1:end])), end
	}
	end := at + 1 + 2 + 2 // the empty label, the type and the class
	if end > len(query) || binary.BigEndian.Uint16(query[countsOffset:]) != 1 {
		return q, false
	}
	return question{
		message: query[:end], name: strings.ToLower(strings.Join(labels, ".")),
		kind: binary.BigEndian.Uint16(query[at+1:]), class: binary.BigEndian.Uint16(query[at+3:]),
	}, true
}

// respond returns a copy of a query that has become a response with a code.
func respond(query []byte, code byte) []byte {
	response := slices.Clone(query)
	response[2], response[3] = response[2]|isResponse, recursionAvailable|code
	return response
}

// respond returns a response with no records.
func (q *question) respond(code byte) []byte {
	response := respond(q.message, code)
	clear(response[countsOffset+2 : dnsHeaderSize])
	return response
}

// answer returns the response for a name that has one record. It is empty if the question is for another type.
func (q *question) answer(kind uint16, data []byte) []byte {
	response := q.respond(noError)
	if q.kind != kind || q.class != classInternet {
		return response
	}
	const pointerToName = 0xc000 | dnsHeaderSize
	binary.BigEndian.PutUint16(response[countsOffset+2:], 1)
	for _, field := range [...]uint16{pointerToName, kind, classInternet, 0, recordTTL, uint16(len(data))} {
		response = binary.BigEndian.AppendUint16(response, field)
	}
	return append(response, data...)
}

func encodeName(name string) (encoded []byte) {
	for label := range strings.SplitSeq(name, ".") {
		encoded = append(append(encoded, byte(len(label))), label...)
	}
	return append(encoded, 0)
}
