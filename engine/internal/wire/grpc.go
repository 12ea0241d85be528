package wire

import (
	"encoding/binary"
	"fmt"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"unicode"
	"unicode/utf8"
)

// grpcCodes are as Go's gRPC spells them.
var grpcCodes = strings.Fields(`OK Canceled Unknown InvalidArgument DeadlineExceeded NotFound AlreadyExists PermissionDenied
	ResourceExhausted FailedPrecondition Aborted OutOfRange Unimplemented Internal Unavailable DataLoss Unauthenticated`)

// grpcStatus returns the status that some trailers give, with its message, or "".
func grpcStatus(header http.Header) string {
	status := header.Get("Grpc-Status")
	if code, err := strconv.ParseUint(status, 10, 8); err == nil && int(code) < len(grpcCodes) {
		status = grpcCodes[code]
	}
	if message, _ := url.PathUnescape(header.Get("Grpc-Message")); message != "" { // A broken one is left out.
		return status + " (" + message + ")"
	}
	return status
}

// describeMessages writes the start of a stream of protocol buffers with no schema, as in {1:"o7" 2:{1:10}}.
func describeMessages(b []byte) string {
	const prefix = 5
	var parts []string
	for len(b) >= prefix {
		size := int(min(binary.BigEndian.Uint32(b[1:]), uint32(len(b)-prefix)))
		text, whole := describeFields(b[prefix:][:size], 0)
		if !whole {
			text = strings.TrimSpace(text + " ...")
		}
		parts, b = append(parts, "{"+text+"}"), b[prefix+size:]
	}
	return strings.Join(parts, " ")
}

// describeFields writes as many fields as are well formed, and reports whether all were.
func describeFields(b []byte, depth int) (text string, whole bool) {
	var fields []string
	for len(b) > 0 {
		tag, used := binary.Uvarint(b)
		if used <= 0 || tag>>3 == 0 {
			break
		}
		value, rest, ok := describeValue(tag&7, b[used:], depth)
		if !ok {
			break
		}
		fields, b = append(fields, fmt.Sprintf("%d:%s", tag>>3, value)), rest
	}
	return strings.Join(fields, " "), len(b) == 0
}

func describeValue(wireType uint64, b []byte, depth int) (text string, rest []byte, ok bool) {
	const varint, fixed64, delimited, fixed32, maxDepth = 0, 1, 2, 5, 8
	number, used := binary.Uvarint(b)
	switch {
	case wireType == varint && used > 0:
		return strconv.FormatInt(int64(number), 10), b[used:], true
	case wireType == fixed64 && len(b) >= 8:
		return fmt.Sprintf("%#x", binary.LittleEndian.Uint64(b)), b[8:], true
	case wireType == fixed32 && len(b) >= 4:
		return fmt.Sprintf("%#x", binary.LittleEndian.Uint32(b)), b[4:], true
	case wireType != delimited || used <= 0 || number > uint64(len(b)-used):
		return "", nil, false
	}
	content, rest := b[used:][:number], b[used+int(number):]
	if !isText(content) && depth < maxDepth {
		if inner, whole := describeFields(content, depth+1); whole {
			return "{" + inner + "}", rest, true
		}
	}
	return strconv.Quote(string(content)), rest, true
}

func isText(b []byte) bool {
	return utf8.Valid(b) && !strings.ContainsFunc(string(b), unicode.IsControl)
}
